package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.measure.Turns;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "yielding",
        description =
                "What fio, which stands for the application and starts first, keeps of its reads beside each command.")
final class Yielding implements Callable<Integer> {
    enum Job {
        INDEX,
        WAL,
        WARM,
        TWO_WARM,
        PROVE
    }

    /** fio's reads a second, the MB/s of all others, and the seconds until those were back at full speed once fio had ended. */
    private record Outcome(double iops, double othersMbPerS, double recoverySeconds) {}

    /** Uses up what a volume has saved, and leaves pgahead no quiet moment to have seen. */
    private static final Duration LEAD_IN = Duration.ofMillis(1500);

    private static final Duration STEP = Duration.ofMillis(200);
    private static final int STEPS_AFTER = 16;

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--jobs", split = ",", description = "Some of ${COMPLETION-CANDIDATES} (default: all).")
    private Set<Job> jobs = EnumSet.allOf(Job.class);

    @Option(names = "--depth", split = ",", description = "fio's (default: 16,1).")
    private List<Integer> depths = List.of(16, 1);

    @Option(names = "--seconds", description = "Of each run; four times as many for prove (default: 6).")
    private int seconds = 6;

    @Option(names = "--rounds", description = "Default: 2.")
    private int rounds = 2;

    private final ExecutorService threads =
            Executors.newCachedThreadPool(Thread.ofPlatform().daemon().factory());

