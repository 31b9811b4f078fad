package pgahead.postgres.scratch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/** For tests that copy a server, and then see that it is unharmed. */
public final class Originals {
    private Originals() {}

    /** Runs a script as the server's user, with its programs on the path, its data in PGDATA and its address in CONN. */
    public static String shell(ScratchCluster server, Path directory, String script) throws IOException {
        ProcessBuilder builder = ServerAccount.NOBODY.command(List.of("bash", "-ec", script), directory);
        Map<String, String> environment = builder.environment();
        environment.put("PATH", Servers.installation(server.majorVersion()).bin() + ":" + System.getenv("PATH"));
        environment.put("PGDATA", server.dataDirectory().toString());
        environment.put("CONN", server.connectionString());
        return Programs.run(builder, Duration.ofMinutes(2));
    }

    /** A directory that the server's user owns, and that goes with the server. */
    public static Path directoryBeside(ScratchCluster server, String name) throws IOException {
        Path directory = Files.createDirectory(server.dataDirectory().resolveSibling(name));
        ServerAccount.NOBODY.giveTo(directory);
        return directory;
    }

    /** Of every file, link and directory in them: the mode, the time of its last write, and a checksum of a file's content. */
    public static Map<Path, String> fingerprint(Path... directories) throws IOException {
        Map<Path, String> prints = new TreeMap<>();
        for (Path directory : directories) {
            try (Stream<Path> tree = Files.walk(directory)) {
                for (Path path : tree.toList()) {
                    CRC32C sum = new CRC32C();
                    if (Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)) {
                        sum.update(Files.readAllBytes(path));
                    }
                    prints.put(
                            path,
                            Files.readAttributes(path, "unix:mode,lastModifiedTime", LinkOption.NOFOLLOW_LINKS) + " "
                                    + sum.getValue());
                }
            }
        }
        return prints;
    }
}
