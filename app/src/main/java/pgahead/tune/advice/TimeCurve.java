package pgahead.tune.advice;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import pgahead.tune.profile.ScanTime;
import pgahead.tune.profile.StorageProfile;

/** The time for a page, by how many reads are under way at once or by how long they are. */
record TimeCurve(NavigableMap<Integer, Point> points) {
    record Point(double quietUs, double usualUs, double spread) {
        static Point of(ScanTime time) {
            return new Point(time.quietUs(), time.usPerBlock(), time.spread());
        }

        Speedup speedupOver(Point other) {
            return new Speedup(other.quietUs / quietUs, other.usualUs / usualUs, (spread + other.spread) / 2);
        }
    }

    static TimeCurve ofDepths(StorageProfile storage) {
        NavigableMap<Integer, Point> points = new TreeMap<>();
        storage.depthCurve()
                .forEach(at -> points.put(at.depth(), new Point(1e6 / at.iops(), 1e6 / at.iops(), at.spread())));
        return smoothed(points);
    }

    /**
     * Each time becomes the middle one of it and its neighbours. That leaves a curve that only falls as it is, and takes out
     * the one lucky or unlucky point that would decide where the curve is nearly flat.
     */
    static TimeCurve smoothed(NavigableMap<Integer, Point> raw) {
        NavigableMap<Integer, Point> points = new TreeMap<>(raw);
        List<Integer> keys = List.copyOf(raw.keySet());
        List<Point> values = List.copyOf(raw.values());
        for (int index = 1; index + 1 < keys.size(); index++) {
            points.put(
                    keys.get(index),
                    values.subList(index - 1, index + 2).stream()
                            .sorted(Comparator.comparingDouble(Point::quietUs))
                            .toList()
                            .get(1));
        }
        return new TimeCurve(points);
    }

    /** A straight line on logarithmic axes between measured points, and level beyond them. */
    Point at(double value) {
        double within = Math.clamp(value, points.firstKey(), points.lastKey());
        Map.Entry<Integer, Point> low = Objects.requireNonNull(points.floorEntry((int) within));
        Map.Entry<Integer, Point> high = points.higherEntry(low.getKey());
        if (high == null) {
            return low.getValue();
        }
        double along = Math.log(within / low.getKey()) / Math.log((double) high.getKey() / low.getKey());
        Point from = low.getValue();
        Point to = high.getValue();
        return new Point(
                from.quietUs * Math.pow(to.quietUs / from.quietUs, along),
                from.usualUs * Math.pow(to.usualUs / from.usualUs, along),
                from.spread + along * (to.spread - from.spread));
    }

    Speedup between(double from, double to) {
        return at(to).speedupOver(at(from));
    }

    double bestUs() {
        return points.values().stream().mapToDouble(Point::quietUs).min().orElseThrow();
    }
}
