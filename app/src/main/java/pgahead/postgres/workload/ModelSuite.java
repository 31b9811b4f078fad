package pgahead.postgres.workload;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleConsumer;
import pgahead.measure.BlockPattern;
import pgahead.postgres.client.Session;
import pgahead.util.Units;

/**
 * The built-in queries; docs/prove.md lists them. Those that read few pages run on a large table, and the rest on a
 * small one, so that all take about as long.
 */
public final class ModelSuite implements Suite {
    public static final long LEAST_FITTED_BYTES = 64 * Units.MB;

    private static final int LARGE_TO_SMALL = 4;

    private final ModelTable large;
    private final ModelTable small;
    private final boolean everyLayout;
    private final int clients;

    /** With {@code everyLayout}, each layout is scanned at each fraction; without, each of them appears once. */
    public ModelSuite(long largeTableBytes, boolean everyLayout, int clients) {
        large = ModelTable.ofBytes("large", largeTableBytes);
        small = ModelTable.ofBytes("small", largeTableBytes / LARGE_TO_SMALL);
        this.everyLayout = everyLayout;
        this.clients = clients;
    }

    /**
     * The large table's size at which the queries can be repeated often enough in this time.
     *
     * @param time for all runs of all candidates
     */
    public static long bytesFitting(
            Duration time, double sequentialUs, double randomUs, double peakIops, long roomBytes) {
        // Of one pass through the queries, for each page of the small table. The last term is the processor's.
        double passUs = 12 * sequentialUs + 0.25 * randomUs + 0.5e6 / peakIops + 150;
        int passes = 24;
        double shareNotRestarting = 0.6;
        double smallPages = shareNotRestarting * time.toMillis() * 1e3 / passes / passUs;
        long bytes = Math.min((long) (LARGE_TO_SMALL * smallPages * Units.BLOCK_BYTES), roomBytes / 2);
        return Math.clamp(bytes / Units.MB, LEAST_FITTED_BYTES / Units.MB, 1024) * Units.MB;
    }

    @Override
    public long neededBytes() {
        return large.neededBytes() + small.neededBytes();
    }

    @Override
    public void load(Session session, DoubleConsumer progress) throws IOException {
        large.load(
                session, List.of(BlockPattern.RANDOM, BlockPattern.RANDOM_8), share -> progress.accept(0.75 * share));
        small.load(session, ModelTable.LAYOUTS, share -> progress.accept(0.75 + 0.25 * share));
        small.loadKeys(session);
    }

    @Override
    public QuerySet queries() {
        List<SelectivitySeries> series = List.of(
                new SelectivitySeries(
                        "range",
                        small.name(),
                        List.of(0.0003, 0.003, 0.03, 0.3),
                        small::range,
                        List.of(
                                Query.without("indexscan", "bitmapscan"),
                                Query.without("seqscan", "indexscan"),
                                Query.without("seqscan", "bitmapscan"))),
                new SelectivitySeries(
                        "join",
                        small.name(),
                        List.of(0.0001, 0.001, 0.01, 0.1),
                        small::join,
                        List.of(
                                Query.without("nestloop", "mergejoin"),
                                Query.without("hashjoin", "mergejoin", "seqscan", "bitmapscan"))));
        List<Query> all = new ArrayList<>(bitmapScans());
        all.add(small.fullScan());
        all.add(small.indexScan(0.001, 0));
        series.forEach(sizes -> all.addAll(sizes.queries()));
        all.add(small.analyze(0.1));
        List<Query> searched = new ArrayList<>(List.of(
                scan(BlockPattern.RANDOM, 0.05),
                scan(BlockPattern.RANDOM, 0.25),
                scan(BlockPattern.RANDOM_32, 0.5),
                small.fullScan()));
        if (clients > 1) {
            List<Query> crowds = List.of(
                    Query.crowd(clients, "random 1%", client -> large.bitmapScan(BlockPattern.RANDOM, 0.01, client)),
                    Query.crowd(clients, "full scan", _ -> small.fullScan()),
                    Query.crowd(clients, "index scan", client -> small.indexScan(0.001, client)));
            all.addAll(crowds);
            searched.addAll(crowds.subList(0, 2));
        }
        return new QuerySet(all, searched, series);
    }

    private List<Query> bitmapScans() {
        return everyLayout
                ? ModelTable.LAYOUTS.stream()
                        .flatMap(layout -> ModelTable.FRACTIONS.stream().map(fraction -> scan(layout, fraction)))
                        .toList()
                : List.of(
                        scan(BlockPattern.RANDOM, 0.01),
                        scan(BlockPattern.RANDOM, 0.05),
                        scan(BlockPattern.RANDOM_8, 0.1),
                        scan(BlockPattern.RANDOM, 0.25),
                        scan(BlockPattern.RANDOM_32, 0.5),
                        scan(BlockPattern.ALTERNATING, 0.5),
                        scan(BlockPattern.SEQUENTIAL, 0.75));
    }

    private Query scan(BlockPattern layout, double fraction) {
        Query onLarge = large.bitmapScan(layout, fraction, 0);
        return onLarge.kind() == Query.Kind.SCATTERED ? onLarge : small.bitmapScan(layout, fraction, 0);
    }
}
