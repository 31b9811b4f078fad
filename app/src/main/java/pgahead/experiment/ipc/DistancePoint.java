package pgahead.experiment.ipc;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * Cached one-block reads through workers, with the consumer this many blocks behind the latest request.
 *
 * @param relative the time for a block over that of reading it inline
 */
public record DistancePoint(
        @JsonProperty("distance") int distance,
        @JsonProperty("us_per_block") double usPerBlock,
        @JsonProperty("spread") double spread,
        @JsonProperty("relative") double relative,
        @JsonProperty("queue_wait_us") double queueWaitUs,
        @JsonProperty("worker_busy_share") double workerBusyShare) {}
