package pgahead.advice;

import java.util.Collections;
import java.util.Map;
import java.util.NavigableMap;

/** The rule by which a number is picked from measured candidates. */
final class Choice {
    /** A difference below this is noise on most machines, and not worth more queueing, memory or processes on any. */
    static final double TOLERANCE = 1.12;

    private Choice() {}

    /** The least candidate whose cost is as low as any, within the tolerance. */
    static int leastNearBest(NavigableMap<Integer, Double> costByCandidate) {
        double goodEnough = TOLERANCE * Collections.min(costByCandidate.values());
        return costByCandidate.entrySet().stream()
                .filter(entry -> entry.getValue() <= goodEnough)
                .map(Map.Entry::getKey)
                .findFirst()
                .orElseThrow();
    }
}
