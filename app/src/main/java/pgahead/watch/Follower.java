package pgahead.watch;

import pgahead.measure.Named;

/** Whether {@code index follow} could help a server. */
public enum Follower {
    POSSIBLE,
    /** That is seen only on its host. */
    RUNNING,
    /** On a managed service, and under direct I/O. */
    IMPOSSIBLE;

    @Override
    public String toString() {
        return Named.withHyphens(this);
    }
}
