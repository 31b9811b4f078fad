package pgahead.benchmarks;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import pgahead.linux.LinuxFile;
import pgahead.util.Units;

/** Takes a scratch cluster's files out of the page cache: all at once, or steadily, as other work on a host would. */
final class Evictor implements AutoCloseable {
    private static final int EVICTION_TRIES = 20;

    private final Thread thread;
    private volatile boolean closed;

    /** Drops every clean page of the tables and indexes at each interval. */
    Evictor(Path dataDirectory, Duration interval) throws IOException {
        List<Path> large = filesUnder(dataDirectory.resolve("base")).stream()
                .filter(path -> path.toFile().length() > Units.MB)
                .toList();
        thread = Thread.ofPlatform().start(() -> {
            for (LockSupport.parkNanos(interval.toNanos()); !closed; LockSupport.parkNanos(interval.toNanos())) {
                for (Path path : large) {
                    try (LinuxFile file = LinuxFile.openForReading(path, false)) {
                        file.evict(0, 0);
                    } catch (IOException failure) {
                        throw new UncheckedIOException(failure);
                    }
                }
            }
        });
    }

    /** Fails unless the files are then cold. */
    static void evictAll(Path directory) throws IOException {
        for (Path path : filesUnder(directory)) {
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
    }

    private static List<Path> filesUnder(Path directory) throws IOException {
        try (Stream<Path> tree = Files.walk(directory)) {
            return tree.filter(Files::isRegularFile).toList();
        }
    }
}
