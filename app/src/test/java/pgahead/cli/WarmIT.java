package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.cli.Launcher.Ended;
import pgahead.linux.Linux;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.scratch.Standbys;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockReader;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.testkit.Needs;
import pgahead.testkit.PageCache;
import pgahead.util.Units;
import tools.jackson.databind.JsonNode;

class WarmIT {
    private static final String ODD = "\"Ödd, <b>name\"";
    private static ScratchCluster cluster;

    @TempDir
    Path directory;

    @BeforeAll
    static void start() throws Exception {
        cluster = ScratchCluster.create(Servers.newest(), Servers.PARENT);
        cluster.start("fsync = off\nautovacuum = off\n");
        Servers.sql(
                cluster,
                "CREATE TABLE " + ODD + " (id int PRIMARY KEY, body text) PARTITION BY HASH (id)",
                "CREATE TABLE even PARTITION OF " + ODD + " FOR VALUES WITH (MODULUS 2, REMAINDER 0)",
                "CREATE TABLE odd PARTITION OF " + ODD + " FOR VALUES WITH (MODULUS 2, REMAINDER 1)",
                "ALTER TABLE " + ODD + " ALTER body SET STORAGE EXTERNAL",
                "INSERT INTO " + ODD + " SELECT g, repeat('x', 5000) FROM generate_series(1, 500) g",
                "CREATE TABLE big WITH (fillfactor = 10) AS SELECT g, repeat('x', 700) FROM generate_series(1, 4096) g",
                "CREATE VIEW v AS SELECT 1",
                "CREATE EXTENSION pg_buffercache",
                "CHECKPOINT");
    }

    @AfterAll
    static void stop() throws IOException {
        cluster.close();
    }

    @Test
    void loadsShowsAndEvictsARelationWithItsPartitionsIndexesAndToast() throws Exception {
        assertThat(warm("evict", "--relation", ODD, "--yes").out()).contains("Evicted.");
        JsonNode cold = warm("status", "--relation", ODD, "--json").json();
        assertThat(cold.get("relations").findValuesAsString("kind"))
                .containsExactlyInAnyOrder(
                        "table", "table", "index", "index", "toast", "toast", "toast index", "toast index");
        assertThat(cold.at("/total/cached_bytes").asLong()).isZero();

        assertThat(warm("load", "--relation", ODD, "--json")
                                .json()
                                .get("loaded_blocks")
                                .asLong()
                        * Units.BLOCK_BYTES)
                .isEqualTo(cold.at("/total/bytes").asLong());
        assertThat(warm("status").out())
                .containsPattern("public.even +toast .* 100%")
                .contains("system catalogs");

        Launcher asking = new Launcher(
                List.of(),
                "warm",
                "evict",
                "--relation",
                "even",
                "-D",
                cluster.dataDirectory(),
                "-d",
                cluster.connectionString());
        asking.process.getOutputStream().close();
        asking.await().assertFailed(1, "nothing was changed");
        // An eviction leaves nothing, as above, while the kernel may reclaim a page at any time.
        assertThat(PageCache.residentShare(fileOf("even"))).isPositive();
        warm("load", "--relation", "nothing").assertRefused("has no relation");
        warm("load", "--relation", "v").assertRefused("has no files");
        warm("load", "--relation", "big; DROP TABLE big").assertRefused("relation");
        warm("evict").assertRefused("--relation");
    }

    @Test
    void restoresOnAStandbyWhatWasCachedAndSkipsWhatHasGone() throws Exception {
        Servers.sql(
                cluster,
                "CREATE TABLE dropped WITH (fillfactor = 10) AS TABLE big",
                "CREATE TABLE cut WITH (fillfactor = 10) AS TABLE big",
                "CHECKPOINT");
        Path big = fileOf("big");
        PageCache.evict(big);
        BitSet scattered = new BitSet();
        new SplittableRandom(1).ints(1000, 0, 4096).forEach(scattered::set);
        try (BlockReader reader = BlockReader.builder()
                        .method(ReadMethod.FADVISE)
                        .fixed(8, 1, 0)
                        .build();
                BlockFile file = reader.open(big);
                ReadStream stream = reader.prefetch(file, BlockSource.of(scattered))) {
            while (stream.next()) {
                assertThat(scattered.get((int) stream.block())).isTrue();
            }
        }
        Path snapshot = directory.resolve("cache");
        assertThat(Launcher.run("warm", "save", snapshot, "-D", cluster.dataDirectory())
                        .out())
                .contains("Saved");
        Servers.sql(cluster, "DROP TABLE dropped", "DELETE FROM cut WHERE g > 10", "VACUUM cut", "CHECKPOINT");

        try (ScratchCluster standby = Standbys.of(cluster)) {
            Path copy = standby.dataDirectory().resolve(cluster.dataDirectory().relativize(big));
            PageCache.evict(copy);
            JsonNode loaded = Launcher.run("warm", "load", snapshot, "-D", standby.dataDirectory(), "--json")
                    .json();
            double resident = 0;
            for (int block : scattered.stream().toArray()) {
                resident += PageCache.residentShare(copy, (long) block * Units.BLOCK_BYTES, Units.BLOCK_BYTES);
            }
            // Some kernels reclaim idle pages at any time, and these had to last through a save, a base backup and a
            // load.
            assertThat(resident / scattered.cardinality()).isGreaterThan(0.9);
            assertThat(loaded.get("dropped_files").asInt()).isPositive();
            assertThat(loaded.get("truncated_files").asInt()).isPositive();
            assertThat(loaded.get("missing_blocks").asInt()).isGreaterThanOrEqualTo(4096 + 4086);
        }
    }

