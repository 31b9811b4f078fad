package pgahead.benchmarks;

import static pgahead.util.Units.BLOCK_BYTES;
import static pgahead.util.Units.format;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.IntPredicate;
import pgahead.experiment.sweep.Setup;
import pgahead.experiment.sweep.Workload;
import pgahead.linux.IoVector;
import pgahead.linux.LinuxFile;
import pgahead.measure.BlockPattern;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "cached",
        description = "The adaptive policy against a bare pread loop, with everything in the page cache.")
final class CachedReads implements Callable<Integer> {

    private static final int ROUNDS = 15;

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Override
    public Integer call() throws Exception {
        try (Bench bench = new Bench(directory, 2 * Units.GB, true)) {
            int extent = (int) bench.file.blocks();
            compare(
                    bench,
                    "scattered, ascending",
                    Workload.of(BlockPattern.RANDOM, 0.05, extent, 0, 0),
                    Bench.ADAPTIVE);
            compare(bench, "scattered, unsorted", Workload.of(BlockPattern.INDEX, 0.5, extent, 0, 0), Bench.ADAPTIVE);
            compare(bench, "runs of 32", Workload.of(BlockPattern.RANDOM_32, 0.5, extent, 0, 0), Bench.ADAPTIVE);
            Workload collapse = Workload.of(BlockPattern.INDEX, 3, extent, 0.85, 0);
            compare(bench, "unsorted, 85% held", collapse, Bench.ADAPTIVE);
            compare(
                    bench,
                    "the same by pg18 on workers",
                    Workload.of(BlockPattern.INDEX, 0.5, extent, 0.85, 0),
                    Bench.DEFAULTS_OF_18);
        }
        return 0;
    }

    private static void compare(Bench bench, String name, Workload workload, Setup setup) throws Exception {
        int[] blocks = workload.toArray();
        List<Double> millis = Bench.race(
                ROUNDS,
                List.of(
                        bench.contestant(workload, setup),
                        bench.contestant(workload, () -> preadLoop(bench.file.path(), blocks, workload.isHeld()))));
        System.out.println(format(
                "%-27s %.2f of the loop's time (%.0f ms against %.0f)",
                name, millis.get(0) / millis.get(1), millis.get(0), millis.get(1)));
    }

    /** The least that Java can do: one system call for each block, into one buffer. */
    private static double preadLoop(Path path, int[] blocks, IntPredicate held) throws IOException {
        try (Arena arena = Arena.ofConfined();
                LinuxFile file = LinuxFile.openForReading(path, false)) {
            IoVector buffer = new IoVector();
            buffer.add(arena.allocate(BLOCK_BYTES, BLOCK_BYTES).address(), BLOCK_BYTES);
            long startNanos = System.nanoTime();
            for (int position = 0; position < blocks.length; position++) {
                int block = blocks[position];
                if (!held.test(position) && file.read(buffer, (long) block * BLOCK_BYTES) != BLOCK_BYTES) {
                    throw new IOException("cannot read block " + block);
                }
            }
            return (System.nanoTime() - startNanos) / 1e6;
        }
    }
}
