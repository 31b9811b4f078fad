package pgahead.tune.probe;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Supplier;
import pgahead.measure.Samples;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.tune.profile.DepthPoint;
import pgahead.util.Threads;
import pgahead.util.Units;

/** Random reads from more and more connections at once, and then for long enough to use up a volume's saved credit. */
final class SqlDepthCurve implements AutoCloseable {
    /** The burst is the peak that the volume reached but did not sustain; the points are then capped at what it did. */
    record Curve(List<DepthPoint> points, Optional<Double> burstIops, Optional<Double> sustainedSeconds) {}

    private static final int ROUNDS = 3;
    /** A session with fewer pages is over before the others have begun, so one longer round is then better than several. */
    private static final int LEAST_BURST_PAGES = 32;
    /** The curve takes this many pages if it can, and beyond that leaves two thirds for the sustained trial. */
    private static final long ENOUGH_CURVE_PAGES = 6000;

    /** For each session, or there is no rate to speak of. */
    private static final int LEAST_UNCACHED_PAGES = 4;

    private static final int MAX_BURST_PAGES = 512;
    private static final double BURST_US = 250_000;
    private static final double LEAD_US = 60_000;
    private static final double MAX_LATENCY_US = 25_000;
    private static final double MAX_SUSTAINED_US = 2e6;
    /** A shorter trial says no more than the curve's own bursts. */
    private static final double LEAST_SUSTAINED_US = 0.5e6;
    /** A peak this far above the sustained rate is no longer noise. */
    private static final double BURST_RATIO = 1.4;

    private static final int MAX_SUSTAINED_PAGES = 100_000;

    private final SqlProbe probe;
    private final Connector connector;
    private final ProbedTable table;
    private final Uncached uncached;
    private final double uncachedShare;
    private final Consumer<String> warnings;
    private final List<Session> sessions = new ArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private int roundCount = ROUNDS;

    SqlDepthCurve(
            SqlProbe probe,
            Connector connector,
            ProbedTable table,
            Uncached uncached,
            double uncachedShare,
            Consumer<String> warnings) {
        this.probe = probe;
        this.connector = connector;
        this.table = table;
        this.uncached = uncached;
        this.uncachedShare = uncachedShare;
        this.warnings = warnings;
    }

    List<DepthPoint> climb(int mostConnections, double randomUs) throws IOException {
        List<DepthPoint> curve =
                new ArrayList<>(List.of(new DepthPoint(1, Units.significant(1e6 / randomUs), 0, 0, 0, 0)));
        long curvePages = Math.min(
                probe.placesLeft(),
                Math.max(Math.min(probe.unspentPages(), ENOUGH_CURVE_PAGES), probe.unspentPages() / 3));
        long keptPages = probe.unspentPages() - curvePages;
        roundCount = Math.clamp(curvePages / (2L * mostConnections * LEAST_BURST_PAGES), 1, ROUNDS);
        for (int depth = 2; depth <= mostConnections && probe.shareUsed() < 1 && open(depth); depth *= 2) {
            // Each depth takes as many pages as all before it, so that every session has enough to do.
            long sparePages = Math.min(
                    MAX_BURST_PAGES, (probe.unspentPages() - keptPages) / (2L * mostConnections - depth) / roundCount);
            if (sparePages * uncachedShare < LEAST_UNCACHED_PAGES) {
                warnings.accept(
                        "The disk was not measured with " + depth + " reads at once, since that takes more pages than "
                                + table.name() + " has uncached, or than shared buffers can spare.");
                break;
            }
            double readUs = Math.max(randomUs, 0.5e6 * depth / curve.getLast().iops());
            long pagesEach = Math.min(
                    sparePages, (long) Math.ceil(Math.max(LEAST_UNCACHED_PAGES, BURST_US / readUs) / uncachedShare));
            List<List<PageReads.Batch>> rounds = rounds(depth, pagesEach);
            int reached = rounds.stream()
                    .mapToInt(SqlDepthCurve::greatestOverlap)
                    .max()
                    .orElseThrow();
            if (reached < depth) {
                warnings.accept("Only " + reached + " of " + depth
                        + " connections were served at once, as happens behind a connection pooler, so the disk was"
                        + " measured with only " + reached
                        + " reads at once, and may be faster. Connect to the server directly to measure it all.");
                // The sessions that had to wait lengthened those rounds, so the depth reached is measured by itself.
                if (reached > curve.getLast().depth()) {
                    long each = Math.min(pagesEach, (probe.unspentPages() - keptPages) / reached / roundCount);
                    point(reached, each > 0 ? rounds(reached, each) : rounds).ifPresent(curve::add);
                }
                break;
            }
            Optional<DepthPoint> point = point(depth, rounds);
            point.ifPresent(curve::add);
            if (point.isEmpty() || point.get().p50Us() > MAX_LATENCY_US) {
                break;
            }
        }
        return curve;
    }

