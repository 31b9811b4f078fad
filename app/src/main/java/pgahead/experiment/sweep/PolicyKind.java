package pgahead.experiment.sweep;

import java.util.Optional;
import pgahead.measure.Named;
import pgahead.postgres.readahead.Rules;

/** The policies that a sweep can run. */
public enum PolicyKind {
    FIXED,
    ADAPTIVE,
    PG16,
    PG17,
    PG18,
    PG19,
    /** A real server. */
    POSTGRES;

    Optional<Rules> rules() {
        return this == FIXED || this == ADAPTIVE || this == POSTGRES
                ? Optional.empty()
                : Optional.of(Rules.valueOf(name()));
    }

    @Override
    public String toString() {
        return Named.withHyphens(this);
    }
}
