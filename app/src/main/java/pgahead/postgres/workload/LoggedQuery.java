package pgahead.postgres.workload;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import pgahead.postgres.log.LoggedStatement;
import pgahead.postgres.log.LoggedStatement.End;
import pgahead.util.Printable;
import pgahead.util.Units;

/** A log's statements of one shape: their totals, and a fair sample of their calls. */
final class LoggedQuery {
    private static final int CALLS_KEPT = 200;
    private static final long MAX_CHARACTERS = Units.MB;

    long count;
    long timedCount;
    long preparedCount;
    double ms;
    /** What it keeps in memory. */
    long characters;

    /** By the order in which they were logged. */
    private final TreeMap<Long, Call> calls = new TreeMap<>();

    private final List<Long> places = new ArrayList<>();
    private End surestEnd = End.UNKNOWN;
    private long offered;
    private boolean hasTimesApart;
    private Optional<QueryFile.LeftOut> refusal = Optional.empty();

    boolean hasValues() {
        return !calls.isEmpty();
    }

    /** Distinct, the oldest first. */
    List<Call> calls() {
        return calls.values().stream().distinct().toList();
    }

    /** Where every call is logged and only the slow ones are timed, those are the ones to repeat. */
    boolean wants(LoggedStatement statement) {
        if (statement.timedApart() && !hasTimesApart) {
            hasTimesApart = true;
            calls.clear();
            places.clear();
            offered = 0;
        }
        return !hasTimesApart || statement.ms().isPresent();
    }

    /** Every call has the same chance of being among those that are kept. Returns by how much its characters grew. */
    long offer(Call call, End end, RandomGenerator random) {
        surestEnd = end.compareTo(surestEnd) < 0 ? end : surestEnd;
        long place = offered++;
        long growth = charactersOf(call);
        if (places.size() < CALLS_KEPT && characters < MAX_CHARACTERS) {
            places.add(place);
        } else {
            long slot = random.nextLong(offered);
            if (slot >= places.size()) {
                return 0;
            }
            growth -= charactersOf(Objects.requireNonNull(calls.remove(places.set((int) slot, place))));
        }
        calls.put(place, call);
        characters += growth;
        return growth;
    }

    void refuse(Call call, Unsendable why) {
        if (refusal.isEmpty()) {
            refusal = Optional.of(new QueryFile.LeftOut(
                    "a logged query"
                            + QueryName.of(call.sql())
                                    .map(name -> " (" + Printable.of(name) + ")")
                                    .orElse(""),
                    why.reason));
        }
    }

    /** If none of its calls could be sent as the application did. */
    Optional<QueryFile.LeftOut> asUnsendable() {
        return refusal.filter(_ -> !hasValues());
    }

    /** The call whose end is surest speaks for all. Returns how many were dropped. */
    long dropDoubted(Predicate<End> doubts) {
        if (!doubts.test(surestEnd)) {
            return 0;
        }
        calls.clear();
        return offered;
    }

    /** With what its objects take. */
    private static long charactersOf(Call call) {
        return 250
                + call.sql().length()
                + call.settings().values().stream()
                        .mapToLong(value -> 100 + value.length())
                        .sum()
                + call.parameters().stream()
                        .mapToLong(value -> 64 + value.orElse("").length())
                        .sum();
    }
}
