package pgahead.postgres.workload;

import java.util.List;
import java.util.Optional;

/**
 * How the application uses one of its queries.
 *
 * @param calls distinct, the oldest first
 * @param prepared whether it runs as a named prepared statement, which may settle on a generic plan
 * @param count how often it ran, or runs for each time that another does
 * @param loggedMs the time of all those runs, where a log gives it
 */
public record QueryUse(List<Call> calls, boolean prepared, double count, Optional<Double> loggedMs, Source source) {
    public enum Source {
        /** A file of queries, or a script. */
        FILE,
        LOG
    }

    /** With fewer, there are too few to give two candidates three sets each. */
    private static final int LEAST_CALLS_FOR_FIRST_READS = 6;

    /** Of one run; 0 where no log tells. */
    public double meanLoggedMs() {
        return loggedMs.orElse(0.0) / count;
    }

    /** Who ran its calls, in the order of their names. None where no log tells. */
    public List<String> roles() {
        return calls.stream()
                .flatMap(call -> call.role().stream())
                .distinct()
                .sorted()
                .toList();
    }

    /** Whether each candidate can be given values that no other has used. */
    public boolean hasValuesToSpare() {
        return calls.size() >= LEAST_CALLS_FOR_FIRST_READS || nearbyValues().isPresent();
    }

    /** A script's values are drawn afresh, so only a log's can have been read a moment ago. */
    public Optional<NearbyValues> nearbyValues() {
        return source == Source.LOG ? NearbyValues.of(calls) : Optional.empty();
    }

    /** With this time, unless a log has given it one. */
    QueryUse orLogged(double ms) {
        return new QueryUse(calls, prepared, count, Optional.of(loggedMs.orElse(ms)), source);
    }

    /** What one run's time is multiplied by in a total, given how long a run takes under the settings that are compared with. */
    public double weight(double baselineMs) {
        return loggedMs.map(ms -> ms / baselineMs).orElse(count);
    }
}
