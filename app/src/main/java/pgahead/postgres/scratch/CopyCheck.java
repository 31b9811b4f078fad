package pgahead.postgres.scratch;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import pgahead.host.SystemFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.settings.Versions;
import pgahead.util.BadInputException;
import pgahead.util.ShellWord;

/**
 * Refuses a directory that could be, or could lead into, a server that is in use. It only reads. A remedy must do no harm even if the
 * directory is the original after all, or shares its files, so none says to start a server, and the order of the checks matters.
 */
final class CopyCheck {
    private static final String LOCK_FILE = "postmaster.pid";

    private CopyCheck() {}

    static DataDirectory require(Path given) throws IOException {
        DataDirectory data = DataDirectory.at(given);
        if (!data.isAt(given)) {
            throw new BadInputException(given + " holds only a configuration, for the server in " + data.path()
                    + "; name the copy's own data directory");
        }
        Versions.requireKnown(data.version(), given.toString());
        if (ServerProcesses.of(data.path(), 0, SystemFiles.REAL).isPresent() || data.isRunning()) {
            throw new BadInputException("a server is running in " + given
                    + ". prove -D restarts what it is given, so give it a stopped copy; for a running server, use -d");
        }
        data = withConfigurationAtHand(data);
        CopyFiles.requireOwn(data);
        requireNoLockFile(data.path());
        requireNoArchivingServer(data);
        CopyRecovery.requireInside(data);
        return data;
    }

    /** The original's last start may have named a file that is not on this host. */
    private static DataDirectory withConfigurationAtHand(DataDirectory data) {
        Path own = data.path().resolve("postgresql.conf");
        Path file = data.configFile()
                .filter(named -> named.isAbsolute() && Files.exists(named))
                .orElse(own);
        if (Files.notExists(file)) {
            throw new BadInputException(
                    data.path()
                            + " has no postgresql.conf. Copy the original's into it, with the files that it includes; on Debian they are under /etc/postgresql");
        }
        return new DataDirectory(data.path(), data.version(), Optional.of(file));
    }

    /** A server in a container or on another host cannot be seen from here, and this file is all that keeps a second one out. */
    private static void requireNoLockFile(Path copy) throws IOException {
        Path lock = copy.resolve(LOCK_FILE);
        if (Files.notExists(lock)) {
            return;
        }
        Optional<Path> original = originalOf(lock);
        throw new BadInputException(
                original.isPresent()
                        ? copy + " was copied from " + original.get()
                                + " while that was running, and has a duplicate of its postmaster.pid. Remove the duplicate: rm "
                                + ShellWord.of(lock)
                        : copy + " has a postmaster.pid, so a server in a container or on another host may be using it."
                                + " Leave it as it is, and make a copy without that file: "
                                + CopyFiles.copyCommand(copy)
                                + " && rm NEW/postmaster.pid");
    }

    /** The directory that the file names, if that holds another file with the same process and time of start. */
    private static Optional<Path> originalOf(Path lock) throws IOException {
        List<String> start = startIn(lock);
        if (start.size() < 3 || !start.get(1).matches("/\\p{Print}*")) {
            return Optional.empty();
        }
        Path named = Path.of(start.get(1));
        Path other = named.resolve(LOCK_FILE);
        return Files.isReadable(other) && !Files.isSameFile(lock, other) && start.equals(startIn(other))
                ? Optional.of(named)
                : Optional.empty();
    }

    private static List<String> startIn(Path lock) throws IOException {
        return Files.readAllLines(lock, StandardCharsets.ISO_8859_1).stream()
                .limit(3)
                .toList();
    }

    /** A stopped original looks like a copy that has been started once. It would survive a proof, but its archive would not. */
    private static void requireNoArchivingServer(DataDirectory data) {
        List<Path> locations = data.recordedLocations();
        boolean isCopy = Files.exists(data.path().resolve("backup_label"))
                || locations.stream().anyMatch(other -> !data.isAt(other) && Files.exists(other.resolve("PG_VERSION")));
        if (!isCopy
                && locations.stream().anyMatch(data::isAt)
                && !data.configured(List.of("archive_mode"))
                        .getOrDefault("archive_mode", "off")
                        .matches("(?i)off|false|no|0")) {
            throw new BadInputException(data.path()
                    + " may be the original: it is the home of a server that archives its WAL, and a proof"
                    + " would leave a gap in that archive. Give -D a copy of it: "
                    + CopyFiles.copyCommand(data.path()));
        }
    }
}
