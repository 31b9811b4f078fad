package pgahead.postgres.scratch;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import pgahead.linux.Linux;

/** A directory that is marked as pgahead's and locked while in use, so that a later run can tell an orphan. */
final class ScratchDirectory implements AutoCloseable {
    private static final String PREFIX = "pgahead-scratch-";
    private static final String MARKER = "pgahead.lock";
    /** Closing any descriptor of a file drops the process's lock on it, so our own markers must not be probed. */
    private static final Set<Path> IN_USE = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final FileChannel marker;
    private final Consumer<Path> beforeRemoval;

    private ScratchDirectory(Path path, FileChannel marker, Consumer<Path> beforeRemoval) {
        this.path = path;
        this.marker = marker;
        this.beforeRemoval = beforeRemoval;
    }

    /** First removes the orphans in {@code parent}, handing each to {@code beforeRemoval}. */
    static synchronized ScratchDirectory create(Path parent, Consumer<Path> beforeRemoval) throws IOException {
        Path realParent = parent.toRealPath();
        removeOrphans(realParent, beforeRemoval);
        // Until its marker is locked, another run may take the directory for an orphan and remove it.
        while (true) {
            Path path = Files.createTempDirectory(realParent, PREFIX);
            FileChannel marker;
            try {
                Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx--x--x"));
                marker =
                        FileChannel.open(path.resolve(MARKER), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
            } catch (NoSuchFileException removed) {
                continue;
            }
            marker.lock();
            if (Files.exists(path.resolve(MARKER))) {
                IN_USE.add(path);
                return new ScratchDirectory(path, marker, beforeRemoval);
            }
            marker.close();
        }
    }

    Path path() {
        return path;
    }

    /** A subdirectory that only the server's account can enter. */
    Path createPrivate(String name, ServerAccount account) throws IOException {
        Path directory = Files.createDirectory(
                path.resolve(name), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        account.giveTo(directory);
        return directory;
    }

    @Override
    public void close() throws IOException {
        try (marker) {
            remove(path);
        } finally {
            IN_USE.remove(path);
        }
        // A killed run's initdb may still have been writing in its directory when this one was made.
        removeOrphans(Objects.requireNonNull(path.getParent()), beforeRemoval);
    }

    private static synchronized void removeOrphans(Path parent, Consumer<Path> beforeRemoval) throws IOException {
        List<Path> candidates;
        try (Stream<Path> entries = Files.list(parent)) {
            candidates = entries.filter(entry -> entry.getFileName().toString().startsWith(PREFIX))
                    .filter(entry -> !IN_USE.contains(entry) && Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS))
                    .toList();
        }
        for (Path candidate : candidates) {
            try {
                if (Files.getAttribute(candidate, "unix:uid", LinkOption.NOFOLLOW_LINKS)
                        .equals(Linux.userId())) {
                    removeIfOrphan(candidate, beforeRemoval);
                }
            } catch (IOException notOurs) {
                // Unmarked and not empty, or just removed by another run.
            }
        }
    }

    private static void removeIfOrphan(Path candidate, Consumer<Path> beforeRemoval) throws IOException {
        try (FileChannel marker =
                FileChannel.open(candidate.resolve(MARKER), StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS)) {
            if (marker.tryLock() != null) {
                beforeRemoval.accept(candidate);
                remove(candidate);
            }
        } catch (NoSuchFileException unmarked) {
            // A run that is killed before it has marked its directory leaves it empty, and only then does this succeed.
            Files.delete(candidate);
        }
    }

    /** The marker goes last, so that a removal that is cut short is finished by the next run. */
    private static void remove(Path directory) throws IOException {
        Path marker = directory.resolve(MARKER);
        try (Stream<Path> tree = Files.walk(directory)) {
            for (Path entry : tree.sorted(Comparator.reverseOrder()).toList()) {
                if (!entry.equals(marker) && !entry.equals(directory)) {
                    Files.deleteIfExists(entry);
                }
            }
        } catch (UncheckedIOException changedMeanwhile) {
            throw changedMeanwhile.getCause();
        }
        Files.delete(marker);
        Files.deleteIfExists(directory);
    }
}
