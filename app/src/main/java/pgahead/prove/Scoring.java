package pgahead.prove;

import java.util.Optional;
import pgahead.postgres.testbed.Testbed;
import pgahead.postgres.testbed.Timing;
import pgahead.tune.advice.CacheMix;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.StorageProfile;

/**
 * What one turn of a query counts for: a mix of its warm and cold times. A score is the sum over the queries.
 *
 * @param guardsCold whether the mix is only assumed, so that no gain in it may be bought with slower cold runs
 */
record Scoring(double warmShare, boolean guardsCold) {
    static final Scoring COLD = new Scoring(0, false);
    static final Scoring WARM = new Scoring(1, false);

    /** The mix is the one that tune weighed its advice for. */
    static Scoring of(Testbed testbed, ServerFacts server, Optional<StorageProfile> storage) {
        double hitShare =
                storage.map(disk -> CacheMix.of(server, disk).hitShare()).orElse(CacheMix.USUAL_HIT_SHARE);
        return testbed.controlsCache()
                ? new Scoring(hitShare, server.givenCacheHit().isEmpty())
                : WARM;
    }

    double ms(Timing timing) {
        return warmShare == 1
                ? timing.warmMs()
                : warmShare * timing.warmMs()
                        + (1 - warmShare) * timing.coldMs().orElseThrow();
    }
}
