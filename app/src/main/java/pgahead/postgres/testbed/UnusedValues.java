package pgahead.postgres.testbed;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.NearbyValues;
import pgahead.postgres.workload.QueryUse;

/** Hands out each of a query's sets of values once, so that every candidate has first reads of its own. */
final class UnusedValues {
    private static final int MAX_DRAWS = 100;

    private final Deque<Call> given;
    private final Set<Call> known;
    private final Optional<NearbyValues> nearby;
    private final SplittableRandom random = new SplittableRandom();
    private boolean madeUp;

    UnusedValues(QueryUse use) {
        given = new ArrayDeque<>(use.hasValuesToSpare() ? use.calls() : List.of());
        known = new HashSet<>(use.calls());
        nearby = use.nearbyValues();
    }

    /** Empty when there are none left. */
    Optional<Call> next() {
        if (!madeUp && !given.isEmpty()) {
            return Optional.of(given.removeFirst());
        }
        madeUp = nearby.isPresent();
        return nearby.flatMap(values -> Stream.generate(() -> values.next(random))
                .limit(MAX_DRAWS)
                .filter(known::add)
                .findFirst());
    }

    /** For when the given ones prove to be cached. Returns false if there is nothing to turn to. */
    boolean turnToMadeUp() {
        boolean turns = !madeUp && nearby.isPresent();
        madeUp |= turns;
        return turns;
    }

    boolean areMadeUp() {
        return madeUp;
    }
}
