package pgahead.watch;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import pgahead.measure.Difference;
import pgahead.postgres.live.Look;
import pgahead.postgres.workload.StatementText;
import pgahead.watch.WatchResult.QueryWaits;
import pgahead.watch.WatchResult.Runs;

/**
 * One query's runs in two results.
 *
 * @param first as the first result's samples showed it, if they did, and likewise {@code second}
 * @param counted whether the runs are those of {@code pg_stat_statements}, and not estimated from the samples
 */
record QueryPair(Optional<QueryWaits> first, Optional<QueryWaits> second, Runs before, Runs after, boolean counted) {
    private static final double LEAST_SHARE = 0.01;
    private static final int LEAST_CALLS = 3;

    /** Those that took a share of the time in either, so that one is not missed for having been quick before. */
    static List<QueryPair> allIn(WatchResult before, WatchResult after) {
        Set<Runs> taken = new HashSet<>();
        return Stream.concat(
                        notableIn(before).map(query -> of(Optional.of(query), sameIn(after, query), before, after)),
                        notableIn(after).map(query -> of(sameIn(before, query), Optional.of(query), before, after)))
                .flatMap(Optional::stream)
                .filter(pair -> taken.add(pair.before))
                .toList();
    }

    /** Whether the result has the query at all, however seldom it ran. */
    static boolean isIn(WatchResult result, QueryWaits query) {
        return sameIn(result, query).isPresent()
                || countedIn(result, Optional.of(query)).isPresent();
    }

    static Stream<QueryWaits> clientsIn(WatchResult result) {
        return result.queries().stream().filter(query -> query.backendType().equals(Look.CLIENT));
    }

    QueryWaits query() {
        return first.or(() -> second).orElseThrow();
    }

    double shareBefore() {
        return first.map(QueryWaits::timeShare).orElse(0.0);
    }

    double logRatio() {
        return Math.log(after.meanMs() / before.meanMs());
    }

    /** Of the blocks that a run uses, which no load of the host changes; 0 if that is not known. */
    double logWorkRatio() {
        return before.blocksUsedPerCall()
                .flatMap(earlier -> after.blocksUsedPerCall().map(later -> Math.log((later + 1) / (earlier + 1))))
                .orElse(0.0);
    }

    /** With the noise of the runs, and the drift that each watch saw within itself. */
    Difference difference() {
        return meanOf(after).over(meanOf(before));
    }

    private static Difference meanOf(Runs runs) {
        double drift = runs.slices()
                .map(slices -> {
                    double count = (double) slices.count();
                    double ofCalls = runs.spread() * runs.spread() * count / (double) runs.calls();
                    // Neighbouring slices drift together too, so they count as the root of their number.
                    return Math.sqrt(Math.max(0, slices.spread() * slices.spread() - ofCalls) / Math.sqrt(count));
                })
                .orElse(0.0);
        return Difference.ofSummary(runs.meanMs(), runs.spread(), runs.calls()).withDrift(drift);
    }

    /** By the server's own counts where both results have them. */
    private static Optional<QueryPair> of(
            Optional<QueryWaits> first, Optional<QueryWaits> second, WatchResult before, WatchResult after) {
        // One text may have several ids, as with lists of several lengths, so the same id comes first.
        Optional<Runs> earlier = countedIn(before, first).or(() -> countedIn(before, second));
        Optional<Runs> later = countedIn(after, first).or(() -> countedIn(after, second));
        Optional<QueryPair> pair = earlier.isPresent() && later.isPresent()
                ? Optional.of(new QueryPair(first, second, earlier.get(), later.get(), true))
                : first.flatMap(one ->
                        second.map(other -> new QueryPair(first, second, one.sampled(), other.sampled(), false)));
        return pair.filter(found -> Math.min(found.before.calls(), found.after.calls()) >= LEAST_CALLS);
    }

    private static Stream<QueryWaits> notableIn(WatchResult result) {
        return clientsIn(result).filter(query -> query.timeShare() >= LEAST_SHARE);
    }

    private static Optional<Runs> countedIn(WatchResult result, Optional<QueryWaits> query) {
        return result.statements().stream()
                .filter(runs -> runs.queryId().isPresent()
                        && runs.queryId().equals(query.flatMap(QueryWaits::queryId))
                        && runs.database().equals(query.map(QueryWaits::database)))
                .findFirst();
    }

    private static Optional<QueryWaits> sameIn(WatchResult result, QueryWaits query) {
        List<QueryWaits> others = clientsIn(result)
                .filter(other -> other.database().equals(query.database()))
                .toList();
        String shape = new StatementText(query.query()).shape();
        List<QueryWaits> alike = others.stream()
                .filter(other -> new StatementText(other.query()).shape().equals(shape))
                .toList();
        // Several of one text are on the tables of several schemas.
        return others.stream()
                .filter(other -> query.queryId().isPresent() && other.queryId().equals(query.queryId()))
                .findFirst()
                .or(() -> alike.stream()
                        .filter(other -> alike.size() == 1 || other.relations().equals(query.relations()))
                        .findFirst());
    }
}
