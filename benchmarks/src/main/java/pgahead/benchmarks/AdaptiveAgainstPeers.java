package pgahead.benchmarks;

import static pgahead.util.Units.BLOCK_BYTES;
import static pgahead.util.Units.format;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.store.ReadAdvice;
import pgahead.experiment.sweep.Workload;
import pgahead.measure.BlockPattern;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "peers", description = "The adaptive policy against other ways to read from Java: cold, a random 5%%.")
final class AdaptiveAgainstPeers implements Callable<Integer> {
    private static final List<Integer> WINDOWS = List.of(16, 64, 256);
    private static final int ROUNDS = 3;

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Override
    public Integer call() throws Exception {
        try (Bench bench = new Bench(directory, Units.GB, false)) {
            bench.warmUp(List.of(Bench.ADAPTIVE, Bench.ADAPTIVE));
            Workload workload = Workload.of(BlockPattern.RANDOM, 0.05, (int) bench.file.blocks(), 0, 0);
            int[] blocks = workload.toArray();
            Path path = bench.file.path();
            Map<String, Bench.Contestant> contestants = new LinkedHashMap<>();
            contestants.put("adaptive", bench.contestant(workload, Bench.ADAPTIVE));
            for (int window : WINDOWS) {
                contestants.put(
                        "AsynchronousFileChannel, " + window,
                        bench.contestant(workload, () -> asynchronous(path, blocks, window)));
                contestants.put(
                        "MMapDirectory, " + window, bench.contestant(workload, () -> lucene(path, blocks, window)));
            }
            contestants.put("FileChannel", bench.contestant(workload, () -> channel(path, blocks)));
            List<Double> millis = Bench.race(ROUNDS, List.copyOf(contestants.values()));
            List<String> names = List.copyOf(contestants.keySet());
            for (int index = 0; index < names.size(); index++) {
                System.out.println(format(
                        "%-29s %6.0f ms, %5.2f times adaptive's",
                        names.get(index), millis.get(index), millis.get(index) / millis.getFirst()));
            }
        }
        return 0;
    }

    private static double channel(Path path, int[] blocks) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocateDirect(BLOCK_BYTES);
        try (FileChannel channel = FileChannel.open(path)) {
            long startNanos = System.nanoTime();
            for (int block : blocks) {
                channel.read(buffer.clear(), (long) block * BLOCK_BYTES);
            }
            return (System.nanoTime() - startNanos) / 1e6;
        }
    }

    private static double asynchronous(Path path, int[] blocks, int window) throws Exception {
        List<ByteBuffer> buffers = new ArrayList<>();
        while (buffers.size() < window) {
            buffers.add(ByteBuffer.allocateDirect(BLOCK_BYTES));
        }
        try (ExecutorService threads = Executors.newFixedThreadPool(window);
                AsynchronousFileChannel channel =
                        AsynchronousFileChannel.open(path, Set.of(StandardOpenOption.READ), threads)) {
            Queue<Future<Integer>> reads = new ArrayDeque<>();
            long startNanos = System.nanoTime();
            for (int index = 0; index < blocks.length; index++) {
                if (reads.size() == window) {
                    reads.remove().get();
                }
                reads.add(channel.read(buffers.get(index % window).clear(), (long) blocks[index] * BLOCK_BYTES));
            }
            for (Future<Integer> read : reads) {
                read.get();
            }
            return (System.nanoTime() - startNanos) / 1e6;
        }
    }

    private static double lucene(Path path, int[] blocks, int window) throws IOException {
        byte[] copy = new byte[BLOCK_BYTES];
        try (MMapDirectory index = new MMapDirectory(path.getParent())) {
            // Its best setting here: otherwise each page fault reads around the page.
            index.setReadAdvice((_, _) -> Optional.of(ReadAdvice.RANDOM));
            try (IndexInput input = index.openInput(path.getFileName().toString(), IOContext.DEFAULT)) {
                long startNanos = System.nanoTime();
                for (int next = 0, ahead = 0; next < blocks.length; next++) {
                    for (; ahead < Math.min(blocks.length, next + window); ahead++) {
                        input.prefetch((long) blocks[ahead] * BLOCK_BYTES, BLOCK_BYTES);
                    }
                    input.seek((long) blocks[next] * BLOCK_BYTES);
                    input.readBytes(copy, 0, BLOCK_BYTES);
                }
                return (System.nanoTime() - startNanos) / 1e6;
            }
        }
    }
}
