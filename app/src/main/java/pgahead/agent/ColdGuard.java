package pgahead.agent;

import java.time.Duration;
import java.util.OptionalLong;
import pgahead.stream.engine.Clock;
import pgahead.warm.Saving;

/**
 * Keeps a cold cache from replacing a good snapshot, also in small steps. A cache may have shrunk for good, as on a smaller machine. That is
 * taken to be so once it has had no room for the snapshot for a whole day, which no nightly backup lasts.
 */
final class ColdGuard implements Saving.Guard {
    private static final double LEAST_SHARE = 0.8;
    private static final Duration FOR_GOOD = Duration.ofDays(1);

    private final Clock clock;

    /** What the snapshot has of the fullest one before it. */
    private double keptShare = 1;

    private long blocks;
    private long earlierBlocks;
    private OptionalLong fullSinceNanos = OptionalLong.empty();

    ColdGuard(Clock clock) {
        this.clock = clock;
    }

    @Override
    public boolean allows(long blocks, long earlierBlocks) {
        this.blocks = blocks;
        this.earlierBlocks = earlierBlocks;
        return shareIfSaved() >= LEAST_SHARE || hasShrunkForGood();
    }

    /** What it last allowed has been saved. */
    void saved() {
        keptShare = hasShrunkForGood() ? 1 : shareIfSaved();
        fullSinceNanos = OptionalLong.empty();
    }

    /** {@code hasRoom} is whether the cache could hold the snapshot. */
    void refused(boolean hasRoom) {
        fullSinceNanos = hasRoom ? OptionalLong.empty() : OptionalLong.of(fullSinceNanos.orElse(clock.nanos()));
    }

    /** Those of the cache when it was last asked. */
    long blocks() {
        return blocks;
    }

    long earlierBlocks() {
        return earlierBlocks;
    }

    boolean hasRefused() {
        return earlierBlocks > 0 && !allows(blocks, earlierBlocks);
    }

    private double shareIfSaved() {
        return earlierBlocks == 0 ? 1 : Math.min(1, keptShare * (double) blocks / (double) earlierBlocks);
    }

    private boolean hasShrunkForGood() {
        return fullSinceNanos.stream().anyMatch(since -> clock.nanos() - since >= FOR_GOOD.toNanos());
    }
}
