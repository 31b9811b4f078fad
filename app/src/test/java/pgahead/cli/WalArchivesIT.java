package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static pgahead.cli.WalFollowers.assertStopsCleanly;
import static pgahead.cli.WalFollowers.awaitCached;
import static pgahead.cli.WalFollowers.metric;
import static pgahead.cli.WalIT.NO_IMAGES;
import static pgahead.cli.WalIT.TABLE;
import static pgahead.cli.WalIT.TOUCH_EVERY_PAGE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.ServerAccount;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.scratch.Standbys;
import pgahead.testkit.PageCache;

/** Standbys that {@code restore_command} feeds. Each is held at its first commit, so only the follower can have read what comes later. */
class WalArchivesIT {

    @RegisterExtension
    final WalFollowers followers = new WalFollowers();

    @Test
    void readsPgBackRestsSpoolAndSaysWhatItCannotKnow() throws Exception {
        try (ScratchCluster primary = smallSegments()) {
            Path home = primary.socketDirectory();
            Files.writeString(
                    home.resolve("backrest.conf"),
                    "[global]\nrepo1-path=" + home + "/repository\nspool-path=" + home + "/spool\nlock-path=" + home
                            + "/locks\nlog-level-file=off\ncompress-type=lz4\nrepo1-cipher-type=aes-256-cbc\nrepo1-cipher-pass=hush-hush\n[global:archive-get]\narchive-async=y\n");
            String tool = "pgbackrest --config=" + home + "/backrest.conf --stanza=test --pg1-path=";
            Launcher.output(ServerAccount.NOBODY
                    .command(
                            List.of((tool + primary.dataDirectory() + " --no-online stanza-create").split(" ", -1)),
                            home)
                    .command()
                    .toArray(String[]::new));
            String path = startArchiving(primary, tool + primary.dataDirectory() + " archive-push %p");
            try (ScratchCluster standby = Standbys.of(primary)) {
                archiveChanges(primary);
                Path table = startHeld(standby, tool + standby.dataDirectory() + " archive-get %f %p", path);
                Launcher follower = followers.start(List.of(), standby, "--metrics", "0");
                follower.awaitProgress("pgBackRest has fetched ahead, in " + home + "/spool/archive/test/in");
                awaitCached(table);
                follower.awaitProgress("lag at least");
                assertThat(metric(follower, "lag_is_complete")).isZero();
                assertThat(assertStopsCleanly(follower)).doesNotContain("hush");
            }
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            value = {"lz4 -q # lz4 -d # .lz4", "zstd -q # zstd -d # .zst"})
    void readsACompressedArchiveByARelativePath(String compress, String decompress, String suffix) throws Exception {
        try (ScratchCluster primary = smallSegments()) {
            Path archive = primary.socketDirectory();
            String path = startArchiving(
                    primary,
                    compress + " < %p > " + archive + "/new && mv " + archive + "/new " + archive + "/%f" + suffix);
            try (ScratchCluster standby = Standbys.of(primary)) {
                archiveChanges(primary);
                String relative = standby.dataDirectory()
                        .toRealPath()
                        .relativize(archive.toRealPath())
                        .toString();
                Path table = startHeld(
                        standby,
                        "test -f " + relative + "/%f" + suffix + " && cat " + relative + "/%f" + suffix + " | "
                                + decompress + " > %p",
                        path);
                Launcher follower = followers.start(List.of(), standby, "--metrics", "0");
                follower.awaitProgress("reading the archive in " + archive.toRealPath());
                awaitCached(table);
                assertThat(metric(follower, "lag_is_complete")).isEqualTo(1);
                assertThat(Launcher.call("wal", "inspect", archive, "--json")
                                .json()
                                .at("/total/read")
                                .asLong())
                        .isGreaterThan(3000);
            }
        }
    }

    @Test
    void warnsOfAnArchiveThatItCannotReadThenOfASlowOneAndFollowsAReload() throws Exception {
        try (ScratchCluster primary = smallSegments()) {
            Path archive = primary.socketDirectory();
            String path = startArchiving(
                    primary,
                    "mkdir -p " + archive + "/plain && base64 < %p > " + archive + "/%f && cp %p " + archive
                            + "/plain/%f");
            try (ScratchCluster standby = Standbys.of(primary)) {
                archiveChanges(primary);
                startHeld(standby, "base64 -d " + archive + "/%f > %p", path);
                Launcher follower = followers.start(List.of(), standby);
                follower.awaitProgress("holds no WAL segment that can be read");
                follower.awaitProgress("(the archive ");
                assertThat(follower.errSoFar()).doesNotContain("reading the archive");
                Servers.sql(
                        standby,
                        "ALTER SYSTEM SET recovery_min_apply_delay = 0",
                        "ALTER SYSTEM SET restore_command = 'sleep 5; cp " + archive + "/plain/%f %p'",
                        "SELECT pg_reload_conf()");
                follower.awaitProgress("reading the archive in " + archive + "/plain");
                follower.awaitProgress("replay waits for the archive, not for the disk");
            }
        }
    }

    @Test
    void staysOnTheServersTimelineBesideAHistoryThatItHasRejected() throws Exception {
        try (ScratchCluster primary = smallSegments()) {
            Path archive = primary.socketDirectory();
            String path = startArchiving(primary, "cp %p " + archive + "/%f");
            try (ScratchCluster standby = Standbys.of(primary)) {
                archiveChanges(primary);
                Path table = startHeld(standby, "cp " + archive + "/%f %p", path);
                Files.writeString(
                        archive.resolve("00000002.history"), "1\t0/100000\tanother server was promoted long ago\n");
                followers.start(List.of(), standby);
                awaitCached(table);
            }
        }
    }

    @Test
    void ignoresALeftoverTargetTimelineInCrashRecovery() throws Exception {
        try (ScratchCluster cluster = Servers.cluster(14)) {
            cluster.start(NO_IMAGES + "recovery_target_timeline = 7\n");
            Path table = cluster.dataDirectory()
                    .resolve(Servers.sql(
                            cluster, TABLE, "CHECKPOINT", TOUCH_EVERY_PAGE, "SELECT pg_relation_filepath('t')"));
            cluster.kill();
            Files.writeString(cluster.dataDirectory().resolve("pg_wal/00000007.history"), "1\t0/1000000\tleft over\n");
            PageCache.evict(table);
            followers.start(List.of(), cluster);
            awaitCached(table);
        }
    }

    /** Debian's pgBackRest knows no version past 15. */
    private static ScratchCluster smallSegments() throws IOException {
        return ScratchCluster.create(
                Servers.installation(14), Servers.PARENT, ServerAccount.NOBODY, List.of("--wal-segsize=1"));
    }

    /** Returns the table's path. */
    private static String startArchiving(ScratchCluster primary, String command) throws Exception {
        primary.start(NO_IMAGES + "archive_mode = on\narchive_command = '" + command + "'\n");
        return Servers.sql(primary, TABLE, "CREATE TABLE clock (n int)", "SELECT pg_relation_filepath('t')");
    }

    private static void archiveChanges(ScratchCluster primary) throws Exception {
        String last = Servers.sql(
                primary,
                "INSERT INTO clock VALUES (1)",
                "SELECT pg_switch_wal()",
                TOUCH_EVERY_PAGE,
                "SELECT pg_walfile_name(pg_switch_wal())");
        Standbys.await(primary, "(SELECT coalesce(last_archived_wal >= '" + last + "', false) FROM pg_stat_archiver)");
    }

    private static Path startHeld(ScratchCluster standby, String command, String path) throws Exception {
        standby.start("fsync = off\nrecovery_min_apply_delay = 1h\nrestore_command = '" + command + "'\n");
        Standbys.await(standby, "EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'RecoveryApplyDelay')");
        Path table = standby.dataDirectory().resolve(path);
        PageCache.evict(table);
        return table;
    }
}
