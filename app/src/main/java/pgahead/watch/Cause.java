package pgahead.watch;

import pgahead.measure.Named;

/** Why a server waits. Scripts rely on these names. Those of replay come last. */
public enum Cause {
    SINGLE_READS,
    IO_WORKERS,
    LOW_CONCURRENCY,
    DISK_LIMIT,
    /** The disk is at its limit, or too few reads are made at once. */
    UNDETERMINED,
    REPLAY_PAUSED,
    REPLAY_CONFLICT,
    REPLAY_WAITS_FOR_WAL,
    REPLAY_READS,
    REPLAY_READS_WAL,
    REPLAY_WRITES,
    REPLAY_CPU,
    REPLAY_OTHER_WAITS;

    public boolean isOfReplay() {
        return compareTo(REPLAY_PAUSED) >= 0;
    }

    @Override
    public String toString() {
        return Named.withHyphens(this);
    }
}
