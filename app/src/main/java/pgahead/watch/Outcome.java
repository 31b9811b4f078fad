package pgahead.watch;

import pgahead.measure.Named;

/** Whether the sessions wait for a disk. The first three are no verdict. */
public enum Outcome {
    NO_SESSIONS,
    TOO_FEW_SESSIONS,
    /** More time goes on wait events that pgahead does not know than on reads. */
    UNKNOWN_WAITS,
    NOT_READS,
    /** They read, but from the kernel's cache. */
    CACHED_READS,
    READS;

    @Override
    public String toString() {
        return Named.withHyphens(this);
    }
}
