package pgahead.ipc;

/**
 * Cached one-block reads through workers, with the consumer this many blocks behind the latest request.
 *
 * @param relative the time for a block over that of reading it inline
 */
public record DistancePoint(
        int distance, double usPerBlock, double spread, double relative, double queueWaitUs, double workerBusyShare) {}
