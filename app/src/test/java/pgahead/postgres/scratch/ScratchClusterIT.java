package pgahead.postgres.scratch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgahead.postgres.datadir.PostmasterPid;

class ScratchClusterIT {
    /** Starts a cluster, says where, and waits to be ended. */
    static final class Owner {
        public static void main(String[] arguments) throws Exception {
            ScratchCluster cluster = ScratchCluster.create(Servers.newest(), Path.of(arguments[0]));
            cluster.start("");
            System.out.println(cluster.dataDirectory());
            Thread.sleep(120_000);
        }
    }

    /** Of its own, since any other test's cluster in the same place would remove these orphans. */
    private Path parent;

    @BeforeEach
    void makeParent() throws IOException {
        parent = Files.setPosixFilePermissions(
                Files.createTempDirectory(Servers.PARENT, "clusters"), PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    /** Fails if anything is left in it. */
    @AfterEach
    void removeParent() throws IOException {
        Files.delete(parent);
    }

    @Test
    void isPrivateAndLeavesNothing() throws IOException {
        Path data;
        Path socket;
        try (ScratchCluster cluster = ScratchCluster.create(Servers.newest(), parent)) {
            cluster.start("listen_addresses = '*'\nwork_mem = 7MB");
            data = cluster.dataDirectory();
            socket = cluster.socketDirectory();
            assertThat(Servers.sql(cluster, "show work_mem", "show listen_addresses"))
                    .isEqualTo("7MB");
            assertThat(Files.getPosixFilePermissions(socket))
                    .allMatch(right -> right.name().startsWith("OWNER"));
            assertThat(Files.getAttribute(data, "unix:uid")).isNotEqualTo(0);
        }
        assertThat(data.getParent()).doesNotExist();
        assertThat(socket.getParent()).doesNotExist();
    }

    @Test
    void saysWhyAServerDidNotStartAndCanStartAgain() throws IOException {
        try (ScratchCluster cluster = ScratchCluster.create(Servers.newest(), parent)) {
            assertThatIOException()
                    .isThrownBy(() -> cluster.start("effective_io_concurrency = 5000"))
                    .withMessageContaining("5000");
            cluster.start("");
            assertThat(Servers.sql(cluster, "select 1")).isEqualTo("1");
        }
    }

    @Test
    void isRemovedOnSigterm() throws Exception {
        Process owner = startOwner();
        Path data = dataOf(owner);
        Path server = serverOf(data);
        owner.toHandle().destroy();
        owner.waitFor();
        assertThat(data.getParent()).doesNotExist();
        assertThat(Files.exists(server)).isFalse();
    }

    @Test
    void isRemovedAfterKillByTheNextRunWhichSparesLiveAndUnmarkedDirectories() throws Exception {
        Process owner = startOwner();
        Path data = dataOf(owner);
        Path server = serverOf(data);
        Path neverMarked = Files.createTempDirectory(parent, "pgahead-scratch-");
        Path unmarked = Files.createTempFile(Files.createTempDirectory(parent, "pgahead-scratch-"), "", "");
        try {
            ScratchCluster.create(Servers.newest(), parent).close();
            assertThat(server).exists();
            owner.destroyForcibly().waitFor();
            assertThat(server).exists();
            ScratchCluster.create(Servers.newest(), parent).close();
            assertThat(data.getParent()).doesNotExist();
            assertThat(Files.exists(server)).isFalse();
            assertThat(neverMarked).doesNotExist();
            assertThat(unmarked).exists();
        } finally {
            owner.destroy();
            Files.delete(unmarked);
            Files.delete(unmarked.getParent());
        }
    }

    private Process startOwner() throws IOException {
        Servers.newest();
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Owner.class.getName(),
                        parent.toString())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    private static Path dataOf(Process owner) throws IOException {
        return Path.of(owner.inputReader(StandardCharsets.UTF_8).readLine());
    }

    /** A path that exists for as long as the server runs. */
    private static Path serverOf(Path data) {
        return Path.of(
                "/proc", String.valueOf(PostmasterPid.in(data).orElseThrow().pid()), "cwd");
    }
}
