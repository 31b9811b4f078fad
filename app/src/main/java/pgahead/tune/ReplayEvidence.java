package pgahead.tune;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import pgahead.host.SystemFiles;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.live.ActivitySampler;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.settings.Feature;
import pgahead.tune.advice.ReplayActivity;
import pgahead.util.Units;

/** Looks at what a running standby's replay does. */
final class ReplayEvidence {
    private static final Duration SAMPLING_TIME = Duration.ofSeconds(2);
    private static final String POSITION = "SELECT pg_catalog.pg_last_wal_replay_lsn()";

    private ReplayEvidence() {}

    /** Empty on a primary, and in versions whose replay cannot read ahead. */
    static Optional<ReplayActivity> gather(LiveServer server, boolean dataIsCached) throws IOException {
        if (!Feature.RECOVERY_READS_AHEAD.isIn(server.version()) || !server.isStandby()) {
            return Optional.empty();
        }
        return Optional.of(new ReplayActivity(
                // The standby's own setting says nothing of the WAL that it gets.
                server.is("pg_catalog.has_function_privilege('pg_catalog.pg_control_checkpoint()', 'EXECUTE')")
                        ? server.is("full_page_writes FROM pg_catalog.pg_control_checkpoint()")
                        : server.is("skip_fpw > prefetch / 100 FROM pg_catalog.pg_stat_recovery_prefetch"),
                readWaitShare(server),
                Long.parseLong(server.session().value("SELECT prefetch FROM pg_catalog.pg_stat_recovery_prefetch")),
                pagesRead(server),
                dataIsCached,
                followerRuns(server)));
    }

    private static Optional<Double> readWaitShare(LiveServer server) throws IOException {
        String before = server.session().value(POSITION);
        ActivitySampler sampler = new ActivitySampler(server, false);
        int looks = 0;
        int reading = 0;
        for (long startNanos = System.nanoTime(); System.nanoTime() - startNanos < SAMPLING_TIME.toNanos(); looks++) {
            reading += sampler.next()
                            .startup()
                            .filter(startup -> startup.doing().isRead())
                            .isPresent()
                    ? 1
                    : 0;
        }
        return before.equals(server.session().value(POSITION))
                ? Optional.empty()
                : Optional.of(Units.significant((double) reading / looks));
    }

    /** Replay reports only now and then, and has not yet if it shows no hits. */
    private static Optional<Long> pagesRead(LiveServer server) throws IOException {
        return !Feature.IO_STATISTICS.isIn(server.version())
                ? Optional.empty()
                : server
                        .session()
                        .rows(
                                "SELECT pg_catalog.sum(reads) AS reads FROM pg_catalog.pg_stat_io WHERE backend_type = 'startup' AND object = 'relation' HAVING pg_catalog.sum(hits) > 0")
                        .stream()
                        .map(row -> row.whole("reads"))
                        .findFirst();
    }

    private static boolean followerRuns(LiveServer server) throws IOException {
        Optional<ServerProcess> backend = server.process();
        return server.is(
                        "EXISTS (SELECT FROM pg_catalog.pg_stat_activity WHERE state IS NOT NULL AND query LIKE '/* pgahead wal follow */%')")
                || (backend.isPresent()
                        && ServerProcesses.hasFollower("wal", backend.get().workingDirectory(), SystemFiles.REAL));
    }
}
