package pgahead.advice;

import java.util.Collections;
import java.util.Map;
import java.util.NavigableMap;

/** The rule by which a number is picked from measured candidates. */
final class Choice {
    /** A gain below this is not worth more queueing, memory or processes. */
    static final double TOLERANCE = 1.12;

    private static final double MAX_NOISE = 0.15;

    private Choice() {}

    /** About two standard errors of the ratio of two medians, each of that many rounds with this spread. */
    static double noise(double spread, int rounds) {
        return Math.min(MAX_NOISE, 2.6 * spread / Math.sqrt(Math.max(1, rounds)));
    }

    /** The least candidate whose cost is as low as any, within the tolerance and the noise. */
    static int leastNearBest(NavigableMap<Integer, Double> costByCandidate, double noise) {
        double goodEnough = (TOLERANCE + noise) * Collections.min(costByCandidate.values());
        return costByCandidate.entrySet().stream()
                .filter(entry -> entry.getValue() <= goodEnough)
                .map(Map.Entry::getKey)
                .findFirst()
                .orElseThrow();
    }
}
