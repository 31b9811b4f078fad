package pgahead.prove;

import java.util.OptionalDouble;
import pgahead.testbed.Testbed;
import pgahead.testbed.Timing;

/**
 * What one turn of a query counts for: a mix of its warm and cold times. A score is the sum over the queries.
 *
 * @param guardsCold whether the mix is only assumed, so that no gain in it may be bought with slower cold runs
 */
record Scoring(double warmShare, boolean guardsCold) {
    static final Scoring COLD = new Scoring(0, false);
    static final Scoring WARM = new Scoring(1, false);

    /** As tune assumes. */
    private static final double ASSUMED_CACHE_HIT = 0.9;

    static Scoring of(Testbed testbed, OptionalDouble cacheHit) {
        return testbed.controlsCache() ? new Scoring(cacheHit.orElse(ASSUMED_CACHE_HIT), cacheHit.isEmpty()) : WARM;
    }

    double ms(Timing timing) {
        return warmShare == 1
                ? timing.warmMs()
                : warmShare * timing.warmMs()
                        + (1 - warmShare) * timing.coldMs().orElseThrow();
    }
}
