package pgahead.watch;

import pgahead.measure.Named;
import pgahead.postgres.live.Wait;

/** What time goes on, as results and metrics name it. See {@link Wait}. */
public enum WaitKind {
    READS,
    CPU,
    LOCKS,
    WAL,
    TEMPORARY_FILES,
    WRITES,
    INTERNAL_LOCKS,
    CLIENT,
    SLEEP,
    OTHER,
    UNKNOWN;

    static WaitKind of(Wait wait) {
        return switch (wait) {
            case OWN_READ, PREFETCH, ASYNCHRONOUS_READ, OTHERS_READ -> READS;
            case CPU -> CPU;
            case LOCKS -> LOCKS;
            case WAL -> WAL;
            case TEMPORARY_FILES -> TEMPORARY_FILES;
            case WRITES -> WRITES;
            case INTERNAL_LOCKS -> INTERNAL_LOCKS;
            case CLIENT -> CLIENT;
            case SLEEP -> SLEEP;
            case OTHER, IDLE -> OTHER;
            case UNKNOWN -> UNKNOWN;
        };
    }

    @Override
    public String toString() {
        return Named.withHyphens(this);
    }
}
