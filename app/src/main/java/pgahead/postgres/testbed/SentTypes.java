package pgahead.postgres.testbed;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.Comparators;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;
import tools.jackson.databind.JsonNode;

/**
 * Parameters that the driver seems to send as other types than their columns have, since only so does the query take as long as it did in the log.
 *
 * @param ownTypesMs what it takes with the columns' types
 */
public record SentTypes(
        @JsonProperty("parameters") List<Parameter> parameters,
        @JsonProperty("own_types_ms") double ownTypesMs) {
    public record Parameter(
            @JsonProperty("number") int number,
            @JsonProperty("sent") String sent,
            @JsonProperty("own") String own) {}

    /** A busier host and other values explain less than this, and a wrong plan far more. */
    public static final double UNEXPLAINED_FACTOR = 5;

    /** About the most that a read takes on a loaded cloud volume. */
    public static final double SLOW_READ_MS = 3;

    private static final double LEAST_LOGGED_MS = 5;
    private static final int MOST_SINGLE_PLACES = 6;
    private static final Duration LEAST_LIMIT = Duration.ofSeconds(1);

    /** Leaves the session with the types that it has found. It runs the query only if the planner's cost, taken as reads, could not explain the log. */
    static Optional<SentTypes> find(GuardedSession session, Query query, Duration timeout) throws IOException {
        Call call = query.calls().getLast();
        double loggedMs = query.use().orElseThrow().meanLoggedMs();
        if (call.parameters().isEmpty() || loggedMs < LEAST_LOGGED_MS) {
            return Optional.empty();
        }
        JsonNode ownPlan = session.plan(query, call, Settings.NONE);
        Duration limit = Comparators.min(timeout, LEAST_LIMIT.plusMillis((long) (UNEXPLAINED_FACTOR * loggedMs)));
        Optional<Timing.Run> own = ownPlan.path("Total Cost").asDouble() >= loggedMs
                ? Optional.empty()
                : session.run(query, call, Settings.NONE, limit).map(report -> Timing.Run.of(report, true));
        if (own.filter(run -> UNEXPLAINED_FACTOR * run.ms() < loggedMs
                        && SLOW_READ_MS * (double) (run.hitBlocks() + run.readBlocks()) < loggedMs)
                .isEmpty()) {
            return Optional.empty();
        }
        List<String> inferred = session.typesOf(query, call);
        Set<Plan> plans = new HashSet<>(Set.of(Plan.of(ownPlan)));
        for (ParameterTypes.Typing typing : typings(inferred)) {
            session.statements().type(query, typing);
            try {
                if (plans.add(Plan.of(session.plan(query, call, Settings.NONE)))
                        && session.run(query, call, Settings.NONE, limit)
                                .filter(report -> UNEXPLAINED_FACTOR
                                                * Timing.Run.of(report, true).ms()
                                        >= loggedMs)
                                .isPresent()) {
                    List<String> sent = typing.of(inferred);
                    return Optional.of(new SentTypes(
                            IntStream.range(0, sent.size())
                                    .filter(at -> !sent.get(at).equals(inferred.get(at)))
                                    .mapToObj(at -> new Parameter(at + 1, sent.get(at), inferred.get(at)))
                                    .limit(MOST_SINGLE_PLACES)
                                    .toList(),
                            own.orElseThrow().ms()));
                }
            } catch (UnfitQuery impossible) {
                // So the driver has not sent these.
            }
        }
        session.statements().type(query, ParameterTypes.Typing.INFERRED);
        return Optional.empty();
    }

    /** The smallest assumption first. */
    private static List<ParameterTypes.Typing> typings(List<String> inferred) {
        return Stream.concat(
                        IntStream.range(0, inferred.size() <= MOST_SINGLE_PLACES ? inferred.size() : 0)
                                .mapToObj(Optional::of),
                        Stream.of(Optional.<Integer>empty()))
                .flatMap(place ->
                        EnumSet.range(ParameterTypes.Guess.NUMERIC, ParameterTypes.Guess.TIMESTAMP_WITH_ZONE).stream()
                                .map(guess -> new ParameterTypes.Typing(Set.of(guess), place)))
                .filter(typing -> !typing.of(inferred).equals(inferred))
                .toList();
    }
}