    @Test
    void sharedBuffersComeFirstWithinABudget() throws Exception {
        cluster.start("fsync = off\nautovacuum = off\nshared_preload_libraries = pg_prewarm\n");
        Path big = fileOf("big");
        Servers.sql(cluster, "SELECT count(*) FROM big WHERE ctid >= '(4000,0)'");
        warm("load", "--relation", "big");
        Path snapshot = directory.resolve("cache");
        assertThat(warm("save", snapshot).out()).contains("pg_buffercache");
        cluster.stop();
        Path dumped = directory.resolve("dumped");
        assertThat(Launcher.run("warm", "save", dumped, "-D", cluster.dataDirectory())
                        .out())
                .contains("autoprewarm.blocks");
        Files.delete(cluster.dataDirectory().resolve("autoprewarm.blocks"));
        cluster.start("fsync = off\nautovacuum = off\n");

        for (Path saved : List.of(snapshot, dumped)) {
            PageCache.evict(big);
            assertThat(warm("load", saved, "--relation", "big", "--memory", "2MB")
                            .out())
                    .contains("did not fit");
            assertThat(PageCache.residentShare(big, 4000L * Units.BLOCK_BYTES, 96L * Units.BLOCK_BYTES))
                    .isEqualTo(1);
            assertThat(PageCache.residentShare(big) * Files.size(big)).isLessThanOrEqualTo(2.0 * Units.MB);
        }
    }

    @Test
    void refusesADamagedNewerOrForeignSnapshot() throws Exception {
        Path snapshot = directory.resolve("cache");
        warm("save", snapshot);
        byte[] whole = Files.readAllBytes(snapshot);
        Launcher.run("warm", "load", snapshot, "-D", "../packaging/rehearsal/cluster")
                .assertRefused("another cluster");
        warm("load", Files.write(snapshot, Arrays.copyOf(whole, whole.length / 2)))
                .assertRefused("damaged");
        whole[11] = 2;
        warm("load", Files.write(snapshot, whole)).assertRefused("has format 2");
        warm("load", Files.writeString(snapshot, "../../etc/passwd")).assertRefused("not a snapshot");
    }

    @Test
    void saysUnknownWhereTheKernelWillNotTell() throws Exception {
        Needs.that(Linux.userId() == 0, "root, to become a user who may read the files but not write them");
        List<String> reader = List.of("setpriv", "--bounding-set=-fowner,-dac_override", "--inh-caps=-all");
        Ended status = new Launcher(reader, "warm", "status", "-D", cluster.dataDirectory()).await();
        assertThat(status.out()).containsPattern("all .* unknown +unknown");
        Path snapshot = Files.writeString(directory.resolve("cache"), "earlier");
        new Launcher(reader, "warm", "save", snapshot, "-D", cluster.dataDirectory())
                .await()
                .assertFailed(3, "nothing was saved");
        assertThat(snapshot).hasContent("earlier");
    }

    private static Path fileOf(String table) throws IOException {
        return cluster.dataDirectory().resolve(Servers.sql(cluster, "SELECT pg_relation_filepath('" + table + "')"));
    }

    private static Ended warm(Object... arguments) {
        return Launcher.call(Stream.of(
                        Stream.of("warm"),
                        Stream.of(arguments),
                        Stream.of("-D", cluster.dataDirectory(), "-d", cluster.connectionString()))
                .flatMap(words -> words)
                .toArray());
    }
}
