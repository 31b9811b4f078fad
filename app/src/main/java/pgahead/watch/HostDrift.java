package pgahead.watch;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import pgahead.measure.Samples;
import pgahead.watch.WatchResult.HostLoad;
import pgahead.watch.WatchResult.QueryWaits;
import pgahead.watch.WatchResult.Share;

/**
 * How far the host alone may have moved a query's time between two watches. No number of runs shows that, so it takes other evidence:
 *
 * <ul>
 *   <li>On the server's host, the time that its processes queued for a processor. Elsewhere, the round trip of the samples themselves.
 *   <li>The other queries whose work did not change. They also show a disk's drift, but a change may have helped them all, so they explain
 *       only so much.
 *   <li>The query's own work. No load changes the blocks that a run uses, so a time that moves with those has moved for a reason.
 * </ul>
 *
 * <p>All figures are logarithms of the later time over the earlier.
 */
record HostDrift(HostLoad before, HostLoad after, List<QueryPair> pairs) {
    /** The host may have done anything from the least to the most. The deviation is the standard one of the error in either. */
    record Range(double least, double most, double deviation) {}

    /** Caches, memory and clock rates move times by this much with no sign of it anywhere. */
    private static final double UNSEEN = Math.log(1.2);

    private static final double MOST_BY_OTHERS = Math.log(1.25);
    /** Other guests of a hypervisor take the processor's caches, which slows a query that lives in those this much more than the rest. */
    private static final double MOST_SENSITIVITY = 2;

    private static final double MOST_WITNESSED = Math.log(1.6);
    private static final double NOTABLE = Math.log(1.5);
    private static final double DEVIATION_OF_RANGE = 0.03;
    private static final double DEVIATION_OF_ESTIMATE = 0.08;
    private static final double MOST_QUEUE_SHARE = 0.95;

    Range of(QueryPair pair) {
        OptionalDouble queued = byQueue(pair);
        double host = queued.orElseGet(this::byRoundTrip);
        List<Double> moves = pairs.stream()
                .filter(other -> !other.equals(pair) && !hasOtherWork(other))
                .map(QueryPair::logRatio)
                .toList();
        List<Double> others = moves.stream()
                .map(move -> Math.clamp(move, Math.min(0, host - MOST_BY_OTHERS), Math.max(0, host + MOST_BY_OTHERS)))
                .toList();
        if (hasOtherWork(pair) && pair.logWorkRatio() * pair.logRatio() > 0) {
            double usual = others.isEmpty() ? host / 2 : Samples.of(others).median();
            return new Range(usual, usual, DEVIATION_OF_ESTIMATE);
        }
        // A busy host hardly delays a query that ends within one turn on a processor, and may delay a slightly longer
        // one most of all. So the range reaches from no drift to that of the query which moved most.
        List<Double> shown = new ArrayList<>(others);
        shown.add(0.0);
        witnessed(moves, host).ifPresent(drift -> shown.add(MOST_SENSITIVITY * drift));
        double unshown = others.isEmpty() ? MOST_BY_OTHERS : queued.isEmpty() ? MOST_BY_OTHERS / 2 : 0;
        shown.addAll(List.of(host - unshown, host + unshown));
        return new Range(Collections.min(shown) - UNSEEN, Collections.max(shown) + UNSEEN, DEVIATION_OF_RANGE);
    }

    /** What several other queries agree on, if it is no more than a host can do unseen. Beyond that, they may all have been changed. */
    private static OptionalDouble witnessed(List<Double> moves, double host) {
        return moves.size() < 2 || moves.stream().anyMatch(move -> Math.abs(move - host) > MOST_WITNESSED)
                ? OptionalDouble.empty()
                : OptionalDouble.of(Samples.of(moves).median());
    }

    private static boolean hasOtherWork(QueryPair pair) {
        return Math.abs(pair.logWorkRatio()) >= NOTABLE;
    }

    private OptionalDouble byQueue(QueryPair pair) {
        Optional<Double> earlier = queueShare(before, pair.first().orElse(pair.query()));
        Optional<Double> later = queueShare(after, pair.second().orElse(pair.query()));
        return earlier.isPresent() && later.isPresent()
                ? OptionalDouble.of(Math.log((1 - earlier.get()) / (1 - later.get())))
                : OptionalDouble.empty();
    }

    /** A query that computes queues for more of its time than the sessions do on average. */
    private static Optional<Double> queueShare(HostLoad load, QueryWaits query) {
        double computing = Share.of(WaitKind.CPU, query.waits());
        return load.queueShare()
                .flatMap(share -> load.sessionQueueShare().map(ofSessions -> Math.max(ofSessions, computing * share)))
                .map(share -> Math.clamp(share, 0, MOST_QUEUE_SHARE));
    }

    /** It is a rough sign, which the network moves too, so it tells only the direction, and only of a large change. */
    private double byRoundTrip() {
        double logRatio = before.roundTripMs()
                .flatMap(earlier -> after.roundTripMs().map(later -> Math.log(later / earlier)))
                .orElse(0.0);
        return Math.abs(logRatio) >= NOTABLE ? Math.signum(logRatio) * MOST_BY_OTHERS : 0;
    }
}
