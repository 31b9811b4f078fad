package pgahead.benchmarks;

import static pgahead.common.Units.format;
import static pgahead.common.Units.number;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import pgahead.common.Samples;
import pgahead.common.Units;
import pgahead.scratch.ScratchFile;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "tune", description = "Default runs of tune, by turns with fio: accuracy, time, memory and stability.")
final class TuneAgainstFio implements Callable<Integer> {
    private static final List<Integer> DEPTHS = List.of(16, 32, 64);

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--runs", description = "Runs of tune (default: 5).")
    private int runs = 5;

    @Option(names = "--fio-rounds", description = "Rounds of fio after each (default: 1).")
    private int fioRounds = 1;

    private final Map<String, Samples> ours = new LinkedHashMap<>();
    private final Map<String, Samples> fios = new LinkedHashMap<>();

    @Override
    public Integer call() throws Exception {
        Map<String, List<String>> advised = new LinkedHashMap<>();
        try (ScratchFile file = Bench.newFile(directory, 512 * Units.MB)) {
            for (int run = 0; run < runs; run++) {
                JsonProgram tune = JsonProgram.pgahead("tune", directory.toString(), "--pg-version", "18");
                samples(ours, "seconds").add(tune.seconds());
                samples(ours, "resident").add(tune.peakResidentMb());
                for (String field : List.of("random_read_us", "sequential_read_us", "peak_iops")) {
                    samples(ours, field)
                            .add(tune.output().path("storage").path(field).asDouble());
                }
                for (JsonNode advice : tune.output().path("advice")) {
                    advised.computeIfAbsent(advice.path("name").asString(), _ -> new ArrayList<>())
                            .add(advice.path("value").asString());
                }
                for (int round = 0; round < fioRounds; round++) {
                    measure(
                            new Fio(file),
                            Fio.timeFor(samples(ours, "random_read_us").median()));
                }
            }
        }
        if (fioRounds > 0) {
            compare("random_read_us", samples(fios, "random").median());
            compare("sequential_read_us", samples(fios, "sequential").median());
            compare(
                    "peak_iops",
                    DEPTHS.stream()
                            .mapToDouble(
                                    depth -> samples(fios, "depth " + depth).median())
                            .max()
                            .orElseThrow());
        }
        System.out.println(format(
                "longest run %.1f s, most resident %.0f MB",
                samples(ours, "seconds").quantile(1), samples(ours, "resident").quantile(1)));
        advised.forEach((name, values) -> System.out.println(format("%-27s %s", name, String.join(" ", values))));
        return 0;
    }

    private void measure(Fio fio, Duration queueTime) throws Exception {
        samples(fios, "random").add(fio.randomUs(Fio.LEAST_TIME));
        samples(fios, "sequential").add(fio.sequentialUs(Fio.LEAST_TIME));
        for (int depth : DEPTHS) {
            samples(fios, "depth " + depth).add(fio.iops(depth, queueTime));
        }
    }

    private void compare(String field, double fio) {
        double tune = samples(ours, field).median();
        System.out.println(format("%-19s tune %8s  fio %8s  ratio %.2f", field, number(tune), number(fio), tune / fio));
    }

    private static Samples samples(Map<String, Samples> all, String name) {
        return all.computeIfAbsent(name, _ -> new Samples());
    }
}
