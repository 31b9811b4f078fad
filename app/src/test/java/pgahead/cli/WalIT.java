package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static pgahead.cli.WalFollowers.assertStopsCleanly;
import static pgahead.cli.WalFollowers.awaitCached;
import static pgahead.cli.WalFollowers.metric;
import static pgahead.cli.WalFollowers.pause;

import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.cli.Launcher.Ended;
import pgahead.host.SystemFiles;
import pgahead.linux.Linux;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.ServerAccount;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.scratch.Standbys;
import pgahead.testkit.Needs;
import pgahead.testkit.PageCache;
import pgahead.util.Units;
import tools.jackson.databind.JsonNode;

class WalIT {
    static final String NO_IMAGES = "fsync = off\nfull_page_writes = off\nautovacuum = off\nwal_keep_size = 1GB\n";
    static final String TABLE =
            "CREATE TABLE t WITH (fillfactor = 10) AS SELECT g AS id, 0 AS n, repeat('x', 700) FROM generate_series(1, 3000) g";
    static final String TOUCH_EVERY_PAGE = "UPDATE t SET n = n + 1";
    private static final String CONTENT = "SELECT md5(string_agg(t::text, ',' ORDER BY id)) FROM t";

    @RegisterExtension
    final WalFollowers followers = new WalFollowers();

    @TempDir
    Path directory;

    @Test
    void inspectTellsWalThatNeedsReadsFromWalThatImagesCoverAndFromDamage() throws Exception {
        try (ScratchCluster cluster = ScratchCluster.create(Servers.newest(), Servers.PARENT)) {
            cluster.start(NO_IMAGES);
            String start = Servers.sql(cluster, TABLE, "SELECT pg_current_wal_insert_lsn()");
            // Enough between two changes of each page for the range to be decoded in parts.
            String end = Servers.sql(
                    cluster,
                    TOUCH_EVERY_PAGE,
                    "DO $$BEGIN PERFORM pg_logical_emit_message(true, '', repeat('x', 80000000)); END$$",
                    TOUCH_EVERY_PAGE,
                    "SELECT pg_current_wal_insert_lsn()");
            String relation = "1663/" + Servers.sql(cluster, "SELECT substr(pg_relation_filepath('t'), 6)");
            cluster.start(NO_IMAGES + "full_page_writes = on\n");
            String imagesFrom =
                    Servers.sql(cluster, "CHECKPOINT", "SELECT pg_current_wal_insert_lsn()", TOUCH_EVERY_PAGE);
            cluster.stop();
            Path data = cluster.dataDirectory();

            JsonNode reads = Launcher.call("wal", "inspect", data, "--start", start, "--end", end, "--json")
                    .json();
            assertThat(reads.get("prefetch_helps").asBoolean()).isTrue();
            assertThat(reads.at("/relations/0/relation").asString()).isEqualTo(relation);
            assertThat(reads.at("/relations/0/blocks_to_read").asInt()).isEqualTo(3000);
            cluster.start(NO_IMAGES);
            assertThat(Launcher.call(
                                    "wal",
                                    "inspect",
                                    data,
                                    "--start",
                                    start,
                                    "--end",
                                    end,
                                    "-d",
                                    cluster.connectionString())
                            .out())
                    .containsPattern("public.t +3,000");
            assertThat(Launcher.call(
                                    "wal",
                                    "inspect",
                                    data,
                                    "--start",
                                    start,
                                    "--end",
                                    end,
                                    "--blocks",
                                    "-d",
                                    cluster.connectionString())
                            .out())
                    .contains("\tread\tpublic.t\n");
            Launcher.call("wal", "inspect", "../packaging/rehearsal/cluster", "-d", cluster.connectionString())
                    .assertRefused("another cluster");
            cluster.stop();
            String blocks = Launcher.call("wal", "inspect", data, "--start", start, "--end", end, "--blocks")
                    .out();
            assertThat(blocks.lines())
                    .allMatch(line ->
                            line.matches("0/[0-9A-F]{8}\t\\d+/\\d+/\\d+\t(main|fsm|vm|init)\t\\d+\t(read|image|init)"));
            assertThat(blocks.lines().filter(line -> line.endsWith("read")).count())
                    .isEqualTo(reads.at("/total/read").asLong());
            assertThat(Launcher.call("wal", "inspect", data, "--start", imagesFrom)
                            .out())
                    .contains("would not help");

            try (FileChannel segment =
                    FileChannel.open(data.resolve("pg_wal/000000010000000000000004"), StandardOpenOption.WRITE)) {
                segment.write(ByteBuffer.allocate(100), 8192);
            }
            Ended damaged = Launcher.call("wal", "inspect", data, "--start", start);
            assertThat(damaged.status()).isEqualTo(3);
            assertThat(damaged.err()).contains("stopped early");
            Launcher.call("wal", "inspect", directory).assertRefused("backup tools");
            Launcher.call("wal", "inspect", data.resolve("postgresql.conf"))
                    .assertRefused("does not start as a WAL segment");
            Launcher.call("wal", "inspect", data, "--start", "12").assertRefused("not an LSN");
            Launcher.call("wal", "inspect", data, "--start", "9/0").assertRefused("is missing");
        }
    }

