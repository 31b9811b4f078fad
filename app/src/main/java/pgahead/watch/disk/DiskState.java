package pgahead.watch.disk;

import pgahead.measure.Named;

/** Whether the disk could make more reads than it does. */
public enum DiskState {
    HAS_ROOM,
    AT_LIMIT,
    UNDETERMINED;

    @Override
    public String toString() {
        return Named.withHyphens(this);
    }
}
