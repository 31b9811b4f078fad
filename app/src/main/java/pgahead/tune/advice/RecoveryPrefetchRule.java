package pgahead.tune.advice;

import pgahead.postgres.settings.Setting;
import pgahead.util.Units;

/**
 * {@code recovery_prefetch}. With {@code full_page_writes} on, the server skips an image but then asks the disk for the same
 * page when the next record changes it, which can halve replay's speed. Yet without it, every page that has been evicted is
 * waited for in turn, which costs far more. So it is turned off only on evidence that nothing needs it.
 *
 * <p>{@code wal follow} is no such evidence, since it can die or go blind unnoticed. While one runs, replay's waits do not even show what
 * they would be without it.
 */
final class RecoveryPrefetchRule {
    /** Reads from the kernel's cache alone take up to a tenth of a busy replay's time. */
    static final double WAITING_SHARE = 0.25;

    private static final long LEAST_PREFETCHED_PAGES = 10_000;
    private static final double WASTEFUL_SHARE = 0.5;

    /** With this few of the prefetched pages needed, the changed data fits in shared buffers. */
    private static final double NEGLIGIBLE_SHARE = 0.05;

    private static final String IF_EVICTED =
            "If changed pages start to be evicted, replay waits for each in turn and can be several times slower; then set this to try,"
                    + " which takes only a reload.";
    private static final String COST_OF_IMAGES =
            "With full_page_writes on, it also reads pages that an image in the WAL is about to replace.";

    private RecoveryPrefetchRule() {}

    static Outcome decide(Evidence evidence) {
        boolean off = evidence.server().current(Setting.RECOVERY_PREFETCH).equals("off");
        return evidence.server()
                .replay()
                .map(replay -> off ? whileOff(replay) : whileOn(replay))
                .orElseGet(() -> off
                        ? new Outcome.NotMeasured(
                                "Whether replay needs to read ahead shows only on the running standby; give -d. "
                                        + IF_EVICTED)
                        : new Outcome.Keep("Replay already reads ahead."));
    }

    private static Outcome whileOff(ReplayActivity replay) {
        if (replay.readWaitShare().orElse(0.0) >= WAITING_SHARE) {
            return new Outcome.Change(
                    "try",
                    "Replay spends " + Units.percent(replay.readWaitShare().orElseThrow())
                            + " of its time waiting for pages"
                            + (replay.followerRuns() ? ", even with pgahead wal follow running" : "")
                            + ". With try, it asks for them ahead.",
                    replay.fullPageWrites()
                            ? COST_OF_IMAGES
                            : "It adds a system call for each page that is not in shared buffers.");
        }
        if (!replay.fullPageWrites()) {
            return new Outcome.Change(
                    "try",
                    "The primary has full_page_writes off, so replay has to read every page that it changes. With try, it asks for them ahead"
                            + (replay.followerRuns() ? ", also when pgahead wal follow is not running." : "."),
                    "It adds a system call for each page that is not in shared buffers.");
        }
        if (replay.followerRuns()) {
            return new Outcome.Change(
                    "try",
                    "Only pgahead wal follow reads ahead for this standby. If it stops, replay waits for each uncached page in turn,"
                            + " and can be several times slower. With try, replay asks for them ahead by itself.",
                    COST_OF_IMAGES);
        }
        return replay.readWaitShare().isEmpty()
                ? new Outcome.NotMeasured(
                        "There was no WAL to replay, so run this again while the primary is busy. " + IF_EVICTED)
                : new Outcome.Keep("Replay spends only "
                        + Units.percent(replay.readWaitShare().orElseThrow())
                        + " of its time waiting for pages, since full-page images supply them, and try would add needless reads. "
                        + IF_EVICTED);
    }

    private static Outcome whileOn(ReplayActivity replay) {
        double neededShare = replay.pagesRead()
                .map(read -> (double) read / replay.pagesPrefetched())
                .orElse(1.0);
        if (!replay.fullPageWrites()
                || replay.pagesPrefetched() < LEAST_PREFETCHED_PAGES
                || 1 - neededShare < WASTEFUL_SHARE) {
            return new Outcome.Keep("Replay already reads ahead.");
        }
        String waste = Units.format(
                "Of the %,d pages that replay has asked for ahead, %s were never needed, since full-page images supplied them.",
                replay.pagesPrefetched(), Units.percent(1 - neededShare));
        if (!replay.followerRuns()
                && replay.readWaitShare().orElse(0.0) < WAITING_SHARE
                && (replay.dataIsCached() || neededShare <= NEGLIGIBLE_SHARE)) {
            return new Outcome.Change(
                    "off",
                    waste + (replay.dataIsCached() ? " The others are cached." : "")
                            + " With off, those requests stop.",
                    IF_EVICTED);
        }
        return new Outcome.Keep(waste + " But replay may depend on the others, so off is not safe.");
    }
}
