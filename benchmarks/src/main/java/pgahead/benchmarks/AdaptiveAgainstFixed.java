package pgahead.benchmarks;

import static pgahead.util.Units.format;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import pgahead.experiment.sweep.Setup;
import pgahead.experiment.sweep.Workload;
import pgahead.measure.BlockPattern;
import pgahead.measure.Samples;
import pgahead.stream.ReadMethod;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "adaptive", description = "The untuned adaptive policy against the best fixed one in hindsight, cold.")
final class AdaptiveAgainstFixed implements Callable<Integer> {
    private static final List<Integer> GAPS = List.of(0, 1, 2, 4, 8, 16, 32);
    private static final double GIVE_UP_RATIO = 1.15;
    private static final double LEAST_CELL_MILLIS = 200;

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--size", description = "Default: 2GB.")
    private String size = "2GB";

    @Option(names = "--rounds", description = "Default: 3.")
    private int rounds = 3;

    @Option(
            names = "--pattern",
            split = ",",
            description = "Such as RANDOM_8; TRACE is one that changes (default: all).")
    private List<BlockPattern> patterns = List.of(BlockPattern.values());

    @Override
    public Integer call() throws Exception {
        List<Double> ratios = new ArrayList<>();
        try (Bench bench = new Bench(directory, Units.parseBytes(size), false)) {
            bench.warmUp(List.of(
                    Bench.ADAPTIVE,
                    fixed(ReadMethod.FADVISE, 64, 32, 2),
                    fixed(ReadMethod.IO_URING, 64, 32, 2),
                    Bench.ADAPTIVE));
            for (BlockPattern pattern : patterns) {
                for (double fraction : Bench.fractionsOf(pattern)) {
                    Workload workload = bench.sized(pattern, fraction);
                    List<Setup> finalists = search(bench, workload);
                    List<Double> millis = Bench.race(
                            rounds,
                            List.of(
                                    bench.contestant(workload, finalists.get(0)),
                                    bench.contestant(workload, Bench.ADAPTIVE),
                                    bench.contestant(workload, finalists.get(1))));
                    Setup best = finalists.get(millis.get(0) <= millis.get(2) ? 0 : 1);
                    double bestMillis = Math.min(millis.get(0), millis.get(2));
                    boolean counts = bestMillis >= LEAST_CELL_MILLIS;
                    if (counts) {
                        ratios.add(millis.get(1) / bestMillis);
                    }
                    System.out.println(format(
                            "%s  %.2f  adaptive %4.0f ms, best %4.0f ms: %s depth %d combine %d gap %d%s",
                            Bench.name(workload),
                            millis.get(1) / bestMillis,
                            millis.get(1),
                            bestMillis,
                            best.method(),
                            best.depth(),
                            best.combine(),
                            best.gap(),
                            counts ? "" : "  (under 200 ms; not counted)"));
                }
            }
        }
        System.out.println(format(
                "%d cells: geometric mean %.3f, worst %.2f",
                ratios.size(), Samples.geometricMean(ratios), Collections.max(ratios)));
        return 0;
    }

    /** Tries every gap, then each other setting around the best. The two fastest are timed again, on fresh runs. */
    private static List<Setup> search(Bench bench, Workload workload) throws IOException {
        Map<Setup, Double> millis = new HashMap<>();
        boolean hasGaps = workload.pattern() != BlockPattern.SEQUENTIAL && workload.pattern() != BlockPattern.INDEX;
        for (int gap : hasGaps ? GAPS : List.of(0)) {
            attempt(bench, workload, fixed(ReadMethod.FADVISE, 64, gap < 16 ? 32 : 128, gap), millis);
        }
        Setup lead = fastest(millis).getFirst();
        for (ReadMethod method : List.of(ReadMethod.IO_URING, ReadMethod.WORKER, ReadMethod.PREAD)) {
            attempt(bench, workload, fixed(method, lead.depth(), lead.combine(), lead.gap()), millis);
        }
        lead = fastest(millis).getFirst();
        for (int depth : List.of(16, 256)) {
            attempt(bench, workload, fixed(lead.method(), depth, lead.combine(), lead.gap()), millis);
        }
        for (int combine : List.of(16, 128)) {
            attempt(bench, workload, fixed(lead.method(), lead.depth(), combine, lead.gap()), millis);
        }
        return fastest(millis).subList(0, 2);
    }

    private static void attempt(Bench bench, Workload workload, Setup setup, Map<Setup, Double> millis)
            throws IOException {
        if (!millis.containsKey(setup)) {
            // The first two always finish, so that there are two finalists.
            double limitMillis =
                    millis.size() < 2 ? Double.MAX_VALUE : GIVE_UP_RATIO * Collections.min(millis.values());
            millis.put(setup, bench.millis(workload, setup, limitMillis));
        }
    }

    private static List<Setup> fastest(Map<Setup, Double> millis) {
        return millis.entrySet().stream()
                .sorted(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .toList();
    }

    private static Setup fixed(ReadMethod method, int depth, int combine, int gap) {
        return Setup.fixed(method, depth, combine, gap, method == ReadMethod.WORKER ? Math.min(depth, 32) : 0);
    }
}
