package pgahead.benchmarks;

import static pgahead.util.Units.format;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import pgahead.experiment.sweep.Grid;
import pgahead.experiment.sweep.PolicyKind;
import pgahead.experiment.sweep.Setup;
import pgahead.experiment.sweep.Variant;
import pgahead.experiment.sweep.Workload;
import pgahead.measure.BlockPattern;
import pgahead.measure.Samples;
import pgahead.stream.ReadMethod;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "postgres-rules", description = "The adaptive policy against PostgreSQL's read-ahead rules, cold.")
final class AdaptiveAgainstPostgres implements Callable<Integer> {

    private static final Grid EVERY_BASELINE = new Grid(
            List.of(ReadMethod.FADVISE, ReadMethod.WORKER, ReadMethod.IO_URING),
            List.of(PolicyKind.PG16, PolicyKind.PG17, PolicyKind.PG18, PolicyKind.PG19),
            List.of(Variant.PLAIN),
            List.of(1000, 64, 16, 4, 0),
            List.of(16),
            List.of(0),
            List.of(32),
            List.of(0),
            false);
    private static final int ROUNDS = 3;

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Override
    public Integer call() throws Exception {
        try (Bench bench = new Bench(directory, 2 * Units.GB, false)) {
            bench.warmUp(List.of(Bench.ADAPTIVE, Bench.DEFAULTS_OF_18, Bench.ADAPTIVE));
            List<Double> byPattern = new ArrayList<>();
            for (BlockPattern pattern : BlockPattern.GENERATED.stream()
                    .filter(next -> next != BlockPattern.INDEX)
                    .toList()) {
                List<Double> speedups = new ArrayList<>();
                for (double fraction : Bench.fractionsOf(pattern)) {
                    speedups.add(speedup(bench, bench.sized(pattern, fraction), Bench.DEFAULTS_OF_18));
                }
                byPattern.add(Samples.geometricMean(speedups));
                System.out.println(
                        format("%-11s %.2f times as fast as pg18 with its defaults", pattern, byPattern.getLast()));
            }
            System.out.println(format("geometric mean %.2f", Samples.geometricMean(byPattern)));

            Workload alternating = bench.sized(BlockPattern.ALTERNATING, 0.5);
            Setup best = Bench.DEFAULTS_OF_18;
            double bestMillis = Double.MAX_VALUE;
            for (Setup baseline : EVERY_BASELINE.setups()) {
                double millis = bench.millis(alternating, baseline, bestMillis);
                best = millis < bestMillis ? baseline : best;
                bestMillis = Math.min(bestMillis, millis);
            }
            System.out.println(format(
                    "alternating: %.2f times as fast as the best baseline, %s on %s at depth %d",
                    speedup(bench, alternating, best), best.policy(), best.method(), best.depth()));
        }
        return 0;
    }

    private static double speedup(Bench bench, Workload workload, Setup baseline) throws Exception {
        List<Double> millis = Bench.race(
                ROUNDS, List.of(bench.contestant(workload, baseline), bench.contestant(workload, Bench.ADAPTIVE)));
        return millis.get(0) / millis.get(1);
    }
}
