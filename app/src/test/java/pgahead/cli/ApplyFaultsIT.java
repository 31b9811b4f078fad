package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.NetworkServer;
import pgahead.postgres.scratch.Servers;

/** Wherever its connection breaks, {@code apply} says only what is so, and an undo brings back what was there. */
class ApplyFaultsIT {
    private static final Path SAVED = Path.of("src/test/resources/pgahead/result/tune-format-1.json");
    private static final String WRITTEN =
            "SELECT string_agg(name || '=' || setting, ',' ORDER BY name) FROM pg_file_settings WHERE sourcefile LIKE '%auto.conf'";
    private static final String BEFORE = "effective_io_concurrency=2,random_page_cost=2.5";

    @TempDir
    Path directory;

    @Test
    void atEveryStep() throws Exception {
        try (NetworkServer server = new NetworkServer(Servers.installation(18), directory)) {
            server.restart("fsync = off\n", "");
            server.sql(
                    "SET scram_iterations = 1",
                    "CREATE ROLE admin LOGIN SUPERUSER PASSWORD 'a'",
                    "ALTER SYSTEM SET random_page_cost = 2.5",
                    "ALTER SYSTEM SET effective_io_concurrency = 2",
                    "SELECT pg_reload_conf()");
            List<String> steps;
            try (FaultyLink link = new FaultyLink(server.port, Integer.MAX_VALUE, FaultyLink.Fault.LOST, false)) {
                assertThat(apply(link.port(), SAVED).status()).isZero();
                steps = List.copyOf(link.messages());
            }
            String after = server.sql(WRITTEN);
            assertThat(after).isNotEqualTo(BEFORE);
            undo(server);

            Random random = new Random(14);
            int firstWrite = IntStream.range(0, steps.size())
                    .filter(step -> steps.get(step).contains("ALTER SYSTEM SET"))
                    .findFirst()
                    .orElseThrow();
            for (int step = 0; step < steps.size(); step++) {
                // Each write gets every fault, and each other step one that is drawn.
                int kinds = 2 * FaultyLink.Fault.values().length;
                for (int kind : steps.get(step).contains("ALTER SYSTEM SET")
                        ? IntStream.range(0, kinds).toArray()
                        : new int[] {random.nextInt(kinds)}) {
                    FaultyLink.Fault fault = List.of(FaultyLink.Fault.values()).get(kind / 2);
                    Launcher.Ended ended;
                    try (FaultyLink link = new FaultyLink(server.port, step, fault, kind % 2 == 1)) {
                        ended = apply(link.port(), SAVED);
                    }
                    awaitOthersGone(server);
                    String what = fault + " at step " + step + ": " + ended.err();
                    assertThat(ended.err()).as(what).doesNotContain("unexpected");
                    if (!ended.err().contains("run pgahead apply --undo")) {
                        assertThat(server.sql(WRITTEN)).as(what).isEqualTo(ended.status() == 0 ? after : BEFORE);
                    }
                    if (step >= firstWrite) {
                        undo(server);
                    }
                    assertThat(server.sql(WRITTEN)).as(what).isEqualTo(BEFORE);
                }
            }
        }
    }

    @Test
    void oneRunAtATimeInAllDatabasesAndAnEmptyRecordBlocksNothing() throws Exception {
        try (NetworkServer server = new NetworkServer(Servers.installation(18), directory)) {
            server.sql("CREATE ROLE admin LOGIN SUPERUSER PASSWORD 'a'");
            Launcher asking = new Launcher(
                    List.of(), "apply", SAVED, "-d", server.superuser() + " dbname=template1", "--undo-dir", directory);
            asking.awaitProgress("Apply this?");
            apply(server.port, SAVED).assertFailed(1, "another pgahead apply is at work");
            asking.process.getOutputStream().close();
            asking.await();
            awaitOthersGone(server);

            server.sql("CREATE ROLE rds_superuser");
            assertThat(apply(server.port, SAVED).out()).contains("managed service", "is in force");
            awaitOthersGone(server);
            Files.writeString(directory.resolve("99999999.undo.json"), "");
            Launcher.Ended undone = apply(server.port, "--undo");
            assertThat(undone.err()).contains("passing over", "99999999.undo.json");
            assertThat(server.sql(WRITTEN)).isEmpty();
        }
    }

    private void undo(NetworkServer server) throws IOException {
        awaitOthersGone(server);
        apply(server.port, "--undo");
        awaitOthersGone(server);
    }

    private static void awaitOthersGone(NetworkServer server) throws IOException {
        try (Session session = server.connect()) {
            while (!session.value("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
                    .equals("1")) {
                LockSupport.parkNanos(2_000_000);
            }
        }
    }

    private Launcher.Ended apply(int port, Object what) {
        return Launcher.call(
                "apply",
                what,
                "--yes",
                "--undo-dir",
                directory,
                "-d",
                "host=127.0.0.1 sslmode=disable user=admin password=a dbname=postgres port=" + port);
    }
}
