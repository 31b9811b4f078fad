package pgahead.apply;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Optional;
import pgahead.postgres.settings.Setting;

/**
 * One value to be written to {@code postgresql.auto.conf}, or to a tablespace.
 *
 * @param before what stood there; empty if nothing did, whatever other files say
 */
public record Change(
        @JsonProperty("name") String name,
        @JsonProperty("tablespace") Optional<String> tablespace,
        @JsonProperty("before") Optional<String> before,
        @JsonProperty("after") String after) {
    public Change {
        // The name goes into SQL as it is, and an undo record is only a file.
        if (Setting.named(name)
                .filter(setting -> tablespace.isEmpty() || setting.isTablespaceOption())
                .isEmpty()) {
            throw new IllegalArgumentException(name + " is not a setting that pgahead changes");
        }
    }

    public Setting setting() {
        return Setting.named(name).orElseThrow();
    }

    public String label() {
        return name + tablespace.map(space -> " of tablespace " + space).orElse("");
    }
}
