package pgahead.tune.probe;

import com.google.common.math.Stats;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import pgahead.host.Volume;
import pgahead.measure.Samples;
import pgahead.measure.Shuffle;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.settings.Feature;
import pgahead.stream.engine.Clock;
import pgahead.tune.profile.Conditions;
import pgahead.tune.profile.ConditionsBuilder;
import pgahead.tune.profile.DepthPoint;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Io;
import pgahead.util.LoadLimit;
import pgahead.util.Progress;
import pgahead.util.Units;

/** Measures a server's storage through SQL alone, on one table. docs/tune.md gives the method. */
public final class SqlProbe implements Probe {
    private static final int MAX_CONNECTIONS = 32;
    /** Pages this far apart never look sequential to the kernel. */
    private static final int STRIDE_PAGES = 4;

    private static final int STRETCHES = 4;
    private static final int SAMPLED_PAGES = 5;
    private static final long MAX_SEQUENTIAL_PAGES = 128 * Units.MB / Units.BLOCK_BYTES;
    /** If a scan dirties pages although the statistics know of no writes, it is found out on so few. */
    private static final int GUARD_PAGES = 32;

    private static final int MAX_READ_AHEAD_PAGES = 2048;
    private static final int SINGLE_BATCHES = 8;
    private static final int MAX_BATCH_PAGES = 128;
    private static final double LEAST_UNCACHED_SHARE = 0.1;
    /** Each page that is read may push one of the user's out of shared buffers, so all together are at most this share of them. */
    private static final double BUFFERS_SHARE = 0.2;
    /** Fewer would measure nothing. Only a server with under 40 MB of shared buffers needs this. */
    private static final long LEAST_BUDGET_PAGES = 1024;

    private static final double SEQUENTIAL_BUDGET_SHARE = 0.3;
    private static final double SINGLES_BUDGET_SHARE = 0.1;
    /** Within a shorter stretch, the kernel's read-ahead is still growing. */
    private static final long LEAST_STRETCH_PAGES = 4 * Units.MB / Units.BLOCK_BYTES;
    /** While it grows, the kernel reads up to this many times what a scan has asked for. */
    private static final int READ_AHEAD_FACTOR = 4;

    private static final Duration CAP_PERIOD = Duration.ofSeconds(1);
    private static final SqlDepthCurve.Curve NO_CURVE =
            new SqlDepthCurve.Curve(List.of(), Optional.empty(), Optional.empty());

    private final Connector connector;
    private final Session session;
    private final ProbedTable table;
    private final Probe.Request request;
    private final Progress progress;
    private final PageReads reads;
    private final ContentionGauge gauge;
    private final boolean capped;
    private final long budgetPages;
    private final int stretches;
    private final long sequentialPages;
    private final long firstSequentialPage;
    /** The sequential pages, and what the kernel may read ahead of them. */
    private final long reservedPages;

    private final Shuffle places;
    private final Shuffle placesBetween;
    private final long startNanos = System.nanoTime();
    private final List<String> warnings = new ArrayList<>();
    private final Samples sequentialUs = new Samples();
    private long placesLeft;
    private long unspentPages;
    private int stretchesTried;

    /** The volume is the table's, where that is in sight. */
    public SqlProbe(
            Connector connector,
            Session session,
            ProbedTable table,
            Optional<Volume> volume,
            Probe.Request request,
            Progress progress)
            throws IOException {
        this.connector = connector;
        this.session = session;
        this.table = table;
        this.request = request;
        this.progress = progress;
        reads = new PageReads(session, table);
        gauge = new ContentionGauge(session, request.version(), volume);
        capped = !request.limit().equals(LoadLimit.UNLIMITED);
        budgetPages = Math.max(LEAST_BUDGET_PAGES, (long) (BUFFERS_SHARE
                * Long.parseLong(
                        session.value("SELECT setting FROM pg_catalog.pg_settings WHERE name = 'shared_buffers'"))));
        long allowed = Math.min(
                Math.min(table.pages() / 4, MAX_SEQUENTIAL_PAGES), (long) (SEQUENTIAL_BUDGET_SHARE * budgetPages));
        stretches = Feature.TID_RANGE_SCAN.isIn(request.version())
                ? Math.clamp(allowed / LEAST_STRETCH_PAGES, 2, STRETCHES)
                : 1;
        sequentialPages = Math.min(
                allowed,
                GUARD_PAGES
                        + stretches * (request.limit().bulkBytesPerSecond() / READ_AHEAD_FACTOR / Units.BLOCK_BYTES));
        unspentPages = budgetPages - sequentialPages - (long) stretches * SAMPLED_PAGES;
        reservedPages = sequentialPages + Math.min(table.pages() / 8, MAX_READ_AHEAD_PAGES);
        // Elsewhere each time, since the last run left its part in the cache. 13 can scan only from the start.
        firstSequentialPage = Feature.TID_RANGE_SCAN.isIn(request.version())
                ? new SplittableRandom().nextLong(table.pages() - reservedPages)
                : 0;
        placesLeft = placesBetween();
        placesBetween = new Shuffle(placesLeft, new SplittableRandom().nextInt());
        places = new Shuffle(placesLeft, new SplittableRandom().nextInt());
    }

