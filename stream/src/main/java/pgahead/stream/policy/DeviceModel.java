package pgahead.stream.policy;

import java.util.ArrayList;
import java.util.List;

/**
 * What a reader's streams have learnt about its device, whether they deliver blocks or only fill the page cache: the time
 * for a read that it has shown when kept busy, at each length tried, and from that how likely each {@link DeviceShape} is.
 * Noise only ever adds time, so a shape is laid against the fastest observation, and judged by how far the others lie above it.
 */
public final class DeviceModel {
    /** A shape, the time that its unit takes if the device has it, and its probability. */
    record Belief(DeviceShape shape, double unitNanos, double probability) {}

    /** The rounds at about one length, in the units of {@link DeviceShape}. */
    private static final class Point {
        double length;
        double passed;
        double nanos;
        int visits;
        long lastRound;
    }

    /** Lengths within this ratio count as one. */
    static final double NEAR_LENGTH = 1.12;

    /** How far rounds of a quiet device scatter. */
    private static final double SCATTER = 0.08;

    /** Rounds at one length share most of their error, so more than this many prove no more. */
    private static final int MOST_VISITS = 4;

    /** A round this much slower than its like is a hiccup. Many in a row are a change, as when burst credit runs out. */
    private static final double SURPRISE = 1.4;

    /** A round can be as short as 1.5 ms, and on a busy host one hiccup spans several. */
    private static final int SURPRISES_PER_CHANGE = 12;

    /** A limit that does not bind can change unseen, so what has not been seen for this long is tried again. */
    private static final int MEMORY_ROUNDS = 256;

    /** Most devices carry within three times this, so the time for one short read already hints at what a request costs. */
    private static final double USUAL_BYTES_PER_SECOND = 400e6;

    /** Less likely shapes would change no choice, and only take time. */
    private static final double NEGLIGIBLE = 0.001;

    private final List<Point> points = new ArrayList<>();
    private volatile List<Belief> beliefs = List.of();
    private volatile boolean sortsNothing;
    private volatile boolean maySeek;
    private long rounds;
    private int surprises;
    private double lastLength;

    /** Starts from a device's peaks, which stand for the shortest and the longest reads. */
    public void assume(double peakIops, double peakBytesPerSecond) {
        for (double length : new double[] {1, 128}) {
            record(
                    length,
                    Double.NaN,
                    Math.max(1e9 / peakIops, 1e9 * length * DeviceShape.UNIT_BYTES / peakBytesPerSecond));
        }
    }

    /** Empty until a round has been recorded. */
    List<Belief> beliefs() {
        return beliefs;
    }

    /** Takes the means of a round that kept the device busy. Returns false if it was a surprise. */
    synchronized boolean record(double length, double passed, double nanos) {
        // When reads have just become shorter, the device's backlog of longer ones lets them end faster than it could
        // keep up.
        boolean doubtful = NEAR_LENGTH * length < lastLength
                && points.stream().allMatch(known -> nanos * (1 + SCATTER) < known.nanos);
        lastLength = length;
        if (doubtful) {
            return false;
        }
        rounds++;
        points.removeIf(old -> rounds - old.lastRound > MEMORY_ROUNDS);
        Point point = pointNear(length);
        // Whichever limit binds, the geometric middle of time per read and time per byte compares two near lengths.
        double change = point.visits == 0 ? 1 : nanos / point.nanos * Math.sqrt(point.length / length);
        surprises = change > SURPRISE ? surprises + 1 : 0;
        if (surprises == SURPRISES_PER_CHANGE) {
            points.retainAll(List.of(point));
            point.visits = 0;
            surprises = 0;
        } else if (surprises > 0) {
            return false;
        } else if (change < 1 / SURPRISE) {
            point.visits = 0;
        }
        double weight = 1.0 / (1 + point.visits);
        point.length += weight * (length - point.length);
        point.nanos += weight * (nanos - point.nanos);
        point.passed = Double.isNaN(point.passed) ? passed : point.passed + weight * (passed - point.passed);
        point.visits = Math.min(MOST_VISITS, point.visits + 1);
        point.lastRound = rounds;
        beliefs = weigh();
        return true;
    }

    synchronized boolean hasTried(double length) {
        return points.stream().anyMatch(point -> Math.max(length / point.length, point.length / length) < SURPRISE);
    }

    synchronized double longestTried() {
        double longest = 1;
        for (Point point : points) {
            longest = Math.max(longest, point.length);
        }
        return longest;
    }

    /** The time for a read at the expected pace, which leans to the faster guesses; infinite if nothing has been recorded. */
    double expectedNanos(double length, double passed) {
        double perNano = 0;
        for (Belief belief : beliefs) {
            perNano +=
                    belief.probability() / (belief.unitNanos() * belief.shape().cost(length, passed));
        }
        return 1 / perNano;
    }

    /** A read has been so slow that it may have been a seek. */
    void noteThatItMaySeek() {
        maySeek = true;
    }

    /** Whether a stream has found that a queue deeper than the bandwidth-delay product gains nothing here. */
    boolean sortsNothing() {
        return sortsNothing;
    }

    void noteThatItSortsNothing() {
        sortsNothing = true;
    }

    private Point pointNear(double length) {
        Point nearest = null;
        double least = NEAR_LENGTH;
        for (Point point : points) {
            double ratio = Math.max(length / point.length, point.length / length);
            if (ratio < least) {
                nearest = point;
                least = ratio;
            }
        }
        if (nearest == null) {
            nearest = new Point();
            points.add(nearest);
        }
        return nearest;
    }

    private List<Belief> weigh() {
        double[] weights = new double[DeviceShape.ALL.size()];
        double[] unitNanos = new double[weights.length];
        double[] paces = new double[points.size()];
        double total = 0;
        for (int index = 0; index < weights.length; index++) {
            DeviceShape shape = DeviceShape.ALL.get(index);
            if (maySeek || !shape.passesOverGaps()) {
                unitNanos[index] = findPaces(shape, paces);
                weights[index] = shape.prior() * likelihood(paces, unitNanos[index]);
                total += weights[index];
            }
        }
        List<Belief> likely = new ArrayList<>();
        for (int index = 0; index < weights.length; index++) {
            if (weights[index] > NEGLIGIBLE * total) {
                likely.add(new Belief(DeviceShape.ALL.get(index), unitNanos[index], weights[index] / total));
            }
        }
        return likely;
    }

    /** Fills in the time for a unit that each point implies, and returns the least. */
    private double findPaces(DeviceShape shape, double[] paces) {
        double fastest = Double.POSITIVE_INFINITY;
        for (int index = 0; index < paces.length; index++) {
            Point point = points.get(index);
            paces[index] =
                    point.nanos / shape.cost(point.length, Double.isNaN(point.passed) ? point.length : point.passed);
            fastest = Math.min(fastest, paces[index]);
        }
        return fastest;
    }

    private double likelihood(double[] paces, double fastest) {
        double rarity = Math.log(fastest * USUAL_BYTES_PER_SECOND / 1e9 / DeviceShape.UNIT_BYTES);
        double likelihood = 1 / (1 + rarity * rarity / 2) / (1 + rarity * rarity / 2);
        for (int index = 0; index < paces.length; index++) {
            double excess = (1 - fastest / paces[index]) / SCATTER;
            // A long tail, since any one round may have been interrupted.
            for (int visit = points.get(index).visits; visit > 0; visit--) {
                likelihood /= 1 + excess * excess;
            }
        }
        return likelihood;
    }
}
