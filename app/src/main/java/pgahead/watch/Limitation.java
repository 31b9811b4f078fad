package pgahead.watch;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import pgahead.measure.Named;

/** Something that {@code watch} could not see, with the names that its kind calls for. */
public record Limitation(
        @JsonProperty("kind") Kind kind,
        @JsonProperty("names") List<String> names) {
    /** With more, reading every relation's counters would cost the server too much. */
    public static final int MAX_RELATIONS = 20_000;

    public Limitation {
        names = List.copyOf(names);
    }

    static Limitation of(Kind kind) {
        return new Limitation(kind, List.of());
    }

    public enum Kind {
        INTERRUPTED,
        TOO_MANY_RELATIONS,
        /** The databases in which much was read, other than the connected one. */
        OTHER_DATABASES,
        ACTIVITIES_NOT_TRACKED,
        /** Of queries that matter, only the beginning was seen. */
        CUT_QUERIES,
        /** The views and functions that the server refused. */
        REFUSED;

        @Override
        public String toString() {
            return Named.withHyphens(this);
        }
    }
}
