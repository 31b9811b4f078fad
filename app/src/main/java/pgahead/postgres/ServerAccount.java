package pgahead.postgres;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import pgahead.common.BadInputException;
import pgahead.linux.Linux;

/**
 * Who runs a scratch server: the caller, unless that is root, whom PostgreSQL refuses. Root uses {@code nobody} rather
 * than {@code postgres}, so that a scratch server has no right to a real server's files or processes.
 */
final class ServerAccount {
    private static final int NOBODY = 65_534;

    private ServerAccount() {}

    static ProcessBuilder command(List<String> arguments, Path workingDirectory) {
        List<String> command = new ArrayList<>();
        if (isRoot()) {
            command.addAll(List.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups", "--"));
        }
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command).directory(workingDirectory.toFile());
        // PGDATA, PGPORT and the like describe the user's real server.
        builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
        builder.environment().put("LC_ALL", "C");
        return builder;
    }

    /** The server finds its files by their full path, so it has to be let through every directory above them. */
    static void requireWayTo(Path directory) throws IOException {
        if (isRoot() && !Programs.succeeds(command(List.of("test", "-x", directory.toString()), Path.of("/")))) {
            throw new BadInputException(
                    "PostgreSQL refuses to run as root, and the user nobody may not enter " + directory
                            + "; name a directory on the same disk that all may enter, or run this as that directory's owner");
        }
    }

    static void giveTo(Path path) throws IOException {
        if (isRoot()) {
            Files.setAttribute(path, "unix:uid", NOBODY, LinkOption.NOFOLLOW_LINKS);
            Files.setAttribute(path, "unix:gid", NOBODY, LinkOption.NOFOLLOW_LINKS);
        }
    }

    private static boolean isRoot() {
        return Linux.userId() == 0;
    }
}
