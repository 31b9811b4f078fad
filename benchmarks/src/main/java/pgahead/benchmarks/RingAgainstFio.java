package pgahead.benchmarks;

import static pgahead.util.Units.format;
import static pgahead.util.Units.number;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import pgahead.measure.Samples;
import pgahead.measure.ScratchFile;
import pgahead.measure.Shuffle;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockReader;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "ring",
        description = "The stream's direct io_uring reads, by turns with fio's, and what they allocate.")
final class RingAgainstFio implements Callable<Integer> {

    private record Run(double iops, double heapBytesPerBlock) {}

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--rounds", description = "Default: 20.")
    private int rounds = 20;

    @Override
    public Integer call() throws Exception {
        try (ScratchFile file = Bench.newFile(directory, 512 * Units.MB)) {
            Duration time = Fio.timeFor(1e6 / read(file, 1, Fio.LEAST_TIME).iops());
            for (int depth : List.of(1, 8, 64)) {
                Samples ours = new Samples();
                Samples ratios = new Samples();
                Samples heap = new Samples();
                for (int round = 0; round < rounds; round++) {
                    Run run = read(file, depth, time);
                    ours.add(run.iops());
                    heap.add(run.heapBytesPerBlock());
                    ratios.add(run.iops() / new Fio(file).iops(depth, time));
                }
                System.out.println(format(
                        "depth %2d: %7s IOPS, %.2f of fio's (quartiles %.2f-%.2f), %.3f heap bytes a block",
                        depth,
                        number(ours.median()),
                        ratios.median(),
                        ratios.quantile(0.25),
                        ratios.quantile(0.75),
                        heap.median()));
            }
        }
        return 0;
    }

    private static Run read(ScratchFile scratch, int depth, Duration time) throws IOException {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Shuffle blocks = new Shuffle(scratch.blocks(), System.nanoTime());
        try (BlockReader reader = BlockReader.builder()
                        .method(ReadMethod.IO_URING)
                        .direct(true)
                        .fixed(depth, 1, 0)
                        .build();
                BlockFile file = reader.open(scratch.path());
                ReadStream stream = reader.stream(file, request -> request.block(blocks.next()) != null)) {
            if (reader.fallbackReason().isPresent()) {
                throw new IOException(reader.fallbackReason().get());
            }
            readFor(stream, time.dividedBy(5).toNanos());
            long nanos = time.toNanos();
            long heapBefore = threads.getCurrentThreadAllocatedBytes();
            long startNanos = System.nanoTime();
            long count = readFor(stream, nanos);
            double iops = 1e9 * count / (System.nanoTime() - startNanos);
            double heapBytes = (double) (threads.getCurrentThreadAllocatedBytes() - heapBefore);
            return new Run(iops, heapBytes / count);
        }
    }

    private static long readFor(ReadStream stream, long nanos) throws IOException {
        long count = 0;
        for (long startNanos = System.nanoTime(); System.nanoTime() - startNanos < nanos; count++) {
            stream.next();
        }
        return count;
    }
}
