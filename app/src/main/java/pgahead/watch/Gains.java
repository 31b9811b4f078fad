package pgahead.watch;

import java.util.Optional;
import pgahead.util.Units;
import pgahead.watch.WatchResult.QueryWaits;
import pgahead.watch.WatchResult.Reads;
import pgahead.watch.disk.DiskLimit;
import pgahead.watch.disk.DiskLoad;

/**
 * Forecasts the share of the read wait that a step removes. Making more reads at once leaves their number as it was, so no such step gains
 * more than the disk has room for. docs/benchmarks.md sets each forecast against what was then measured.
 */
record Gains(WatchResult result) {
    /** Of the reads that come late enough to be foreseen. The others are of pages that show what comes next. */
    private static final double FOLLOWED_SHARE = 0.88;

    private static final double FOLLOWED_SHARE_OF_SEARCH = 0.72;

    /** The follower works on one thread. */
    private static final double FOLLOWED_PAGES_PER_S = 13_000;

    /** Beyond this, a scan's time goes on its start and on the processor, and a disk of unknown limits has seldom room. */
    private static final double MOST_SPEEDUP = 4;

    /** Empty in a result that did not record enough. */
    Optional<Double> ofFollower() {
        double share = 0;
        for (QueryWaits query : result.queries()) {
            Optional<Reads> reads = query.reads().filter(known -> known.followable() && isFreeToGain(query));
            if (reads.isPresent() && reads.get().lateShare().isEmpty()) {
                return Optional.empty();
            }
            share += reads.map(known -> result.readWaitShareOf(query)
                            * known.lateShare().orElseThrow()
                            * (known.form().equals(Optional.of(QueryForm.VECTOR_SEARCH))
                                    ? FOLLOWED_SHARE_OF_SEARCH
                                    : FOLLOWED_SHARE))
                    .orElse(0.0);
        }
        // It is the pages of the followed queries that it has to get through.
        double followedPerS = share * result.disk().map(DiskLoad::busyReadsPerS).orElse(0.0) / FOLLOWED_SHARE;
        return Optional.of(
                withinRoom(share * Math.clamp((1 - followedPerS / FOLLOWED_PAGES_PER_S) / FOLLOWED_SHARE, 0, 1)));
    }

    /** Of queries that have this share of the wait, and would make so many times more reads at once. */
    double ofMoreAtOnce(double waitShare, double times) {
        return withinRoom(waitShare * (1 - 1 / Math.clamp(times, 1, knowsRoom() ? 2 * MOST_SPEEDUP : MOST_SPEEDUP)));
    }

    boolean knowsRoom() {
        return result.disk()
                .flatMap(load -> result.diskLimit().filter(load::isBoundBy))
                .filter(limit -> limit.source() != DiskLimit.Source.BURST)
                .isPresent();
    }

    static boolean isFreeToGain(QueryWaits query) {
        return query.cause().equals(Optional.of(Cause.SINGLE_READS));
    }

    private double withinRoom(double share) {
        double used = result.disk()
                .flatMap(load -> result.diskLimit().map(load::usedShareOf))
                .orElse(0.0);
        return Units.significant(Math.clamp(Math.min(share, 1 - used), 0, 1));
    }
}
