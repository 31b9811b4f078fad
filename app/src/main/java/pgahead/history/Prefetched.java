package pgahead.history;

import com.fasterxml.jackson.annotation.JsonProperty;

/** What the followers have done. {@code savedSeconds} is their estimate of the waiting that queries were spared. */
public record Prefetched(
        @JsonProperty("saved_s") double savedSeconds,
        @JsonProperty("query_blocks") long queryBlocks,
        @JsonProperty("replay_blocks") long replayBlocks) {
    public static final Prefetched NONE = new Prefetched(0, 0, 0);

    Prefetched plus(Prefetched more) {
        return new Prefetched(
                savedSeconds + more.savedSeconds, queryBlocks + more.queryBlocks, replayBlocks + more.replayBlocks);
    }

    Prefetched since(Prefetched earlier) {
        return new Prefetched(
                Math.max(0, savedSeconds - earlier.savedSeconds),
                queryBlocks - earlier.queryBlocks,
                replayBlocks - earlier.replayBlocks);
    }
}
