package pgahead.postgres.datadir;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import pgahead.host.SystemFiles;

/**
 * {@code postmaster.pid}, which a crash leaves behind.
 *
 * @param pid in the server's own namespace; like the other numbers, 0 until the server has written it
 * @param status {@code starting}, {@code standby}, {@code ready}, {@code stopping}, or empty
 */
public record PostmasterPid(long pid, long startEpochSeconds, long port, String socketDirectory, String status) {
    /** Empty if there is none, or this user may not read it. */
    public static Optional<PostmasterPid> in(Path dataDirectory) {
        try {
            List<String> lines =
                    Files.readAllLines(dataDirectory.resolve("postmaster.pid"), StandardCharsets.ISO_8859_1);
            return Optional.of(new PostmasterPid(
                    number(lines, 0), number(lines, 2), number(lines, 3), line(lines, 4), line(lines, 7)));
        } catch (IOException absent) {
            return Optional.empty();
        }
    }

    public boolean takesQueries() {
        return status.equals("ready") || status.equals("standby");
    }

    /** Whether a server that reports this start is the one that wrote the file. Huge pages can take minutes to set up. */
    public boolean startedAt(long reportedEpochSeconds) {
        return reportedEpochSeconds >= startEpochSeconds - 1 && reportedEpochSeconds <= startEpochSeconds + 300;
    }

    /** The process id in an old file may since have gone to another program. */
    public boolean isHeldIn(Path dataDirectory) {
        return new ServerProcess(pid, SystemFiles.REAL).worksIn(dataDirectory).orElse(false);
    }

    private static String line(List<String> lines, int index) {
        return index < lines.size() ? lines.get(index).strip() : "";
    }

    private static long number(List<String> lines, int index) {
        return Math.max(0, SystemFiles.number(line(lines, index)).orElse(0));
    }
}