    /** Reads without a rest at the curve's greatest depth, for at most a quarter of the time that the user allowed. */
    Curve sustain(List<DepthPoint> curve, Duration allowed, Consumer<String> announce) throws IOException {
        int depth = curve.getLast().depth();
        double peakIops = DepthPoint.peakIops(curve);
        double trialUs = Math.min(MAX_SUSTAINED_US, allowed.toNanos() / 4e3);
        long pagesEach =
                Math.min(Math.min(Math.min(MAX_SUSTAINED_PAGES, probe.unspentPages()), probe.placesBetween()), (long)
                                (peakIops * trialUs / 1e6 / uncachedShare))
                        / depth;
        Curve unchanged = new Curve(curve, Optional.empty(), Optional.empty());
        if (depth == 1 || trialUs < LEAST_SUSTAINED_US) {
            return unchanged;
        }
        if (pagesEach * depth * uncachedShare < peakIops * LEAST_SUSTAINED_US / 1e6) {
            warnings.accept(
                    "Whether the disk sustains its peak was not tested, since that takes more pages than the table has uncached, or than shared buffers can spare.");
            return unchanged;
        }
        announce.accept("reading from " + depth + " connections for up to " + Units.plain(trialUs / 1e6)
                + " s without a rest, to see whether the disk sustains its peak.");
        List<PageReads.Batch> batches = together(depth, () -> probe.takeBetween(pagesEach), trialUs);
        if (batches.stream().anyMatch(batch -> batch.fetches().isEmpty())) {
            return unchanged;
        }
        // The depth holds only from when the last session begins until the first one ends.
        double startUs =
                batches.stream().mapToDouble(PageReads.Batch::startUs).max().orElseThrow();
        double endUs =
                batches.stream().mapToDouble(PageReads.Batch::endUs).min().orElseThrow();
        double halfwayUs = (startUs + endUs) / 2;
        long lateReads = batches.stream()
                .flatMap(batch -> uncached.fetchesIn(batch).stream())
                .filter(fetch -> fetch.endUs() > halfwayUs && fetch.endUs() <= endUs)
                .count();
        if (endUs - startUs < LEAST_SUSTAINED_US || lateReads == 0) {
            return unchanged;
        }
        return capped(curve, Units.significant(1e6 * lateReads / (endUs - halfwayUs)), (endUs - startUs) / 1e6);
    }

    static Curve capped(List<DepthPoint> curve, double sustainedIops, double seconds) {
        Optional<Double> burstIops =
                Optional.of(DepthPoint.peakIops(curve)).filter(peak -> peak > BURST_RATIO * sustainedIops);
        return new Curve(
                curve.stream()
                        .map(point -> new DepthPoint(
                                point.depth(),
                                burstIops.isPresent() ? Math.min(point.iops(), sustainedIops) : point.iops(),
                                point.spread(),
                                point.p50Us(),
                                point.p95Us(),
                                point.p99Us()))
                        .toList(),
                burstIops,
                Optional.of(Units.significant(seconds)));
    }

    /** The most batches that had a server process at one moment. */
    private static int greatestOverlap(List<PageReads.Batch> batches) {
        return batches.stream()
                .mapToInt(one -> (int) batches.stream()
                        .filter(other -> other.servedUs() <= one.servedUs() && one.servedUs() < other.endUs())
                        .count())
                .max()
                .orElseThrow();
    }

    private List<List<PageReads.Batch>> rounds(int depth, long pagesEach) throws IOException {
        List<List<PageReads.Batch>> rounds = new ArrayList<>();
        for (int round = 0; round < roundCount; round++) {
            rounds.add(probe.resting(() -> together(depth, () -> probe.take(pagesEach), PageReads.NO_LIMIT_US)));
        }
        return rounds;
    }

    private Optional<DepthPoint> point(int depth, List<List<PageReads.Batch>> rounds) {
        Samples iops = new Samples();
        Samples latencyUs = new Samples();
        for (List<PageReads.Batch> batches : rounds) {
            List<PageReads.Fetch> slow = batches.stream()
                    .flatMap(batch -> uncached.fetchesIn(batch).stream())
                    .toList();
            slow.forEach(fetch -> latencyUs.add(fetch.us()));
            // On a busy server a few sessions begin or end late, and the time in which they read alone is not of this
            // depth.
            double startUs = Samples.of(batches, PageReads.Batch::startUs).median();
            double endUs = Samples.of(batches, PageReads.Batch::endUs).median();
            long reads = slow.stream()
                    .filter(fetch -> fetch.endUs() > startUs && fetch.endUs() <= endUs)
                    .count();
            iops.add(1e6 * Math.max(1, reads) / (endUs - startUs));
        }
        return latencyUs.count() == 0
                ? Optional.empty()
                : Optional.of(new DepthPoint(
                        depth,
                        Units.significant(iops.median()),
                        Units.significant(iops.spread()),
                        latencyUs.median(),
                        Units.significant(latencyUs.quantile(0.95)),
                        Units.significant(latencyUs.quantile(0.99))));
    }

    private List<PageReads.Batch> together(int depth, Supplier<long[]> pages, double limitUs) throws IOException {
        // Time for every session's few round trips, so that they start together even from far away.
        long askedNanos = System.nanoTime();
        double nowUs = new PageReads(sessions.getFirst(), table).serverClockUs();
        double startUs = nowUs + LEAD_US + 4000.0 * depth + 8e-3 * (System.nanoTime() - askedNanos);
        List<Callable<PageReads.Batch>> tasks = new ArrayList<>();
        for (Session next : sessions.subList(0, depth)) {
            long[] own = pages.get();
            tasks.add(() -> new PageReads(next, table).fetch(own, startUs, limitUs));
        }
        return Threads.all(threads, tasks);
    }

    private boolean open(int count) {
        try {
            while (sessions.size() < count) {
                sessions.add(connector.open());
            }
            return true;
        } catch (IOException refused) {
            warnings.accept("The server allowed only " + sessions.size() + " further connections.");
            return false;
        }
    }

    @Override
    public void close() {
        threads.close();
        sessions.forEach(Session::close);
    }
}
