package pgahead.prove.result;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import pgahead.measure.Ratio;
import pgahead.postgres.settings.PinSettings;
import pgahead.postgres.testbed.StoredPin;

/**
 * Settings that hold one query to another plan than the server's would give it.
 *
 * @param keepsPlan whether that is the plan which it has now, and which the server's new settings would take from it
 * @param ratio against the present settings, as are {@code cold} and {@code warm}
 * @param plan its scans and joins
 * @param stored empty if only the application can set it
 */
public record Pin(
        @JsonProperty("settings") Map<String, String> settings,
        @JsonProperty("keeps_plan") boolean keepsPlan,
        @JsonProperty("ratio") Ratio ratio,
        @JsonProperty("cold") Optional<Ratio> cold,
        @JsonProperty("warm") Ratio warm,
        @JsonProperty("plan") String plan,
        @JsonProperty("stored") Optional<StoredPin> stored) {
    public Pin {
        settings.forEach(PinSettings::requireValid);
        settings = Collections.unmodifiableMap(new TreeMap<>(settings));
    }
}
