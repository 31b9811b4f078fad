package pgahead.benchmarks;

import static pgahead.util.Units.format;
import static pgahead.util.Units.number;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import pgahead.measure.Samples;
import pgahead.measure.ScratchFile;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "tune", description = "Default runs of tune, by turns with fio: accuracy, time, memory and stability.")
final class TuneAgainstFio implements Callable<Integer> {
    private static final Duration SINGLE_READ_TIME = Duration.ofMillis(300);
    private static final Duration LEAST_QUEUE_TIME = Duration.ofSeconds(1);

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--runs", description = "Runs of tune (default: 5).")
    private int runs = 5;

    @Option(names = "--fio-rounds", description = "Rounds of fio after each (default: 1).")
    private int fioRounds = 1;

    @Option(names = "--fio-depth", description = "At which fio's sustained IOPS are measured (default: 32).")
    private int fioDepth = 32;

    @Option(names = "--pg-version", description = "Default: 18.")
    private int version = 18;

    @Option(names = "--busy-cores", description = "Processes that spin while tune runs (default: 0).")
    private int busyCores;

    @Option(names = "--beside-server", description = "Start a scratch server on DIR, and measure with tune -d.")
    private boolean besideServer;

    @Option(names = "--save-dir", description = "Where to keep each run's result.")
    private @Nullable Path saveDirectory;

    private final Map<String, List<String>> advised = new LinkedHashMap<>();
    private final Map<String, Samples> ours = new LinkedHashMap<>();
    private final Map<String, Samples> fios = new LinkedHashMap<>();

    @Override
    public Integer call() throws Exception {
        if (besideServer) {
            try (ScratchCluster cluster = ScratchCluster.create(
                    Installation.choose(Optional.empty(), Optional.of(version), System.getenv()), directory)) {
                cluster.start("");
                takeTurns(List.of("-d", cluster.connectionString()));
            }
        } else {
            takeTurns(List.of(directory.toString(), "--pg-version=" + version));
        }
        fios.forEach((field, values) -> compare(field, values.median()));
        System.out.println(format(
                "longest run %.1f s, most resident %.0f MB",
                samples(ours, "seconds").quantile(1), samples(ours, "resident").quantile(1)));
        advised.forEach((name, values) -> System.out.println(format("%-27s %s", name, String.join(" ", values))));
        List<String> unstable = advised.entrySet().stream()
                .filter(entry -> entry.getValue().size() != runs || !isStable(entry.getKey(), entry.getValue()))
                .map(Map.Entry::getKey)
                .toList();
        System.out.println(
                unstable.isEmpty()
                        ? "Stable: random_page_cost and io_method were the same in every run, and all other numbers within 2×."
                        : "Not stable: " + String.join(", ", unstable) + " varied too much.");
        return 0;
    }

    private void takeTurns(List<String> target) throws Exception {
        try (ScratchFile file = Bench.newFile(directory, 512 * Units.MB)) {
            for (int run = 1; run <= runs; run++) {
                List<String> arguments = new ArrayList<>(target);
                arguments.addFirst("tune");
                if (saveDirectory != null) {
                    arguments.add(
                            "--save=" + Files.createDirectories(saveDirectory).resolve("tune-" + run + ".json"));
                }
                record(run, besideBusyCores(arguments));
                for (int round = 0; round < fioRounds; round++) {
                    measure(new Fio(file));
                }
            }
        }
    }

    private JsonProgram besideBusyCores(List<String> arguments) throws Exception {
        try (BusyCores _ = new BusyCores(busyCores)) {
            return JsonProgram.pgahead(arguments.toArray(String[]::new));
        }
    }

    private void record(int run, JsonProgram tune) {
        JsonNode storage = tune.output().path("storage");
        samples(ours, "seconds").add(tune.seconds());
        samples(ours, "resident").add(tune.peakResidentMb());
        for (String field : List.of("random_read_us", "sequential_read_us", "peak_iops")) {
            samples(ours, field).add(storage.path(field).asDouble());
        }
        for (JsonNode advice : tune.output().path("advice")) {
            advised.computeIfAbsent(advice.path("name").asString(), _ -> new ArrayList<>())
                    .add(advice.path("value").asString());
        }
        JsonNode burst = storage.path("burst_iops");
        System.out.println(format(
                "run %d: %.1f s, peak %s IOPS, burst %s",
                run,
                tune.seconds(),
                number(storage.path("peak_iops").asDouble()),
                burst.isNumber() ? number(burst.asDouble()) + " IOPS" : "none"));
    }

    private void measure(Fio fio) throws Exception {
        Duration queueTime = Collections.max(List.of(
                LEAST_QUEUE_TIME, Fio.timeFor(samples(ours, "random_read_us").median())));
        samples(fios, "random_read_us").add(fio.randomUs(SINGLE_READ_TIME));
        samples(fios, "sequential_read_us").add(fio.sequentialUs(SINGLE_READ_TIME));
        samples(fios, "peak_iops").add(fio.sustainedIops(fioDepth, queueTime));
    }

    private static boolean isStable(String name, List<String> values) {
        if (name.equals("random_page_cost") || !values.stream().allMatch(value -> value.matches("\\d+(.?B)?"))) {
            return Set.copyOf(values).size() == 1;
        }
        LongSummaryStatistics numbers = values.stream()
                .mapToLong(value -> value.endsWith("B") ? Units.parseBytes(value) : Long.parseLong(value))
                .summaryStatistics();
        return numbers.getMax() <= 2 * numbers.getMin();
    }

    private void compare(String field, double fio) {
        double tune = samples(ours, field).median();
        System.out.println(format("%-19s tune %8s  fio %8s  ratio %.2f", field, number(tune), number(fio), tune / fio));
    }

    private static Samples samples(Map<String, Samples> all, String name) {
        return all.computeIfAbsent(name, _ -> new Samples());
    }
}
