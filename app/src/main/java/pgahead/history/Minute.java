package pgahead.history;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import pgahead.watch.Cause;
import pgahead.watch.Stretch;
import pgahead.watch.WaitKind;
import pgahead.watch.Watch;
import pgahead.watch.WatchResult;
import pgahead.watch.disk.DiskLoad;

/**
 * The few figures of a minute that the timeline is drawn from, and incidents are found by. A restart leaves two for one minute, as does a clock that is set back.
 *
 * @param seconds for which the server was watched
 * @param queries the heaviest
 * @param lagBytes the most that replay was behind; 0 on a primary
 */
@RecordBuilder
record Minute(
        long epochMinute,
        double seconds,
        Map<WaitKind, Double> secondsByWait,
        List<Stretch.QueryTime> queries,
        double diskReads,
        double diskMb,
        double diskReadSeconds,
        boolean diskAtLimit,
        long lagBytes,
        boolean replayHeldBack,
        Prefetched prefetched) {
    private static final int QUERIES_KEPT = 8;
    private static final double LEAST_QUERY_SESSIONS = 0.05;

    static Minute of(long epochMinute, Stretch stretch, Prefetched prefetched) {
        WatchResult result = stretch.diagnosis(Watch.Disk.UNKNOWN);
        double reads = result.disk().map(DiskLoad::readsPerS).orElse(0.0) * stretch.seconds();
        return MinuteBuilder.builder()
                .epochMinute(epochMinute)
                .seconds(stretch.seconds())
                .secondsByWait(stretch.secondsByWait())
                .queries(stretch.queries().stream()
                        .limit(QUERIES_KEPT)
                        .filter(query -> query.seconds() >= LEAST_QUERY_SESSIONS * stretch.seconds())
                        .toList())
                .diskReads(reads)
                .diskMb(result.disk().map(DiskLoad::mbPerS).orElse(0.0) * stretch.seconds())
                .diskReadSeconds(reads * result.disk().map(DiskLoad::readMs).orElse(0.0) / 1e3)
                .diskAtLimit(result.findings().stream().anyMatch(finding -> finding.cause() == Cause.DISK_LIMIT))
                .lagBytes(result.replay()
                        .flatMap(WatchResult.ReplayLag::peak)
                        .map(WatchResult.PeakLag::lagBytes)
                        .orElse(0L))
                .replayHeldBack(result.findings().stream()
                        .anyMatch(finding -> finding.cause().isOfReplay()))
                .prefetched(prefetched)
                .build();
    }

    Instant start() {
        return Instant.ofEpochSecond(60 * epochMinute);
    }

    double sessions() {
        return secondsByWait.values().stream().mapToDouble(Double::doubleValue).sum() / seconds;
    }

    double sessions(WaitKind wait) {
        return secondsByWait.getOrDefault(wait, 0.0) / seconds;
    }

    double sessions(long queryKey) {
        for (Stretch.QueryTime query : queries) {
            if (query.key() == queryKey) {
                return query.seconds() / seconds;
            }
        }
        return 0;
    }
}
