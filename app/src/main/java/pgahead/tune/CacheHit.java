package pgahead.tune;

import com.fasterxml.jackson.annotation.JsonProperty;

/** The share of page requests that memory serves, the kernel's cache included, and a sentence on how that is known. */
public record CacheHit(
        @JsonProperty("share") double share,
        @JsonProperty("basis") String basis) {}
