package pgahead.benchmarks;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.linux.LinuxFile;
import pgahead.linux.Residency;
import pgahead.util.Io;
import pgahead.util.Units;

/** Takes a scratch cluster's files out of the page cache: all at once, or steadily, as other work on a host would. */
final class Evictor implements AutoCloseable {
    /** A file, and when each of its cached blocks was first seen. */
    private static final class Watched {
        private final Path path;
        private BitSet cached = new BitSet();
        private int[] arrivalTicks = {};

        Watched(Path path) {
            this.path = path;
        }

        void look(int tick) throws IOException {
            int blocks = (int) (Files.size(path) / Units.BLOCK_BYTES);
            BitSet now = new BitSet();
            try (LinuxFile file = LinuxFile.openForReading(path, false);
                    Residency residency = file.residency((long) blocks * Units.BLOCK_BYTES)) {
                residency.markCached(Units.BLOCK_BYTES, 0, blocks, now);
            }
            arrivalTicks = blocks > arrivalTicks.length ? Arrays.copyOf(arrivalTicks, blocks) : arrivalTicks;
            BitSet arrived = (BitSet) now.clone();
            arrived.andNot(cached);
            arrived.stream().forEach(block -> arrivalTicks[block] = tick);
            cached = now;
        }

        /** A dirty block starts to be written, and goes at a later tick. */
        void evict(BitSet blocks) throws IOException {
            try (LinuxFile file = LinuxFile.openForReading(path, false)) {
                for (int first = blocks.nextSetBit(0);
                        first >= 0;
                        first = blocks.nextSetBit(blocks.nextClearBit(first))) {
                    file.evict(
                            (long) first * Units.BLOCK_BYTES,
                            (long) (blocks.nextClearBit(first) - first) * Units.BLOCK_BYTES);
                }
            }
        }
    }

    private static final Duration TICK = Duration.ofMillis(50);
    private static final int EVICTION_TRIES = 20;

    private final Thread thread;
    private volatile boolean closed;

    /** Keeps the tables and indexes within so much page cache, by dropping the blocks that have been there longest. */
    static Evictor within(Path dataDirectory, long cacheBytes) throws IOException {
        List<Watched> files = largeFilesUnder(dataDirectory.resolve("base")).stream()
                .map(Watched::new)
                .toList();
        return new Evictor(TICK, tick -> {
            for (Watched file : files) {
                file.look(tick);
            }
            evictOldest(files, tick, cacheBytes / Units.BLOCK_BYTES);
        });
    }

    /** Drops all that can be dropped, again and again. */
    static Evictor every(Duration interval, Path directory) throws IOException {
        List<Path> files = filesUnder(directory);
        return new Evictor(interval, tick -> {
            for (Path file : tick == 1 ? List.<Path>of() : files) {
                try (LinuxFile open = LinuxFile.openForReading(file, false)) {
                    open.evict(0, 0);
                }
            }
        });
    }

    static void cacheAll(Path directory) throws IOException {
        for (Path file : filesUnder(directory)) {
            Files.copy(file, OutputStream.nullOutputStream());
        }
    }

    /** The files must be cold. The kernel caches in pieces of many blocks where it reads ahead, so each block is read by itself. */
    static void cacheRandomHalf(Path directory) throws IOException {
        SplittableRandom random = new SplittableRandom(1);
        for (Path path : largeFilesUnder(directory)) {
            try (LinuxFile file = LinuxFile.openForReading(path, false)) {
                for (long offset = 0; offset < Files.size(path); offset += Units.BLOCK_BYTES) {
                    if (random.nextBoolean()) {
                        file.adviseWillNeed(offset, Units.BLOCK_BYTES);
                    }
                }
            }
        }
    }

    private Evictor(Duration interval, Io.Consumer<Integer> onTick) {
        thread = Thread.ofPlatform().start(() -> {
            try {
                for (int tick = 1; !closed; tick++) {
                    onTick.accept(tick);
                    LockSupport.parkNanos(interval.toNanos());
                }
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        });
    }

    private static List<Path> largeFilesUnder(Path directory) throws IOException {
        return filesUnder(directory).stream()
                .filter(path -> path.toFile().length() > Units.MB)
                .toList();
    }

    private static void evictOldest(List<Watched> files, int tick, long mostBlocks) throws IOException {
        int[] arrivals = new int[tick + 1];
        for (Watched file : files) {
            file.cached.stream().forEach(block -> arrivals[file.arrivalTicks[block]]++);
        }
        long excess = IntStream.of(arrivals).sum() - mostBlocks;
        int lastTick = 0;
        for (; excess > arrivals[lastTick]; lastTick++) {
            excess -= arrivals[lastTick];
        }
        for (Watched file : files) {
            BitSet victims = new BitSet();
            for (int block = file.cached.nextSetBit(0); block >= 0; block = file.cached.nextSetBit(block + 1)) {
                if (file.arrivalTicks[block] < lastTick || (file.arrivalTicks[block] == lastTick && excess-- > 0)) {
                    victims.set(block);
                }
            }
            file.evict(victims);
        }
    }

    /** Fails unless the files are then cold. */
    static void evictAll(Path directory) throws IOException {
        evictAll(directory, _ -> true);
    }

    static void evictAll(Path directory, Predicate<Path> chosen) throws IOException {
        for (Path path : filesUnder(directory).stream().filter(chosen).toList()) {
            try (LinuxFile file = LinuxFile.openForReading(path, false)) {
                file.sync();
                file.evict(0, 0);
                // Pages that the kernel is busy with stay, for a moment.
                for (int tries = 0;
                        Files.size(path) > Units.MB && file.residentShare(0, Files.size(path)) > 0.01;
                        tries++) {
                    if (tries == EVICTION_TRIES) {
                        throw new IOException(path + " would not leave the page cache");
                    }
                    LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
                    file.evict(0, 0);
                }
            }
        }
    }

    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
        try {
            thread.join();
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    private static List<Path> filesUnder(Path directory) throws IOException {
        try (Stream<Path> tree = Files.walk(directory)) {
            return tree.filter(Files::isRegularFile).toList();
        }
    }
}
