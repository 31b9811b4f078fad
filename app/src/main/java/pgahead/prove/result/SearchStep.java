package pgahead.prove.result;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Map;

/**
 * One try of the search.
 *
 * @param relative its time over that of the settings that the step began with
 */
public record SearchStep(
        @JsonProperty("question") String question,
        @JsonProperty("settings") Map<String, String> settings,
        @JsonProperty("relative") double relative,
        @JsonProperty("chosen") boolean chosen) {}
