package pgahead.tune.advice;

import java.util.stream.Stream;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.util.Units;

/**
 * Keeps an assumption from overriding what a DBA chose.
 *
 * <p>The rules say what suits the disk when queries read from it. That they do is known from a sample of the server's waits, from data
 * that is larger than the memory, or from the user. Otherwise it is only assumed, which is enough to replace a default, and no more. The
 * counters of an idle server do not overrule its sizes, since they hold the hours after each restart and each load.
 */
public record ChosenValues(ServerFacts server) {
    /** The usual advice is a quarter of the memory. */
    private static final int MEMORY_OVER_SHARED_BUFFERS = 4;

    /** Where the host is not in sight, its settings tell how much memory their author counted on. */
    public long memoryBytes() {
        long sharedBytes = Math.round(server.number(ContextSetting.SHARED_BUFFERS)) * Units.BLOCK_BYTES;
        return server.dataSize()
                .flatMap(DataSize::memoryBytes)
                .orElseGet(() -> Math.max(
                        cacheSizeBytes(),
                        isChosen(Setting.EFFECTIVE_CACHE_SIZE)
                                ? sharedBytes
                                : MEMORY_OVER_SHARED_BUFFERS * sharedBytes));
    }

    /** False if the sizes are not known. */
    public boolean dataFits() {
        return server.dataSize()
                .filter(size -> size.totalBytes() <= memoryBytes())
                .isPresent();
    }

    /** Whoever set the page cost has judged how much is cached, so the defaults that they left stand too. */
    public boolean allStand() {
        return dataFits() && readsAreOnlyAssumed() && isChosen(Setting.RANDOM_PAGE_COST);
    }

    /** What a rule decided, unless that would replace a value which stands. */
    Outcome respecting(Setting setting, Outcome outcome) {
        return outcome instanceof Outcome.Change change && stands(setting) ? held(change) : outcome;
    }

    /** For the kernel's setting, of which nobody can tell whether it was chosen. */
    Outcome respectingAll(Outcome outcome) {
        return outcome instanceof Outcome.Change change && allStand() ? held(change) : outcome;
    }

    private boolean stands(Setting setting) {
        if (!readsAreOnlyAssumed() || isForBusyReplay(setting)) {
            return false;
        }
        if (setting == Setting.EFFECTIVE_CACHE_SIZE) {
            // Its rule assumes nothing. But above the size of the data, the value changes no plan.
            return dataFits()
                    && (isChosen(setting)
                            || (allStand() && server.dataSize().orElseThrow().totalBytes() <= cacheSizeBytes()));
        }
        // A value past its cap would have no effect.
        return allStand()
                || Stream.concat(Stream.of(setting), setting.cap().stream()).anyMatch(this::isChosen);
    }

    private boolean readsAreOnlyAssumed() {
        if (server.givenCacheHit().isPresent()) {
            return false;
        }
        return server.dataSize().isEmpty()
                ? server.diskWait().isEmpty()
                : dataFits()
                        && server.diskWait()
                                .filter(wait -> wait.isSampled() && wait.share() >= CacheMix.SOMETIMES_WAITS_FROM)
                                .isEmpty();
    }

    /** A standby that replays is not idle, and these rules go by what its replay was seen to do. */
    private boolean isForBusyReplay(Setting setting) {
        return server.replay()
                .flatMap(ReplayActivity::readWaitShare)
                .filter(waiting -> setting == Setting.RECOVERY_PREFETCH
                        || (waiting >= RecoveryPrefetchRule.WAITING_SHARE
                                && (setting.isForRecovery() || setting == Setting.MAINTENANCE_IO_CONCURRENCY)))
                .isPresent();
    }

    private Outcome held(Outcome.Change change) {
        String otherwise = " For data that is often uncached, the advice would be " + change.value() + ".";
        return dataFits()
                ? new Outcome.Keep("The data fits in memory." + otherwise)
                : new Outcome.NotMeasured(
                        "It was chosen for this server, and whether its queries read from the disk is not known."
                                + otherwise);
    }

    private boolean isChosen(Setting setting) {
        return !server.now(setting).source().equals(InForce.DEFAULT);
    }

    private long cacheSizeBytes() {
        return Units.parseBytes(server.current(Setting.EFFECTIVE_CACHE_SIZE));
    }
}