    @Test
    void prefetchesBeforeTheServerStartsWithinItsBudgetAndWhereAdviceIsIgnored() throws Exception {
        try (ScratchCluster cluster = Servers.cluster(14)) {
            cluster.start(NO_IMAGES);
            Path table = cluster.dataDirectory()
                    .resolve(Servers.sql(
                            cluster, TABLE, "CHECKPOINT", TOUCH_EVERY_PAGE, "SELECT pg_relation_filepath('t')"));
            String content = Servers.sql(cluster, CONTENT);
            cluster.kill();

            PageCache.evict(table);
            Launcher bounded = followers.start(List.of(), cluster, "--memory", "4MB");
            // It yields to the other tests' reads, so its first status may come before it is done.
            while (bounded.process.isAlive()
                    && (!bounded.errSoFar().matches("(?s).* [1-9][\\d,]* prefetched.*")
                            || PageCache.residentShare(table, 0, Units.MB) < 1)) {
                Thread.sleep(20);
            }
            assertThat(PageCache.residentShare(table, 0, Units.MB))
                    .as("the soonest needed")
                    .isEqualTo(1);
            assertThat(PageCache.residentShare(table) * Files.size(table)).isLessThanOrEqualTo(4.2 * Units.MB);
            assertStopsCleanly(bounded);

            Launcher ignored = loadWithAdviceIgnored(cluster, table);
            // Advice is tried only when reads overlap, which they may never do while it yields to the other tests.
            while (!ignored.errSoFar().contains("ignores read-ahead advice")) {
                assertStopsCleanly(ignored);
                ignored = loadWithAdviceIgnored(cluster, table);
            }
            cluster.start(NO_IMAGES);
            ignored.awaitProgress("not in recovery");
            assertStopsCleanly(ignored);
            assertThat(Servers.sql(cluster, CONTENT)).isEqualTo(content);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {18, 19})
    void followsAStandbyThroughPausesDropsRestartsKillsAndPromotion(int version) throws Exception {
        try (ScratchCluster primary = Servers.cluster(version)) {
            primary.start(NO_IMAGES);
            String path = Servers.sql(
                    primary,
                    TABLE,
                    "CREATE TABLE doomed AS TABLE t",
                    "CREATE TABLE cut AS TABLE t",
                    "SELECT pg_relation_filepath('t')");
            try (ScratchCluster standby = Standbys.of(primary)) {
                Path table = standby.dataDirectory().resolve(path);
                Launcher follower =
                        followers.start(List.of(), standby, "-d", standby.connectionString(), "--metrics", "0");
                standby.start(Standbys.settings(primary));
                follower.awaitProgress("through SQL");
                pause(standby);
                PageCache.evict(table);
                Servers.sql(
                        primary,
                        TOUCH_EVERY_PAGE,
                        "UPDATE doomed SET n = 1",
                        "DROP TABLE doomed",
                        "DELETE FROM cut",
                        "VACUUM cut");
                awaitCached(table);
                while (metric(follower, "blocks_prefetched_total") < 2900) {
                    Thread.sleep(20);
                }
                assertThat(metric(follower, "lag_bytes"))
                        .isGreaterThanOrEqualTo(metric(follower, "lead_bytes"))
                        .isPositive();
                assertThat(metric(follower, "state{state=\"following_sql\"}")).isEqualTo(1);
                Launcher.run("wal", "follow", "-D", standby.dataDirectory(), "-d", primary.connectionString())
                        .assertFailed(2, "is not the one");
                assertThat(Launcher.run(
                                        "tune",
                                        "--profile",
                                        "src/test/resources/pgahead/result/tune-format-1.json",
                                        "-d",
                                        standby.connectionString())
                                .out())
                        .contains("wal_decode_buffer_size", "recovery_prefetch", "recovery_init_sync_method", "enough");

                int failures = follower.timesSaid("; trying again");
                standby.start(Standbys.settings(primary));
                follower.awaitProgress("; trying again", failures + 1);
                Standbys.await(
                        standby,
                        "EXISTS (SELECT FROM pg_stat_activity WHERE query LIKE '%pg_last_wal_receive_lsn%' AND pid <> pg_backend_pid())");
                SplittableRandom random = new SplittableRandom(1);
                for (int round = 0; round < 5; round++) {
                    Launcher doomed = followers.start(List.of(), standby);
                    doomed.awaitProgress("following");
                    Servers.sql(primary, TOUCH_EVERY_PAGE, "SELECT pg_switch_wal()");
                    Thread.sleep(random.nextInt(40));
                    doomed.process.destroyForcibly();
                }
                Standbys.awaitReplay(primary, standby);
                assertThat(Servers.sql(standby, CONTENT)).isEqualTo(Servers.sql(primary, CONTENT));

                Servers.sql(standby, "SELECT pg_promote()");
                follower.awaitProgress("not in recovery");
                assertThat(Launcher.output("ls", "-l", "/proc/" + follower.process.pid() + "/fd"))
                        .doesNotContain(standby.dataDirectory().toString());
                assertStopsCleanly(follower);
            }
        }
    }

    @Test
    void keepsItsConnectionWhenReplayCancelsItsQuery() throws Exception {
        try (ScratchCluster primary = Servers.cluster(16)) {
            primary.start(NO_IMAGES);
            // The query is otherwise too brief to be caught at will.
            Servers.sql(
                    primary,
                    "CREATE TABLE churn (n int)",
                    "ALTER FUNCTION pg_last_wal_receive_lsn RENAME TO at_once",
                    "CREATE FUNCTION pg_catalog.pg_last_wal_receive_lsn() RETURNS pg_lsn RETURN (SELECT at_once() FROM pg_sleep(0.5))");
            try (ScratchCluster standby = Standbys.of(primary)) {
                standby.start(Standbys.settings(primary) + "max_standby_streaming_delay = 0\n");
                Launcher follower = followers.start(List.of(), standby, "-d", standby.connectionString());
                follower.awaitProgress("through SQL");
                while (standby.log().split("canceling statement due to conflict", -1).length < 3) {
                    Servers.sql(
                            primary,
                            "INSERT INTO churn VALUES (1)",
                            "DELETE FROM churn",
                            "VACUUM (TRUNCATE off) churn");
                    Thread.sleep(50);
                }
                assertThat(assertStopsCleanly(follower)).doesNotContain("canceling");
            }
        }
    }

    @Test
    void readsAGzipArchiveAcrossATimelineSwitchWithTitlesOffAndNoConnection() throws Exception {
        try (ScratchCluster primary = ScratchCluster.create(
                Servers.installation(13), Servers.PARENT, ServerAccount.NOBODY, List.of("--wal-segsize=1"))) {
            Path archive = primary.socketDirectory();
            String archiving = NO_IMAGES + "archive_mode = on\narchive_command = 'gzip -1 < %p > " + archive
                    + "/new && mv " + archive + "/new " + archive + "/%f.gz'\n";
            primary.start(archiving);
            String path = Servers.sql(primary, TABLE, "CREATE TABLE clock (n int)", "SELECT pg_relation_filepath('t')");
            try (ScratchCluster standby = Standbys.of(primary)) {
                // The delay holds replay at this commit, before the switch.
                Servers.sql(primary, "INSERT INTO clock VALUES (1)");
                standby.start("update_process_title = off\nrecovery_min_apply_delay = 1h\nrestore_command = 'gunzip < "
                        + archive + "/%f.gz > %p'\n");
                Path table = standby.dataDirectory().resolve(path);
                PageCache.evict(table);
                Servers.sql(primary, "SELECT pg_switch_wal()");
                Launcher follower = followers.start(List.of(), standby);
                follower.awaitProgress("following the startup process");
                primary.stop();
                Files.writeString(primary.dataDirectory().resolve("standby.signal"), "");
                primary.start(archiving);
                Servers.sql(primary, "SELECT pg_promote()", TOUCH_EVERY_PAGE, "SELECT pg_switch_wal()");
                awaitCached(table);
                assertThat(assertStopsCleanly(follower)).contains("reading the archive in " + archive);
            }
        }
    }

    @Test
    void readsNoBlockThatAnImageSuppliesUntilItIsWrittenAndEvicted() throws Exception {
        try (ScratchCluster primary = Servers.cluster(14)) {
            String settings = "fsync = off\nautovacuum = off\nshared_buffers = 2MB\n";
            primary.start(settings);
            String path = Servers.sql(primary, TABLE, "VACUUM t", "SELECT pg_relation_filepath('t')");
            try (ScratchCluster standby = Standbys.of(primary)) {
                standby.start(Standbys.settings(primary) + settings);
                Path table = standby.dataDirectory().resolve(path);
                Standbys.awaitReplay(primary, standby);
                pause(standby);
                PageCache.evict(table);
                // The second pass needs pages that are in no cache now, and that the first will have put there by then.
                Servers.sql(primary, "CHECKPOINT", TOUCH_EVERY_PAGE, TOUCH_EVERY_PAGE);
                Launcher follower =
                        followers.start(List.of(), standby, "-d", standby.connectionString(), "--metrics", "0");
                follower.awaitProgress("through SQL");
                while (metric(follower, "blocks_skipped_total{reason=\"repeat\"}") < 5000) {
                    Thread.sleep(20);
                }
                assertThat(metric(follower, "blocks_skipped_total{reason=\"image\"}"))
                        .isGreaterThanOrEqualTo(3000);
                assertThat(PageCache.residentShare(table)).isZero();
                Servers.sql(standby, "SELECT pg_wal_replay_resume()");
                Standbys.awaitReplay(primary, standby);
                Servers.sql(standby, "CHECKPOINT");
                pause(standby);
                try (FileChannel file = FileChannel.open(table)) {
                    file.force(false);
                }
                PageCache.evict(table);
                Servers.sql(primary, TOUCH_EVERY_PAGE);
                follower.awaitProgress("prefetching, since");
                while (PageCache.residentShare(table) < 0.7) {
                    Thread.sleep(20);
                }
                assertThat(metric(follower, "helping")).isEqualTo(1);
            }
        }
    }

    @Test
    void followsReloadsAndRaisesNoAlarmOnACachedStandbyOrLeakOnAHungOne() throws Exception {
        try (ScratchCluster primary = Servers.cluster(16)) {
            primary.start(NO_IMAGES);
            Servers.sql(primary, TABLE.replace("3000", "12000"));
            try (ScratchCluster standby = Standbys.of(primary)) {
                standby.start(Standbys.settings(primary) + "shared_buffers = 2MB\n");
                ServerProcess startup = new ServerProcess(
                        Long.parseLong(Servers.sql(
                                standby, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'startup'")),
                        SystemFiles.REAL);
                long diskBytesBefore = startup.bytesReadFromDisk().orElseThrow();
                Launcher byFiles = followers.start(List.of(), standby, "--metrics", "0");
                Launcher bySql =
                        followers.start(List.of(), standby, "-d", standby.connectionString() + " connect_timeout=1");
                byFiles.awaitProgress("following the startup process");
                bySql.awaitProgress("through SQL");
                Servers.sql(
                        primary,
                        "CREATE INDEX ON t (id)",
                        "CREATE INDEX ON t USING hash (id)",
                        TOUCH_EVERY_PAGE,
                        TOUCH_EVERY_PAGE);
                Standbys.awaitReplay(primary, standby);
                byFiles.awaitProgress("the blocks that replay needs are cached");
                // That is none, unless the kernel has dropped a page or the file system has had to read its own.
                assertThat(metric(byFiles, "blocks_too_late_total"))
                        .as("at most the blocks that replay read from the disk")
                        .isLessThanOrEqualTo(
                                (double) (startup.bytesReadFromDisk().orElseThrow() - diskBytesBefore)
                                        / Units.BLOCK_BYTES);
                Servers.sql(standby, "ALTER SYSTEM SET maintenance_io_concurrency = 0");
                Thread.sleep(1200);
                assertThat(byFiles.errSoFar() + bySql.errSoFar())
                        .as("before the reload")
                        .doesNotContain("own prefetching", "images cover");
                Servers.sql(standby, "SELECT pg_reload_conf()");
                byFiles.awaitProgress("own prefetching is now off");
                bySql.awaitProgress("own prefetching is now off");
                String postmaster = Files.readAllLines(standby.dataDirectory().resolve("postmaster.pid"))
                        .getFirst();
                Servers.sql(
                        standby,
                        "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE query LIKE '/* pgahead wal follow%'");
                Launcher.output("sh", "-c", "kill -STOP " + postmaster);
                try {
                    bySql.awaitProgress("timed out");
                    Thread.sleep(2500);
                    assertThat(Launcher.output("ls", "-l", "/proc/" + bySql.process.pid() + "/fd")
                                    .lines()
                                    .filter(line -> line.contains("socket:")))
                            .hasSizeLessThanOrEqualTo(2);
                } finally {
                    Launcher.output("sh", "-c", "kill -CONT " + postmaster);
                }
            }
        }
    }

    @Test
    void saysWhenItCannotHelpOrSee() throws Exception {
        try (ScratchCluster primary = Servers.cluster(17)) {
            primary.start("fsync = off\n");
            Servers.sql(primary, TABLE.replace("3000", "12000"));
            try (ScratchCluster standby = Standbys.of(primary)) {
                standby.start(Standbys.settings(primary) + "debug_io_direct = 'data'\n");
                Launcher follower = followers.start(List.of(), standby);
                follower.awaitProgress("direct I/O");
                standby.start(Standbys.settings(primary));
                follower.awaitProgress("following the startup process");
                Servers.sql(primary, "CHECKPOINT", TOUCH_EVERY_PAGE, "CHECKPOINT", TOUCH_EVERY_PAGE);
                follower.awaitProgress("full-page images cover");

                Needs.that(Linux.userId() == 0, "root, to hide the server in a process namespace");
                followers
                        .start(List.of("unshare", "--pid", "--mount-proc", "--kill-child"), standby)
                        .awaitProgress("cannot see replay");
            }
        }
    }

    private Launcher loadWithAdviceIgnored(ScratchCluster cluster, Path table) throws Exception {
        PageCache.evict(table);
        Launcher follower = followers.start(
                List.of(
                        "strace",
                        "-D",
                        "-f",
                        "--seccomp-bpf",
                        "-o",
                        "/dev/null",
                        "-e",
                        "trace=fadvise64",
                        "-e",
                        "inject=fadvise64:retval=0"),
                cluster);
        awaitCached(table);
        return follower;
    }
}
