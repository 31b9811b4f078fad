package pgahead.benchmarks;

import static pgahead.util.Units.format;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import pgahead.measure.Samples;
import pgahead.measure.ScratchFile;
import pgahead.measure.Shuffle;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockReader;
import pgahead.stream.ReadStream;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "scaling",
        description = "The adaptive policy's time and memory on ten times the blocks, cold and unsorted.")
final class Scaling implements Callable<Integer> {
    private static final int ROUNDS = 3;

    private record Footprint(Samples bufferKb, Samples heapKb) {}

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--blocks", description = "The smaller number (default: 5000).")
    private int blocks = 5000;

    @Override
    public Integer call() throws Exception {
        try (ScratchFile file = Bench.newFile(directory, Units.GB)) {
            Footprint few = new Footprint(new Samples(), new Samples());
            Footprint many = new Footprint(new Samples(), new Samples());
            read(file, 4 * blocks, new Footprint(new Samples(), new Samples()));
            List<Double> millis =
                    Bench.race(ROUNDS, List.of(() -> read(file, blocks, few), () -> read(file, 10 * blocks, many)));
            System.out.println(format(
                    "%.2f times the time; buffers %.0f kB, then %.0f kB; garbage %.0f kB, then %.0f kB",
                    millis.get(1) / millis.get(0),
                    few.bufferKb().median(),
                    many.bufferKb().median(),
                    few.heapKb().median(),
                    many.heapKb().median()));
        }
        return 0;
    }

    private static double read(ScratchFile scratch, int count, Footprint footprint) throws IOException {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        scratch.evict(0, scratch.blocks());
        Shuffle order = new Shuffle(scratch.blocks(), 0);
        int[] left = {count};
        try (BlockReader reader = BlockReader.builder().build();
                BlockFile file = reader.open(scratch.path());
                ReadStream stream =
                        reader.stream(file, request -> request.block(order.next()) != null && left[0]-- > 0)) {
            long heapBefore = threads.getCurrentThreadAllocatedBytes();
            long startNanos = System.nanoTime();
            // Buffers are taken lowest first, so those ever used lie between the lowest and the highest address seen.
            long lowest = Long.MAX_VALUE;
            long highest = 0;
            while (stream.next()) {
                lowest = Math.min(lowest, stream.data().address());
                highest = Math.max(
                        highest, stream.data().address() + stream.data().byteSize());
            }
            double millis = (System.nanoTime() - startNanos) / 1e6;
            footprint.heapKb().add((threads.getCurrentThreadAllocatedBytes() - heapBefore) / 1024.0);
            footprint.bufferKb().add((highest - lowest) / 1024.0);
            return millis;
        }
    }
}
