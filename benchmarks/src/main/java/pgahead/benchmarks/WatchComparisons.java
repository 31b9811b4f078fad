package pgahead.benchmarks;

import static pgahead.util.Units.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import pgahead.measure.Samples;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.result.ResultFile;
import pgahead.watch.BeforeAfter;
import pgahead.watch.WatchResult;
import pgahead.watch.WatchResultBuilder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * pgbench runs five cached queries, which a busy host slows most. A row in a table makes two of them do twice their work: one scans twice
 * the rows, and one computes twice as much on the same pages. Each round watches the four states once, and the rounds' results are paired.
 */
@Command(
        name = "watch",
        description = "How often comparing two results of watch claims a false difference, and finds a true 2×.")
final class WatchComparisons implements Callable<Integer> {
    private enum State {
        QUIET(false, 1),
        QUIET_DOUBLED(false, 2),
        BUSY_DOUBLED(true, 2),
        BUSY(true, 1);

        private final boolean busy;
        private final int factor;

        State(boolean busy, int factor) {
            this.busy = busy;
            this.factor = factor;
        }
    }

    private record Pair(WatchResult before, WatchResult after) {}

    private static final String SCANNING = "sum(length(note))";
    private static final String COMPUTING = "max(md5(";

    private static final String SETUP = """
            CREATE EXTENSION pg_stat_statements;
            CREATE TABLE knob AS SELECT 1 AS factor;
            CREATE TABLE t AS SELECT n AS id, abs(hashint4(n)) % 1000 AS k, repeat('x', 100) AS note FROM generate_series(1, 200000) AS n;
            ALTER TABLE t ADD PRIMARY KEY (id); CREATE INDEX ON t (k); ANALYZE""";

    /** The first two take many turns on a processor. For a query of about one turn, twice the work takes far more than twice the time. */
    private static final String SCRIPT = """
            \\set id random(1, 100000)
            SELECT sum(length(note)) FROM t WHERE id BETWEEN :id AND :id + 50000 * (SELECT factor FROM knob);
            SELECT max(md5(n::text)) FROM generate_series(1, 24000 * (SELECT factor FROM knob)) AS n;
            SELECT count(*) FROM t one JOIN t other ON other.id = one.k + 1 WHERE one.id BETWEEN :id AND :id + 3000;
            SELECT id FROM t WHERE id BETWEEN :id AND :id + 2000 ORDER BY k LIMIT 5;
            SELECT sum(id) FROM t WHERE k = :id % 1000;
            """;

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--rounds", description = "The comparisons of each kind (default: 20).")
    private int rounds = 20;

    @Option(names = "--time", description = "Of each watch (default: 10s).")
    private String time = "10s";

    @Option(names = "--clients", description = "Default: 4.")
    private int clients = 4;

    @Option(names = "--keep", paramLabel = "DIR", description = "Save the results there.")
    private @Nullable Path kept;

    @Option(names = "--pg-version", description = "Default: the newest installed.")
    private @Nullable Integer version;

    private final Map<State, List<WatchResult>> results = new EnumMap<>(State.class);

    @Override
    public Integer call() throws Exception {
        Installation installation =
                Installation.choose(Optional.empty(), Optional.ofNullable(version), System.getenv());
        try (ScratchCluster cluster = ScratchCluster.create(installation, directory)) {
            cluster.start(
                    "shared_preload_libraries = pg_stat_statements\nautovacuum = off\njit = off\nmax_parallel_workers_per_gather = 0\n");
            Path script = Files.writeString(cluster.socketDirectory().resolve("load.sql"), SCRIPT);
            try (Session session = cluster.connect()) {
                session.execute(SETUP);
                Process load = start(
                        installation.program("pgbench").toString(),
                        "--no-vacuum",
                        "--time=36000",
                        "--client=" + clients,
                        "--file=" + script,
                        cluster.connectionString());
                try {
                    for (int round = 0; round <= rounds; round++) {
                        for (State state : State.values()) {
                            session.execute("UPDATE knob SET factor = " + state.factor);
                            results.computeIfAbsent(state, _ -> new ArrayList<>())
                                    .add(watch(cluster, state, round));
                        }
                    }
                } finally {
                    load.destroyForcibly().waitFor();
                }
            }
        }
        report();
        return 0;
    }

    private WatchResult watch(ScratchCluster cluster, State state, int round) throws Exception {
        Path file = Objects.requireNonNullElse(kept, cluster.socketDirectory()).resolve(state + "-" + round + ".json");
        try (BusyCores _ = new BusyCores(state.busy ? 1 : 0)) {
            JsonProgram.pgahead("watch", "-d", cluster.connectionString(), "--time", time, "--save", file.toString());
        }
        return ResultFile.read(file, List.of(WatchResult.COMMAND), WatchResult.class);
    }

