package pgahead.apply;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.primitives.Longs;
import java.util.Optional;
import pgahead.measure.Named;
import pgahead.postgres.settings.PinSettings;
import pgahead.postgres.settings.Setting;

/**
 * One value to be written to {@code postgresql.auto.conf}, to a tablespace, or to the place that keeps a pin.
 *
 * @param name a setting, or for advice and hints a query id
 * @param before what stood there; empty if nothing did, whatever other files say
 */
public record Change(
        @JsonProperty("name") String name,
        @JsonProperty("tablespace") Optional<String> tablespace,
        @JsonProperty("place") Optional<Place> place,
        @JsonProperty("before") Optional<String> before,
        @JsonProperty("after") String after) {
    static final String STASH_EXTENSION = "pg_stash_advice";
    static final String STASH_SETTING = "pg_stash_advice.stash_name";
    static final String HINT_SETTING = "pg_hint_plan.enable_hint_table";

    /** {@code target} is the role, the function's signature or the stash, and otherwise empty. */
    public record Place(
            @JsonProperty("kind") Kind kind,
            @JsonProperty("database") String database,
            @JsonProperty("target") String target) {}

    public enum Kind {
        EXTENSION,
        DATABASE,
        ROLE,
        FUNCTION,
        STASH,
        HINTS;

        @Override
        public String toString() {
            return Named.withHyphens(this);
        }
    }

    public Change {
        // The name goes into SQL as it is, and an undo record is only a file.
        boolean isKnown = place.map(where -> switch (where.kind) {
                    case EXTENSION -> name.equals(STASH_EXTENSION);
                    case DATABASE -> name.equals(STASH_SETTING) || name.equals(HINT_SETTING);
                    case ROLE, FUNCTION -> PinSettings.isOne(name);
                    case STASH, HINTS -> Longs.tryParse(name) != null;
                })
                .orElse(Setting.named(name)
                        .filter(setting -> tablespace.isEmpty() || setting.isTablespaceOption())
                        .isPresent());
        if (!isKnown) {
            throw new IllegalArgumentException(name + " is not a setting that pgahead changes");
        }
    }

    public Change(String name, Optional<String> tablespace, Optional<String> before, String after) {
        this(name, tablespace, Optional.empty(), before, after);
    }

    /** Of one that is no pin's. */
    public Setting setting() {
        return Setting.named(name).orElseThrow();
    }

    public boolean isServerWide() {
        return tablespace.isEmpty() && place.isEmpty();
    }

    public boolean needsRestart() {
        return place.isEmpty() && setting().needsRestart();
    }

    public String label() {
        return place.map(where -> switch (where.kind) {
                    case EXTENSION -> "the extension " + name;
                    case DATABASE -> name + " of database " + where.database;
                    case ROLE, FUNCTION -> name + " of " + where.kind + " " + where.target;
                    case STASH -> "the advice for query " + name;
                    case HINTS -> "the hint for query " + name;
                })
                .orElse(name
                        + tablespace.map(space -> " of tablespace " + space).orElse(""));
    }
}
