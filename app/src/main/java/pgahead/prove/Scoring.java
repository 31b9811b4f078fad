package pgahead.prove;

import java.util.Optional;
import pgahead.postgres.testbed.Testbed;
import pgahead.postgres.testbed.Timing;
import pgahead.tune.CacheHit;
import pgahead.tune.advice.CacheMix;
import pgahead.tune.advice.ServerFacts;

/**
 * What one turn of a query counts for: a mix of its warm and cold times. A score is the sum over the queries.
 *
 * @param guardsCold whether the user has not stated the mix, so that no gain in it may be bought with slower cold runs
 * @param basis a sentence on how the mix was measured, if it was
 */
record Scoring(double warmShare, boolean guardsCold, Optional<String> basis) {
    static final Scoring COLD = new Scoring(0, false, Optional.empty());
    static final Scoring WARM = new Scoring(1, false, Optional.empty());

    /** The mix that the user gave, or was measured just now, or that tune weighed its advice for. */
    static Scoring of(Testbed testbed, Proof.Request request) {
        ServerFacts server = request.server();
        double hitShare = server.givenCacheHit()
                .or(() -> request.measuredCacheHit().map(measured -> Math.round(1000 * measured.share()) / 1000.0))
                .or(() ->
                        request.storage().map(disk -> CacheMix.of(server, disk).hitShare()))
                .orElse(CacheMix.USUAL_HIT_SHARE);
        return testbed.comparesCold()
                ? new Scoring(
                        hitShare,
                        server.givenCacheHit().isEmpty(),
                        request.measuredCacheHit().map(CacheHit::basis))
                : WARM;
    }

    /** A turn without a cold run that can be compared counts as its repeat. */
    double ms(Timing timing) {
        return timing.comparableCold()
                ? warmShare * timing.warmMs()
                        + (1 - warmShare) * timing.coldMs().orElseThrow()
                : timing.warmMs();
    }
}
