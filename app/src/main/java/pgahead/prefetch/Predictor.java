package pgahead.prefetch;

import java.io.IOException;
import java.util.List;

/**
 * Turns what the server is seen to do into the reads to come. It decides which blocks are needed and how far ahead they are worth
 * having. When they are read, how many at once, and whether at all, is for the {@link PrefetchService} and the disk's budget.
 *
 * <pre>
 *   the server ──seen by──→ predictor ──keeps──→ forecasts ←──asks── service ──within──→ budget ──→ stream
 * </pre>
 *
 * <p><b>Forecasts are asked, and never queued.</b> A {@link Forecast} stands for one waiter's coming reads: a scan's, replay's, or a
 * snapshot's. It names its next read only when the disk has room for it, so nothing stale waits in a queue, and there is nothing to
 * cancel: a read is no longer wanted once its forecast leaves {@link Forecast.State#NEEDED}, or this predictor's list.
 *
 * <p><b>A predictor must bear being refused.</b> While the application fills the disk, forecasts go unasked for seconds, and their
 * waiters overtake them. It then moves them on, so that what they name next is still ahead.
 *
 * <p><b>Looking costs a processor.</b> The service calls {@link #observe} between any two reads, and a predictor looks only when that
 * is due. It shares the service's thread, so nothing is issued while it works; long work, such as learning an index, needs another.
 *
 * <p><b>Its waiter is no bystander.</b> The budget yields to every other reader of the disk. A predictor names the processes that it
 * works for, with {@code Budgets.workFor}, so that their own reads do not hold up the prefetching that would end them.
 */
public interface Predictor {
    /** Looks at the server, if that is due, and brings the forecasts up to date. Returns the nanoseconds until it is due again. */
    long observe() throws IOException;

    List<? extends Forecast> forecasts();

    /** Forgets what it has seen, and lets go of the server's files: after a failure, and at the end. */
    void startOver() throws IOException;
}
