package pgahead.agent;

import pgahead.measure.Named;

/** What an agent does, each of which {@code --without} can leave out. */
public enum Duty {
    INDEX,
    WAL,
    WARM,
    HISTORY;

    @Override
    public String toString() {
        return Named.withHyphens(this);
    }
}
