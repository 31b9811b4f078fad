package pgahead.watch;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Optional;

/**
 * A setting that holds something back.
 *
 * @param value empty in a result that did not record it
 * @param tablespace whose option it is, if it is one
 */
public record SettingAtFault(
        @JsonProperty("name") String name,
        @JsonProperty("value") Optional<String> value,
        @JsonProperty("tablespace") Optional<String> tablespace) {
    static SettingAtFault of(String name, String value) {
        return new SettingAtFault(name, Optional.of(value), Optional.empty());
    }
}
