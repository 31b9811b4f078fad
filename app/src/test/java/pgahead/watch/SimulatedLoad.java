package pgahead.watch;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.stream.IntStream;
import pgahead.postgres.live.Look;

/**
 * Clients that run six queries on a host whose speed wanders: from one watch to the next, from slice to slice, and for each query.
 *
 * @param slowdown what the host's other load does to the longest query; it delays the shortest not at all
 * @param timeFactor of the query that is changed, whose blocks go by {@code workFactor}
 * @param changed its number, or -1 for all
 * @param onHost whether the kernel's figures are in sight
 * @param diskShare of the blocks read; with 0, the queries compute
 */
@RecordBuilder
record SimulatedLoad(
        int clients,
        double slowdown,
        int changed,
        double timeFactor,
        double workFactor,
        boolean onHost,
        double diskShare) {
    static final int QUERIES = 6;
    static final SimulatedLoad USUAL = new SimulatedLoad(4, 1, 0, 1, 1, true, 0);

    private static final int SLICES = 10;
    private static final double SLICE_SECONDS = 2;
    private static final double CALL_SPREAD = 0.5;
    private static final Surroundings SERVER = MadeUp.server("worker").build();

    WatchResult watch(Random random) {
        Observation seen = new Observation();
        double unseen = 0.05 * random.nextGaussian();
        double[] ownDrift = random.doubles(QUERIES, -0.05, 0.05).toArray();
        double wander = 0;
        for (int slice = 0; slice < SLICES; slice++) {
            wander = 0.7 * wander + (slowdown > 1 ? 0.06 : 0.03) * random.nextGaussian();
            Map<Counters.StatementKey, StatementCounts> statements = new HashMap<>();
            for (int query = 0; query < QUERIES; query++) {
                boolean isChanged = changed == query || changed < 0;
                double meanMs = Math.pow(2.5, query - 1)
                        * Math.pow(slowdown, query / (QUERIES - 1.0))
                        * Math.exp(unseen + wander + ownDrift[query])
                        * (isChanged ? timeFactor : 1);
                double calls = Math.ceil(1e3 * SLICE_SECONDS * clients / QUERIES / meanMs);
                meanMs *= Math.exp(CALL_SPREAD / Math.sqrt(calls) * random.nextGaussian());
                double blocks = 100 * calls * (isChanged ? workFactor : 1);
                statements.put(
                        new Counters.StatementKey(MadeUp.DATABASE, "" + query),
                        StatementCounts.ofSlice(new StatementCounts.Totals(
                                calls,
                                calls * meanMs,
                                calls * meanMs * meanMs * (1 + CALL_SPREAD * CALL_SPREAD),
                                blocks,
                                blocks)));
                seen.add(look(query, random), SERVER);
            }
            double wanted = clients * SLICE_SECONDS;
            double running = wanted / 2 / slowdown * Math.exp(0.05 * random.nextGaussian());
            seen.add(new Counters(
                    10_000,
                    onHost ? OptionalDouble.of(10_000 * diskShare) : OptionalDouble.empty(),
                    onHost ? new ProcessorQueue.Times(running, wanted - running) : ProcessorQueue.Times.NONE,
                    Map.of(),
                    statements));
        }
        return MadeUp.result(seen, SERVER);
    }

    private Look look(int query, Random random) {
        return new Look(
                SLICE_SECONDS / QUERIES,
                IntStream.range(0, clients)
                        .mapToObj(pid -> MadeUp.backend(pid, diskShare > 0 ? "IO:DataFileRead" : "")
                                .queryId(Optional.of("" + query))
                                .query("SELECT * FROM t" + query)
                                .build())
                        .toList(),
                List.of(),
                Optional.empty(),
                List.of(),
                Math.exp(0.5 * random.nextGaussian()));
    }
}
