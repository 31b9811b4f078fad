package pgahead.tune.advice;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Optional;

/**
 * What a running standby shows of its replay.
 *
 * @param fullPageWrites whether its primary puts images into the WAL
 * @param readWaitShare of replay's time; empty if there was nothing to replay
 * @param pagesPrefetched that replay has asked the kernel for
 * @param pagesRead that replay has then needed, from the kernel's cache or the disk; empty where that is not counted
 * @param dataIsCached whether nearly all tables and indexes are known to be in the kernel's cache
 * @param followerRuns whether {@code wal follow} was seen at work on this server
 */
public record ReplayActivity(
        @JsonProperty("full_page_writes") boolean fullPageWrites,
        @JsonProperty("read_wait_share") Optional<Double> readWaitShare,
        @JsonProperty("pages_prefetched") long pagesPrefetched,
        @JsonProperty("pages_read") Optional<Long> pagesRead,
        @JsonProperty("data_is_cached") boolean dataIsCached,
        @JsonProperty("follower_runs") boolean followerRuns) {}
