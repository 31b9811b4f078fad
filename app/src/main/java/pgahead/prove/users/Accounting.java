package pgahead.prove.users;

import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import pgahead.measure.Samples;
import pgahead.postgres.testbed.QueryContext;
import pgahead.postgres.testbed.SentTypes;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QueryUse;
import pgahead.prove.result.Untested;
import pgahead.prove.trial.Scoring;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;

/**
 * Whether a query's replay is what the application ran. A log lacks the session's settings and the parameters' types, and the cache
 * has moved on since. Where that matters, it shows in the time.
 */
final class Accounting {
    private static final double FACTOR = SentTypes.UNEXPLAINED_FACTOR;

    /** A log's time includes parsing, and talking to the client. */
    private static final double OVERHEAD_MS = 1;

    private Accounting() {}

    /** Of the turns under the present settings. Empty if they account for the logged time, or no log gives one. */
    static Optional<Untested.Mismatch> mismatch(Query query, List<Timing> turns) {
        QueryUse use = query.use().orElseThrow();
        if (use.loggedMs().isEmpty() || turns.stream().anyMatch(Timing::cutShort)) {
            return Optional.empty();
        }
        double meanMs = use.meanLoggedMs();
        double longestMs =
                use.calls().stream().flatMap(call -> call.loggedMs().stream()).reduce(meanMs, Math::max);
        double coldMs = median(turns, Scoring.COLD::ms);
        double warmMs = median(turns, Scoring.WARM::ms);
        return (meanMs > FACTOR * coldMs + OVERHEAD_MS
                        ? Optional.of(coldMs)
                        : Optional.of(warmMs).filter(_ -> warmMs > FACTOR * longestMs + OVERHEAD_MS))
                .map(replayMs -> new Untested.Mismatch(Units.significant(meanMs), Units.significant(replayMs)));
    }

    static Untested.Cause likelyCause(
            Query query,
            Untested.Mismatch mismatch,
            List<Timing> turns,
            QueryContext context,
            Optional<StorageProfile> storage) {
        QueryUse use = query.use().orElseThrow();
        double readMs = Math.max(
                SentTypes.SLOW_READ_MS,
                storage.map(disk -> disk.randomReadUs() / 1e3).orElse(0.0));
        double blocks = median(
                turns,
                turn -> (double) turn.runs().getLast().hitBlocks()
                        + turn.runs().getLast().readBlocks());
        boolean mostlyCached = 2 * turns.stream().filter(Timing::firstRunWaited).count() <= turns.size();
        boolean readsWouldExplain =
                mismatch.replayMs() < mismatch.loggedMs() && mostlyCached && blocks * readMs >= mismatch.loggedMs();
        if (context.rowSecurity()) {
            return Untested.Cause.ROW_SECURITY;
        }
        if (readsWouldExplain) {
            return Untested.Cause.CACHED;
        }
        if (context.namesakes()) {
            return Untested.Cause.SEARCH_PATH;
        }
        if (mostlyCached && !use.calls().getFirst().parameters().isEmpty()) {
            return Untested.Cause.PARAMETER_TYPES;
        }
        return use.roles().isEmpty() || use.roles().contains(context.role())
                ? Untested.Cause.SURROUNDINGS
                : Untested.Cause.OTHER_ROLE;
    }

    private static double median(List<Timing> turns, ToDoubleFunction<Timing> figure) {
        return Samples.of(turns.stream().map(figure::applyAsDouble).toList()).median();
    }
}