    @Override
    public Probe.Outcome run() throws IOException {
        int connections = capped ? 1 : Math.clamp(freeSlots() / 2, 1, MAX_CONNECTIONS);
        progress.note(
                "measuring through SQL: reading up to "
                        + Units.size(Math.min(budgetPages, table.pages()) * Units.BLOCK_BYTES) + " of " + table.name()
                        + ", from up to " + connections
                        + " connections, in bursts with rests. Nothing is written, but as much as is read may be pushed out of shared buffers.");

        resting(() -> reads.scan(firstSequentialPage, firstSequentialPage + GUARD_PAGES, request.version()));
        List<PageReads.Batch> singles = new ArrayList<>();
        long[] firstPages = take(Math.clamp(
                Math.min(placesLeft / 6, (long) (SINGLES_BUDGET_SHARE * budgetPages)) / SINGLE_BATCHES, 8, (long)
                        Math.min(MAX_BATCH_PAGES, request.limit().readsPerSecond(Units.BLOCK_BYTES))));
        for (int batch = 0; batch < SINGLE_BATCHES && (batch < 2 || shareUsed() < 0.3); batch++) {
            long[] pages = batch == 0 ? firstPages : take(firstPages.length);
            singles.add(resting(() -> reads.fetch(pages)));
        }
        Samples cachedUs = Samples.of(reads.fetch(firstPages).fetches(), fetch -> Math.max(1, fetch.us()));
        Uncached uncached = Uncached.learntFrom(
                singles.stream().flatMap(batch -> batch.fetches().stream()).toList());
        List<List<Double>> slow = singles.stream()
                .map(uncached::timesIn)
                .filter(times -> !times.isEmpty())
                .toList();
        double uncachedShare = (double) slow.stream().mapToInt(List::size).sum() / (singles.size() * firstPages.length);
        if (uncachedShare < LEAST_UNCACHED_SHARE) {
            warnings.add(
                    "The storage could not be seen: " + Units.percent(1 - uncachedShare) + " of the pages read from "
                            + table.name() + " were cached. Name a larger or less used table with --table.");
            return outcome(false, cachedUs, cachedUs, NO_CURVE, uncachedShare);
        }
        Samples randomUs = Samples.of(slow, Stats::meanOf);
        // The server's own queries may be warming the table, which spoils the curve first; so one stretch must do until
        // then.
        timeStretches(uncached, 1);
        if (sequentialUs.count() == 0) {
            warnings.add("The storage could not be seen: the part of " + table.name()
                    + " that was to be scanned is cached. Try again, or name a less used table with --table.");
            return outcome(false, cachedUs, randomUs, NO_CURVE, uncachedShare);
        }
        try (SqlDepthCurve depths = new SqlDepthCurve(this, connector, table, uncached, uncachedShare, warnings::add)) {
            List<DepthPoint> curve = depths.climb(connections, randomUs.median());
            Optional<String> spoiledPage = gauge.seen().spoilsPage(curve, randomUs.median());
            if (spoiledPage.isPresent()) {
                warnings.addFirst(spoiledPage.get());
                return outcome(false, cachedUs, randomUs, NO_CURVE, uncachedShare);
            }
            Optional<String> spoiledCurve = gauge.seen().spoilsCurve(curve, randomUs.median());
            spoiledCurve.ifPresent(warnings::addFirst);
            SqlDepthCurve.Curve sustained =
                    spoiledCurve.isPresent() ? NO_CURVE : depths.sustain(curve, request.time(), progress::note);
            timeStretches(uncached, stretches);
            return outcome(true, cachedUs, randomUs, sustained, uncachedShare);
        }
    }

