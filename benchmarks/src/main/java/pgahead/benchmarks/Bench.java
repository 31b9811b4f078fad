package pgahead.benchmarks;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import pgahead.experiment.sweep.CacheState;
import pgahead.experiment.sweep.PolicyKind;
import pgahead.experiment.sweep.Run;
import pgahead.experiment.sweep.Runner;
import pgahead.experiment.sweep.Setup;
import pgahead.experiment.sweep.Variant;
import pgahead.experiment.sweep.Workload;
import pgahead.host.Host;
import pgahead.host.SystemFiles;
import pgahead.measure.BlockPattern;
import pgahead.measure.FreeSpace;
import pgahead.measure.Pace;
import pgahead.measure.Samples;
import pgahead.measure.ScratchFile;
import pgahead.measure.Turns;
import pgahead.stream.ReadMethod;
import pgahead.util.Units;

/** A scratch file, and verified runs on it that are the same as those of {@code pgahead sweep}. */
final class Bench implements AutoCloseable {
    /** Something to time; it returns its milliseconds. */
    @FunctionalInterface
    interface Contestant {
        double millis() throws Exception;
    }

    static final Setup ADAPTIVE = new Setup(ReadMethod.AUTO, PolicyKind.ADAPTIVE, Variant.PLAIN, 0, 0, 0, 0, 0);
    static final Setup DEFAULTS_OF_18 = new Setup(ReadMethod.WORKER, PolicyKind.PG18, Variant.PLAIN, 16, 16, 0, 3, 0);
    static final List<Double> FRACTIONS = List.of(0.01, 0.05, 0.25, 0.5);

    private static final double CELL_MILLIS = 300;
    private static final double WARM_UP_MILLIS = 250;

    /** A run whose cache state was disturbed, as when the kernel reclaims pages, measured something else and is made again. */
    private static final int MOST_ATTEMPTS = 3;

    final ScratchFile file;
    final CacheState cache;
    private final Runner runner;

    Bench(Path directory, long bytes, boolean warm) throws IOException {
        FreeSpace.in(directory).require(bytes);
        file = newFile(directory, bytes);
        cache = new CacheState(file, Host.inspect(directory, SystemFiles.REAL), warm);
        runner = new Runner(file, cache, false, 0);
    }

    static ScratchFile newFile(Path directory, long bytes) throws IOException {
        return ScratchFile.write(directory, bytes, ScratchFile.NO_TIME_LIMIT, Pace.FULL_SPEED, _ -> {});
    }

    /** The medians of contestants that take turns, forwards and backwards. */
    static List<Double> race(int rounds, List<Contestant> contestants) throws Exception {
        List<Samples> times = new ArrayList<>();
        contestants.forEach(_ -> times.add(new Samples()));
        Turns.take(
                IntStream.range(0, contestants.size()).boxed().toList(),
                rounds,
                (next, _) -> times.get(next).add(contestants.get(next).millis()));
        return times.stream().map(Samples::median).toList();
    }

    /** Gives the compiler its turn first: with two cores it would take one from whichever contestant ran first. */
    void warmUp(List<Setup> setups) throws IOException {
        for (BlockPattern pattern :
                List.of(BlockPattern.RANDOM, BlockPattern.INDEX, BlockPattern.SEQUENTIAL, BlockPattern.ALTERNATING)) {
            for (Setup setup : setups) {
                millis(Workload.of(pattern, 0.25, (int) Math.min(file.blocks(), 1 << 16), 0, 0), setup, WARM_UP_MILLIS);
            }
        }
    }

    /** A workload that the adaptive policy reads in about 300 ms, or the largest that the file holds. */
    Workload sized(BlockPattern pattern, double fraction) throws IOException {
        long extent = Math.min(file.blocks(), (long) (64 / fraction));
        while (true) {
            Workload workload = pattern == BlockPattern.TRACE
                    ? zones(fraction, (int) extent)
                    : Workload.of(pattern, fraction, (int) extent, 0, 0);
            double growth = CELL_MILLIS / millis(workload, ADAPTIVE, Double.MAX_VALUE);
            if (extent == file.blocks() || growth < 1.15) {
                return workload;
            }
            extent = Math.min(file.blocks(), (long) (extent * Math.min(growth, 8)));
        }
    }

    /** Eight zones, by turns this fraction at random and every third block, which the stream learns of one at a time. */
    static Workload zones(double fraction, int extentBlocks) {
        SplittableRandom random = new SplittableRandom(1);
        int[] blocks = IntStream.range(0, extentBlocks)
                .filter(block -> 8L * block / extentBlocks % 2 == 0 ? random.nextDouble() < fraction : block % 3 == 0)
                .toArray();
        return Workload.ofTrace(blocks, extentBlocks, 0, 0);
    }

    Contestant contestant(Workload workload, Setup setup) {
        return () -> millis(workload, setup, Double.MAX_VALUE);
    }

    /** Infinite if it has not finished within the limit. */
    double millis(Workload workload, Setup setup, double limitMillis) throws IOException {
        for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
            long[] startNanos = {0};
            Run run = runner.run(workload, setup, () -> {
                startNanos[0] = startNanos[0] == 0 ? System.nanoTime() : startNanos[0];
                return (System.nanoTime() - startNanos[0]) / 1e6 > limitMillis;
            });
            if (!run.finished()) {
                return Double.POSITIVE_INFINITY;
            }
            if (run.verified()) {
                return run.millis();
            }
        }
        throw new IOException("the cache was not in the state asked for");
    }

    /** Times a reader other than the stream, from the same verified state. */
    Contestant contestant(Workload workload, Contestant reader) {
        return () -> {
            cache.prepare(workload);
            double millis = reader.millis();
            if (!cache.verify(workload)) {
                throw new IOException("the cache was not in the state asked for");
            }
            return millis;
        };
    }

    /** In one stretch the fraction sets only the length, and the length is chosen by time, so one fraction serves. */
    static List<Double> fractionsOf(BlockPattern pattern) {
        return pattern == BlockPattern.SEQUENTIAL || pattern == BlockPattern.ALTERNATING
                ? List.of(0.5)
                : pattern == BlockPattern.TRACE
                        ? List.of(0.01, 0.05)
                        : pattern == BlockPattern.INDEX ? List.of(0.05) : FRACTIONS;
    }

    /** A whole run of a program, whose output is discarded. */
    static double millisOf(List<String> command) throws IOException, InterruptedException {
        long startNanos = System.nanoTime();
        Process process = new ProcessBuilder(command)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        String complaint = new String(process.getErrorStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(command + " failed: " + complaint);
        }
        return (System.nanoTime() - startNanos) / 1e6;
    }

    static String name(Workload workload) {
        return Units.format("%-11s %3s", workload.pattern(), Units.percent(workload.fraction()));
    }

    @Override
    public void close() {
        file.close();
    }
}
