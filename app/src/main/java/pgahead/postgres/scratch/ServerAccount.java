package pgahead.postgres.scratch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import pgahead.linux.ConfinedProcess;
import pgahead.linux.Confinement;
import pgahead.linux.Linux;

/**
 * Who runs a scratch server: the caller, unless that is root, whom PostgreSQL refuses.
 *
 * @param limits options for prlimit; they come first, since only root may raise one
 */
public record ServerAccount(int userId, int groupId, List<String> limits) {
    /** Rather than {@code postgres}, so that a scratch server has no right to a real server's files or processes. */
    public static final ServerAccount NOBODY = new ServerAccount(65_534, 65_534, List.of());

    /** An inherited descriptor leads into a directory whose parents are closed, with no permission changed. */
    static final String OPEN_DOOR = "/proc/self/fd/9";

    public ProcessBuilder command(List<String> arguments, Path workingDirectory) {
        List<String> command = new ArrayList<>();
        if (!limits.isEmpty()) {
            command.add("prlimit");
            command.addAll(limits);
            command.add("--");
        }
        if (isRoot()) {
            command.addAll(List.of("setpriv", "--reuid=" + userId, "--regid=" + groupId, "--clear-groups", "--"));
        }
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command).directory(workingDirectory.toFile());
        // PGDATA, PGPORT and the like describe the user's real server.
        builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
        builder.environment().put("LC_ALL", "C");
        return builder;
    }

    /** As {@link #command}, in the root directory. */
    ConfinedProcess startConfined(List<String> arguments, Path log, Confinement confinement) throws IOException {
        ProcessBuilder builder = command(arguments, Path.of("/"));
        builder.command().addAll(0, List.of("sh", "-c", "cd / && exec \"$@\"", "sh"));
        return ConfinedProcess.start(builder.command(), builder.environment(), log, confinement);
    }

    /** Whether it is let through every directory on the way. */
    boolean mayEnter(Path directory) throws IOException {
        return !isRoot() || Programs.succeeds(command(List.of("test", "-x", directory.toString()), Path.of("/")));
    }

    /** As {@link #command}, with the directory open as {@link #OPEN_DOOR}. */
    ProcessBuilder commandWithDoorTo(Path directory, List<String> arguments) {
        ProcessBuilder builder = command(arguments, Path.of("/"));
        builder.command().addAll(0, List.of("sh", "-c", "exec 9<\"$0\" && exec \"$@\"", directory.toString()));
        return builder;
    }

    void giveTo(Path path) throws IOException {
        if (isRoot()) {
            Files.setAttribute(path, "unix:uid", userId, LinkOption.NOFOLLOW_LINKS);
            Files.setAttribute(path, "unix:gid", groupId, LinkOption.NOFOLLOW_LINKS);
        }
    }

    private static boolean isRoot() {
        return Linux.userId() == 0;
    }
}