    private void report() {
        System.out.println(format(
                "Median ratios of time, scanning and computing: doubled %.2f and %.2f; busy host %.2f and %.2f.",
                medianRatio(State.QUIET_DOUBLED, SCANNING),
                medianRatio(State.QUIET_DOUBLED, COMPUTING),
                medianRatio(State.BUSY, SCANNING),
                medianRatio(State.BUSY, COMPUTING)));
        System.out.println(format(
                "%-32s %12s %17s %18s %17s",
                "Of " + rounds + " comparisons",
                "False claims",
                "2× scanning found",
                "2× computing found",
                "False beside a 2×"));
        for (boolean onHost : List.of(true, false)) {
            row(
                    "quiet",
                    onHost,
                    round -> pair(State.QUIET, round, State.QUIET, round + 1),
                    round -> pair(State.QUIET, round, State.QUIET_DOUBLED, round));
            row(
                    "busy",
                    onHost,
                    round -> pair(State.BUSY, round, State.BUSY, round + 1),
                    round -> pair(State.BUSY, round, State.BUSY_DOUBLED, round));
            row(
                    "differing load",
                    onHost,
                    round -> pair(State.QUIET, round, State.BUSY, round),
                    // By turns, the host's load adds to the change and hides it.
                    round -> round / 2 % 2 == 0
                            ? pair(State.QUIET, round, State.BUSY_DOUBLED, round)
                            : pair(State.BUSY, round, State.QUIET_DOUBLED, round));
        }
    }

    private void row(String load, boolean onHost, IntFunction<Pair> unchanged, IntFunction<Pair> doubled) {
        int falseClaims = 0;
        int scanning = 0;
        int computing = 0;
        int falseBeside = 0;
        for (int round = 0; round < rounds; round++) {
            // Every other comparison is made backwards, so that half of the changes are gains.
            boolean backwards = round % 2 == 1;
            BeforeAfter.Effect truth = backwards ? BeforeAfter.Effect.FASTER : BeforeAfter.Effect.SLOWER;
            BeforeAfter changed = compare(doubled.apply(round), backwards, onHost);
            falseClaims += count(compare(unchanged.apply(round), backwards, onHost), WatchComparisons::claims);
            scanning += count(changed, change -> is(change, SCANNING) && change.effect() == truth);
            computing += count(changed, change -> is(change, COMPUTING) && change.effect() == truth);
            falseBeside += count(changed, change -> claims(change) && !is(change, SCANNING) && !is(change, COMPUTING));
        }
        System.out.println(format(
                "%-32s %12d %17d %18d %17d",
                load + (onHost ? ", on the host" : ", by SQL alone"), falseClaims, scanning, computing, falseBeside));
    }

    private static BeforeAfter compare(Pair pair, boolean backwards, boolean onHost) {
        WatchResult first = onHost ? pair.before : withoutKernelsFigures(pair.before);
        WatchResult second = onHost ? pair.after : withoutKernelsFigures(pair.after);
        return backwards ? BeforeAfter.of(second, first, 1) : BeforeAfter.of(first, second, 1);
    }

    private static WatchResult withoutKernelsFigures(WatchResult result) {
        return WatchResultBuilder.builder(result)
                .hostLoad(new WatchResult.HostLoad(result.hostLoad().roundTripMs(), Optional.empty(), Optional.empty()))
                .diskShare(Optional.empty())
                .build();
    }

    private double medianRatio(State state, String query) {
        return Samples.of(IntStream.range(0, rounds)
                        .mapToObj(round -> compare(pair(State.QUIET, round, state, round), false, true))
                        .flatMap(compared -> compared.changes().stream())
                        .filter(change -> is(change, query))
                        .map(BeforeAfter.Change::ratio)
                        .toList())
                .median();
    }

    private Pair pair(State first, int firstRound, State second, int secondRound) {
        return new Pair(
                Objects.requireNonNull(results.get(first)).get(firstRound),
                Objects.requireNonNull(results.get(second)).get(secondRound));
    }

    private static int count(BeforeAfter compared, Predicate<BeforeAfter.Change> wanted) {
        return compared.changes().stream().anyMatch(wanted) ? 1 : 0;
    }

    private static boolean claims(BeforeAfter.Change change) {
        return change.effect() != BeforeAfter.Effect.NONE_SHOWN;
    }

    private static boolean is(BeforeAfter.Change change, String query) {
        return change.query().query().contains(query);
    }

    private static Process start(String... command) throws IOException {
        return new ProcessBuilder(command)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }
}