    /** Only a stretch whose few sampled pages come from storage is scanned. */
    private void timeStretches(Uncached uncached, int enough) throws IOException {
        long length = (sequentialPages - GUARD_PAGES) / stretches;
        while (stretchesTried < stretches
                && sequentialUs.count() < enough
                && (sequentialUs.count() == 0 || shareUsed() < 1)) {
            long first = firstSequentialPage + GUARD_PAGES + stretchesTried++ * length;
            // In its later half, which no read-ahead from the stretch before has reached.
            long[] samples = LongStream.rangeClosed(1, SAMPLED_PAGES)
                    .map(place -> first + length / 2 + place * length / 2 / (SAMPLED_PAGES + 1))
                    .toArray();
            if (2 * uncached.timesIn(resting(() -> reads.fetch(samples))).size() > SAMPLED_PAGES) {
                PageReads.Stretch stretch = resting(() -> reads.scan(first, first + length, request.version()));
                sequentialUs.add(stretch.us() / Math.max(1, stretch.reads()));
            }
        }
    }

    private int freeSlots() throws IOException {
        return Integer.parseInt(session.value("""
                SELECT pg_catalog.current_setting('max_connections')::int - pg_catalog.current_setting('superuser_reserved_connections')::int
                       - coalesce(pg_catalog.current_setting('reserved_connections', true)::int, 0)
                       - (SELECT pg_catalog.count(*) FROM pg_catalog.pg_stat_activity WHERE datid IS NOT NULL)"""));
    }

    /** Under a cap, a burst is at most a second's allowance and a whole second follows it, so no second sees more than one. */
    <T> T resting(Io.Supplier<T> burst) throws IOException {
        progress.update("measuring through SQL", Math.min(1, shareUsed()));
        long burstStartNanos = System.nanoTime();
        T result = burst.get();
        long endNanos = System.nanoTime();
        gauge.look();
        Clock.SYSTEM.sleepUntil(endNanos + Math.max(endNanos - burstStartNanos, capped ? CAP_PERIOD.toNanos() : 0));
        return result;
    }

    long placesLeft() {
        return placesLeft;
    }

    /** What is left of the share of shared buffers. */
    long unspentPages() {
        return unspentPages;
    }

    long placesBetween() {
        return (table.pages() - reservedPages) / STRIDE_PAGES;
    }

    long[] take(long count) {
        placesLeft -= count;
        return pagesAt(places, 0, count);
    }

    /** Pages halfway between those of {@link #take}, so that they are neither read already nor next to one that is. */
    long[] takeBetween(long count) {
        return pagesAt(placesBetween, STRIDE_PAGES / 2, count);
    }

    private long[] pagesAt(Shuffle order, int offsetPages, long count) {
        unspentPages -= count;
        return LongStream.generate(
                        () -> (firstSequentialPage + reservedPages + STRIDE_PAGES * order.next() + offsetPages)
                                % table.pages())
                .limit(count)
                .toArray();
    }

    double shareUsed() {
        return (double) (System.nanoTime() - startNanos) / request.time().toNanos();
    }

    private Probe.Outcome outcome(
            boolean trusted, Samples cachedUs, Samples randomUs, SqlDepthCurve.Curve curve, double uncachedShare) {
        Samples sequential = sequentialUs.count() == 0 ? cachedUs : sequentialUs;
        if (trusted) {
            warnings.add(
                    "Measured through SQL, beside the server's own load, so the peaks are lower bounds and scans were not timed."
                            + (uncachedShare < 0.8
                                    ? " " + Units.percent(1 - uncachedShare)
                                            + " of the table was cached, which may make sequential pages look quicker."
                                    : ""));
        }
        if (trusted && capped && sequentialPages / stretches < LEAST_STRETCH_PAGES / 2) {
            warnings.add(
                    "The cap allowed only short sequential scans, which makes sequential pages look slower than they are.");
        }
        Conditions conditions = ConditionsBuilder.builder()
                .seconds(Units.significant((System.nanoTime() - startNanos) / 1e9))
                .rounds(randomUs.count())
                .fileBytes(table.pages() * Units.BLOCK_BYTES)
                .gentle(true)
                .residentBefore(Units.significant(1 - uncachedShare))
                .reachedDevice(Units.significant(uncachedShare))
                .via(Optional.of(Conditions.VIA_SQL))
                .sustainedSeconds(curve.sustainedSeconds())
                .build();
        List<DepthPoint> points = curve.points().isEmpty()
                ? List.of(new DepthPoint(1, Units.significant(1e6 / randomUs.median()), 0, 0, 0, 0))
                : curve.points();
        StorageProfile profile = StorageProfile.of(cachedUs, sequential, randomUs, points)
                .trusted(trusted)
                .lowerBound(true)
                .peakMbPerS(Units.significant(Units.BLOCK_BYTES / sequential.median()))
                .scanVersion(request.version())
                .conditions(conditions)
                .burstIops(curve.burstIops())
                .build();
        return new Probe.Outcome(profile, warnings);
    }
}
