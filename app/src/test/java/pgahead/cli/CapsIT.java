package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.host.SystemFiles;
import pgahead.linux.Linux;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.testkit.Needs;
import pgahead.testkit.PageCache;
import pgahead.util.Units;
import tools.jackson.databind.JsonNode;

/** A cap holds in every second, by the counters of a device that nothing else uses. */
@Isolated("two threads give the same advice at once only when both have a core")
class CapsIT {
    private static final double TOLERANCE = 1.2;

    private record Count(long beforeNanos, long requests, long bytes, long afterNanos) {}

    private static Path home;
    private static Path mount;
    private static LoopDisk disk;
    private static ScratchCluster server;
    private static Path table;

    @BeforeAll
    static void mountDisk() throws Exception {
        Needs.that(Linux.userId() == 0, "root, to mount a disk");
        home = Files.createTempDirectory(Servers.PARENT, "pgahead-caps");
        mount = Files.createDirectory(home.resolve("disk"));
        Launcher.output("chmod", "a+rx", home.toString());
        disk = new LoopDisk(home.resolve("image"), "3G", mount);
        server = ScratchCluster.create(Servers.installation(18), mount);
        server.start("fsync = off\nautovacuum = off\n");
        Servers.sql(
                server,
                "CREATE TABLE t WITH (fillfactor = 10) AS SELECT n, repeat('x', 500) AS padding FROM generate_series(1, 20000) AS n",
                "VACUUM (FREEZE, ANALYZE) t",
                "CREATE TABLE small WITH (fillfactor = 10) AS TABLE t LIMIT 5000");
        Servers.sql(
                server, "CREATE EXTENSION pg_prewarm", "CREATE EXTENSION pg_buffercache", "SELECT pg_prewarm('small')");
        Launcher.call("warm", "save", home.resolve("snapshot"), "-d", server.connectionString());
        table = server.dataDirectory().resolve(Servers.sql(server, "SELECT pg_relation_filepath('t')"));
    }

    @AfterAll
    static void unmount() throws Exception {
        if (server != null) {
            server.close();
        }
        if (disk != null) {
            disk.close();
            Launcher.output("rm", "-rf", "--one-file-system", home.toString());
        }
    }

    /** A request of 128 kB is the most that one IOPS stands for. */
    @ParameterizedTest
    @CsvSource({
        "warm load --relation small -D DATA -d CONN --max-iops 100, 100, 12.5",
        "warm load --relation small -D DATA -d CONN --max-throughput 10MB, 1000000, 10",
        "warm load SNAPSHOT -d CONN --max-iops 100 --memory 6MB, 100, 12.5",
        "tune DIR --time 3s --size 32MB --max-iops 200, 200, 25",
        "tune -d CONN --read-only --time 3s --max-iops 200, 200, 25",
        "tune -d CONN --read-only --time 3s --max-throughput 10MB, 1000000, 10",
        "tune -d CONN --sql-only --time 3s --max-iops 20, 20, 2.5",
    })
    void holdsInEverySecond(String command, double maxIops, double maxMb) throws Exception {
        server.start("fsync = off\nautovacuum = off\n");
        Launcher.output("sync", "-f", mount.toString());
        PageCache.evict(table);
        PageCache.evict(server.dataDirectory().resolve(Servers.sql(server, "SELECT pg_relation_filepath('small')")));
        Map<String, Object> places = Map.of(
                "DIR",
                mount,
                "DATA",
                server.dataDirectory(),
                "CONN",
                server.connectionString(),
                "SNAPSHOT",
                home.resolve("snapshot"));

        Launcher running = new Launcher(
                List.of(),
                Stream.of(command.split(" ", -1))
                        .map(word -> places.getOrDefault(word, word))
                        .toArray());
        assertHeld(running, maxIops, maxMb, () -> false);
    }

    /** The budget's decisions are tested on a simulated disk. This shows that the kernel's counters tell it what they should. */
    @Test
    void readsAreLongUntilAnotherReaderComes() throws Exception {
        server.start("fsync = off\nautovacuum = off\n");
        Launcher.output("sync", "-f", mount.toString());
        assertThat(kbPerReadOfLoading()).isGreaterThan(100);

        Process reader = new ProcessBuilder(
                        "fio",
                        "--name=application",
                        "--readonly",
                        "--rw=randread",
                        "--direct=1",
                        "--rate_iops=500",
                        "--time_based",
                        "--runtime=300",
                        "--thread",
                        "--filename=" + table)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            for (long before = count().requests; count().requests < before + 10; ) {
                Thread.sleep(10);
            }
            assertThat(kbPerReadOfLoading()).isLessThan(40);
        } finally {
            reader.destroyForcibly().waitFor();
        }
    }

    private static double kbPerReadOfLoading() throws Exception {
        Path small = server.dataDirectory().resolve(Servers.sql(server, "SELECT pg_relation_filepath('small')"));
        PageCache.evict(small);
        JsonNode result = Launcher.run(
                        "warm",
                        "load",
                        "--relation",
                        "1663/5/" + small.getFileName(),
                        "-D",
                        server.dataDirectory(),
                        "--json")
                .json();
        assertThat(PageCache.residentShare(small)).isGreaterThan(0.99);
        return result.get("bytes_read").asDouble() / result.get("requests").asDouble() / Units.KB;
    }

    /** The follower has the WAL to read as well as the table. */
    @Test
    void holdsForReplay() throws Exception {
        server.start("fsync = off\nautovacuum = off\nfull_page_writes = off\n");
        Servers.sql(
                server,
                "CHECKPOINT",
                "UPDATE t SET padding = repeat('y', 500) WHERE n % 2 = 0",
                "SELECT pg_switch_wal()");
        server.kill();
        Launcher.output("sync", "-f", mount.toString());
        for (Path file : SystemFiles.list(server.dataDirectory().resolve("pg_wal"))) {
            if (Files.isRegularFile(file)) {
                PageCache.evict(file);
            }
        }
        PageCache.evict(table);
        long requestsBefore = count().requests;
        Launcher follower = new Launcher(
                List.of(), "wal", "follow", "-D", server.dataDirectory(), "--max-iops", 200, "--max-throughput", "5MB");
        assertHeld(follower, 200, 5, () -> count().requests - requestsBefore > 400);
    }

    private static void assertHeld(Launcher running, double maxIops, double maxMb, Callable<Boolean> isEnough)
            throws Exception {
        List<Count> counts = new ArrayList<>(List.of(count()));
        while (!running.process.waitFor(25, TimeUnit.MILLISECONDS)) {
            counts.add(count());
            if (isEnough.call()) {
                running.process.destroy();
            }
        }
        counts.add(count());

        String said = running.await().err();
        assertThat(counts.getLast().requests - counts.getFirst().requests)
                .as(said)
                .isGreaterThan(10);
        for (Count from : counts) {
            for (Count to : counts) {
                if (to.afterNanos - from.beforeNanos <= 1_000_000_000) {
                    assertThat((double) (to.requests - from.requests))
                            .as(said)
                            .isLessThanOrEqualTo(TOLERANCE * maxIops);
                    assertThat((double) (to.bytes - from.bytes) / Units.MB)
                            .as(said)
                            .isLessThanOrEqualTo(TOLERANCE * maxMb);
                }
            }
        }
    }

    private static Count count() throws IOException {
        long beforeNanos = System.nanoTime();
        long[] fields = Stream.of(Files.readString(disk.counters()).strip().split("\\s+", -1))
                .mapToLong(Long::parseLong)
                .toArray();
        return new Count(beforeNanos, fields[0] + fields[4], 512 * (fields[2] + fields[6]), System.nanoTime());
    }
}
