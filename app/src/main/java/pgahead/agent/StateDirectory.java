package pgahead.agent;

import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.util.BadInputException;
import pgahead.util.StateHome;

/** Where an agent keeps its history and its snapshot. One agent at a time holds it, until that process ends. For any thread. */
final class StateDirectory {
    private static final int MAX_NAME_CHARACTERS = 60;

    private final Path path;
    private @Nullable FileLock lock;

    StateDirectory(Path path) {
        this.path = path.toAbsolutePath().normalize();
    }

    /** {@code cluster} is its data directory or its address. */
    static Path usual(String cluster, Map<String, String> environment) {
        String name = cluster.replaceAll("[^A-Za-z0-9.]+", "-").replaceFirst("^[-.]+", "");
        return Optional.ofNullable(environment.get("STATE_DIRECTORY"))
                .filter(directories -> directories.startsWith("/"))
                .map(directories -> Path.of(directories.replaceFirst(":.*", "")))
                .orElse(StateHome.of(environment)
                        .resolve(name.substring(Math.max(0, name.length() - MAX_NAME_CHARACTERS)) + "-"
                                + Hashing.murmur3_32_fixed().hashUnencodedChars(cluster)));
    }

    Path path() {
        return path;
    }

    /** A backup would take it along, and pg_rewind or a new clone remove it. */
    void requireOutside(DataDirectory data) {
        for (Path above = path; above != null; above = above.getParent()) {
            if (data.isAt(above)) {
                throw new BadInputException(
                        path + " is inside the data directory, where pgahead writes nothing; give another --state-dir");
            }
        }
    }

    /** An {@link IOException} may pass, as a full disk does. */
    synchronized Path claim() throws IOException {
        Path file = path.resolve("agent.lock");
        if (lock != null && Files.exists(file)) {
            return path;
        }
        if (lock != null) {
            lock.channel().close();
            lock = null;
        }
        Path existing = path;
        while (!Files.exists(existing)) {
            existing = Objects.requireNonNull(existing.getParent());
        }
        if (!Files.isDirectory(existing)
                || !Files.isWritable(existing)
                || (Files.exists(file) && !Files.isWritable(file))) {
            throw new BadInputException("cannot keep the history and the snapshot in " + path + ", since "
                    + (Files.isDirectory(existing) ? "this user may not write in " + existing : existing + " is a file")
                    + "; give another --state-dir");
        }
        Files.createDirectories(
                path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwxr-x---")));
        FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        lock = channel.tryLock();
        if (lock == null) {
            channel.close();
            throw new BadInputException("another agent is using " + path
                    + "; a cluster needs only one, and each cluster its own --state-dir");
        }
        return path;
    }
}
