package pgahead.prove.trial;

import java.util.Optional;
import pgahead.postgres.testbed.Timing;
import pgahead.prove.result.ProveResult;
import pgahead.tune.CacheHit;
import pgahead.tune.advice.CacheMix;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.StorageProfile;

/**
 * What one turn of a query counts for: a mix of its warm and cold times. A score is the sum over the queries.
 *
 * @param guardsCold whether the user has not stated the mix, so that no gain in it may be bought with slower cold runs
 * @param basis a sentence on how the mix was measured, if it was
 */
public record Scoring(double warmShare, boolean guardsCold, Optional<String> basis) {
    public static final Scoring COLD = new Scoring(0, false, Optional.empty());
    public static final Scoring WARM = new Scoring(1, false, Optional.empty());

    /** The mix that the user gave, or was measured just now, or that tune weighed its advice for. */
    public static Scoring of(ServerFacts server, Optional<StorageProfile> storage, Optional<CacheHit> measured) {
        double hitShare = server.givenCacheHit()
                .or(() -> measured.map(hit -> Math.round(1000 * hit.share()) / 1000.0))
                .or(() -> storage.map(disk -> CacheMix.of(server, disk).hitShare()))
                .orElse(CacheMix.USUAL_HIT_SHARE);
        return new Scoring(hitShare, server.givenCacheHit().isEmpty(), measured.map(CacheHit::basis));
    }

    public ProveResult.Score score() {
        return new ProveResult.Score(warmShare, basis);
    }

    /** A turn without a cold run that can be compared counts as its repeat. */
    public double ms(Timing timing) {
        return timing.comparableCold()
                ? warmShare * timing.warmMs()
                        + (1 - warmShare) * timing.coldMs().orElseThrow()
                : timing.warmMs();
    }
}