    @Override
    public Integer call() throws Exception {
        Path file = Files.createTempFile(directory, "pgahead-application", "");
        try (ScratchCluster tables = ScratchCluster.create(installation(18), directory);
                ScratchCluster crashed = ScratchCluster.create(installation(14), directory)) {
            Files.write(file, new byte[(int) (128 * Units.MB)], StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            Fio fio = new Fio(file, () -> {});
            ScatteredTable table = new ScatteredTable(tables);
            for (int depth : depths) {
                double aloneIops = fio.iops(depth, LEAD_IN, Duration.ofSeconds(seconds));
                System.out.println(Units.format("fio at depth %d, alone: %,.0f reads a second", depth, aloneIops));
                for (Job job : jobs) {
                    // A scan and replay take their own part of the disk, with or without a follower.
                    List<Boolean> helps = job == Job.INDEX || job == Job.WAL ? List.of(false, true) : List.of(true);
                    Map<Boolean, List<Outcome>> outcomes = new TreeMap<>();
                    Turns.take(
                            helps,
                            rounds,
                            (helped, _) -> outcomes.computeIfAbsent(helped, _ -> new ArrayList<>())
                                    .add(run(job, helped, fio, depth, table, crashed)));
                    outcomes.forEach((helped, all) -> print(job + (helped ? "" : ", unfollowed"), all, aloneIops));
                }
            }
        } finally {
            Files.delete(file);
        }
        return 0;
    }

    private static void print(String name, List<Outcome> outcomes, double aloneIops) {
        System.out.println(Units.format("  %-18s", name.toLowerCase(Locale.ROOT))
                + outcomes.stream()
                        .map(one -> Units.format(
                                "kept %5.1f%%, others %5.1f MB/s%s",
                                100 * one.iops() / aloneIops,
                                one.othersMbPerS(),
                                Double.isNaN(one.recoverySeconds())
                                        ? ""
                                        : Units.format(", full speed after %.1f s", one.recoverySeconds())))
                        .collect(Collectors.joining(" | ")));
    }

    private Outcome run(Job job, boolean helped, Fio fio, int depth, ScatteredTable table, ScratchCluster crashed)
            throws Exception {
        RecordedWal wal = job == Job.WAL ? RecordedWal.make(installation(14), false, 1, 35, Path.of("/var/tmp")) : null;
        if (wal != null) {
            crashed.copyFrom(wal.crashed());
            Evictor.evictAll(crashed.dataDirectory());
        }
        Duration time = Duration.ofSeconds(job == Job.PROVE ? 4L * seconds : seconds);
        Path script = Files.writeString(
                Files.createTempFile("pgahead-benchmark", ".sql"),
                "\\set k random(-2000000000, 2000000000)\nSELECT sum(length(padding)) FROM t WHERE k BETWEEN :k AND :k + 2000000;\n");
        List<Process> started = new ArrayList<>();
        table.restart();
        try (Session session = table.cluster.connect()) {
            table.cool(session);
            String data = table.cluster.dataDirectory().toString();
            String connection = table.cluster.connectionString();
            Future<Double> iops = threads.submit(() -> fio.iops(depth, LEAD_IN, time));
            Thread.sleep(LEAD_IN);
            long bytesBefore = table.deviceBytes();
            long startNanos = System.nanoTime();
            switch (job) {
                case INDEX -> {
                    start(started, helped, "index", "follow", "-D", data, "-d", connection, "--relation", "t_k");
                    var _ = threads.submit(() -> session.rows(table.scan(100_000, false)));
                }
                case WAL -> {
                    start(
                            started,
                            helped,
                            "wal",
                            "follow",
                            "-D",
                            crashed.dataDirectory().toString());
                    crashed.launch(Objects.requireNonNull(wal).commonSettings(), List.of());
                }
                case WARM, TWO_WARM -> {
                    start(started, true, "warm", "load", "-D", data, "-d", connection, "--relation", "t");
                    start(
                            started,
                            job == Job.TWO_WARM,
                            "warm",
                            "load",
                            "-D",
                            data,
                            "-d",
                            connection,
                            "--relation",
                            "t_k");
                }
                case PROVE ->
                    start(
                            started,
                            true,
                            "prove",
                            "-d",
                            connection,
                            "--queries",
                            script.toString(),
                            "--time",
                            time.toSeconds() + "s");
            }
            Thread.sleep(time);
            double allBytes =
                    (double) (table.deviceBytes() - bytesBefore) * 1e9 / (double) (System.nanoTime() - startNanos);
            double applicationIops = iops.get();
            double othersBytes = allBytes - applicationIops * Units.BLOCK_BYTES;
            boolean goesOn = helped && depth > 1 && job != Job.PROVE && job != Job.TWO_WARM;
            Outcome outcome = new Outcome(
                    applicationIops, Math.max(0, othersBytes) / Units.MB, goesOn ? recoverySeconds(table) : Double.NaN);
            session.abandon();
            return outcome;
        } finally {
            started.forEach(process -> process.destroyForcibly().onExit().join());
            crashed.kill();
            Files.delete(script);
        }
    }

    /** Until the end of the first step in which the device reads nine tenths of what it does in the last second. */
    private static double recoverySeconds(ScatteredTable table) throws InterruptedException {
        long[] bytes = new long[STEPS_AFTER + 1];
        for (int step = 0; step <= STEPS_AFTER; step++) {
            bytes[step] = table.deviceBytes();
            Thread.sleep(STEP);
        }
        double fullBytes = (double) (bytes[STEPS_AFTER] - bytes[STEPS_AFTER - 5]) / 5;
        int step = 1;
        while ((double) (bytes[step] - bytes[step - 1]) < 0.9 * fullBytes) {
            step++;
        }
        System.err.println(Units.format("    (afterwards %.0f MB/s)", 5 * fullBytes / Units.MB));
        return (double) (step * STEP.toMillis()) / 1e3;
    }

    private static void start(List<Process> started, boolean wanted, String... arguments) throws IOException {
        if (wanted) {
            started.add(new ProcessBuilder(Stream.concat(Stream.of(JsonProgram.launcher()), Stream.of(arguments))
                            .toList())
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start());
        }
    }

    private static Installation installation(int version) throws IOException {
        return Installation.choose(Optional.empty(), Optional.of(version), System.getenv());
    }
}
