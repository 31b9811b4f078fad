package pgahead.tune.advice;

import java.util.Collections;
import java.util.Map;
import java.util.NavigableMap;

/** The rule by which a number is picked from measured candidates. */
final class Choice {
    /** A gain below this is not worth more queueing, memory or processes. */
    static final double TOLERANCE = 1.12;

    /** Fixed, since an allowance that followed each run's spread would itself move the advice. */
    private static final double NOISE = 0.04;

    private Choice() {}

    /** The least candidate whose cost is as low as any, within the tolerance and the noise. */
    static int leastNearBest(NavigableMap<Integer, Double> costByCandidate) {
        double goodEnough = (TOLERANCE + NOISE) * Collections.min(costByCandidate.values());
        return costByCandidate.entrySet().stream()
                .filter(entry -> entry.getValue() <= goodEnough)
                .map(Map.Entry::getKey)
                .findFirst()
                .orElseThrow();
    }
}
