package pgahead.tune.advice;

import pgahead.tune.profile.StorageProfile;

/**
 * The mix of cached and uncached queries that advice is weighed for.
 *
 * <p>A server's measured wait moves from minute to minute, and advice must not. So the wait only picks one of three states.
 * A hit ratio alone would say little: 5% of misses is nearly all of the time on a cloud volume, and a third of it on flash.
 */
public record CacheMix(Kind kind, double hitShare) {
    public enum Kind {
        /** The user gave the share. */
        GIVEN,
        UNKNOWN,
        CACHED,
        SOMETIMES_WAITS,
        MOSTLY_WAITS
    }

    /** Where nothing is known, one query in twenty is taken to find its pages uncached. */
    public static final double USUAL_HIT_SHARE = 0.95;

    public static final double MOSTLY_CACHED_HIT_SHARE = 0.99;
    public static final double MOSTLY_UNCACHED_HIT_SHARE = 0.1;

    // Shares of the queries' time. There are only three states, so that advice does not move with every sample.
    static final double SOMETIMES_WAITS_FROM = 0.1;
    private static final double MOSTLY_WAITS_FROM = 0.5;

    /** About what a query spends on a page that it looks up, beside any wait for it. */
    private static final double PAGE_WORK_US = 5;

    public static CacheMix of(ServerFacts server, StorageProfile storage) {
        if (server.givenCacheHit().isPresent()) {
            return new CacheMix(Kind.GIVEN, server.givenCacheHit().get());
        }
        if (server.diskWait().isEmpty()) {
            return new CacheMix(Kind.UNKNOWN, USUAL_HIT_SHARE);
        }
        double wait = server.diskWait().get().share();
        if (wait < SOMETIMES_WAITS_FROM) {
            return new CacheMix(Kind.CACHED, 1);
        }
        // Each state is weighed at its bad end, since a server's bad minutes are the ones that settings can mend.
        return wait < MOSTLY_WAITS_FROM
                ? new CacheMix(Kind.SOMETIMES_WAITS, hitShareAt(MOSTLY_WAITS_FROM, storage, MOSTLY_CACHED_HIT_SHARE))
                : new CacheMix(Kind.MOSTLY_WAITS, hitShareAt(0.9, storage, USUAL_HIT_SHARE));
    }

    boolean isAllCached() {
        return hitShare == 1;
    }

    /** The share of hits at which look-ups on this disk wait for so much of their time. */
    private static double hitShareAt(double waitShare, StorageProfile storage, double most) {
        double missShare = waitShare / (1 - waitShare) * PAGE_WORK_US / storage.randomReadUs();
        return Math.round(100 * Math.clamp(1 - missShare, MOSTLY_UNCACHED_HIT_SHARE, most)) / 100.0;
    }
}
