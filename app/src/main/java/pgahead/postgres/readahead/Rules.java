package pgahead.postgres.readahead;

import pgahead.postgres.settings.Feature;
import pgahead.stream.engine.Policy;

/** PostgreSQL's read-ahead rules, as policies. A hit is a held block; to PostgreSQL a page-cache hit is a miss. */
public enum Rules {
    /** The bitmap ramp of 13 to 17, and the one-block sequential scan of 13 to 16. */
    PG16,
    PG17,
    PG18,
    PG19;

    /** The rules by which a major version runs a sequential or a bitmap scan. */
    public static Rules of(int version, boolean sequential) {
        if (Feature.ASYNCHRONOUS_IO.isIn(version)) {
            return Feature.DISTANCE_GROWS_ON_WAITS.isIn(version) ? PG19 : PG18;
        }
        return Feature.READ_STREAM.isIn(version) && sequential ? PG17 : PG16;
    }

    /** Whether these rules know of reads that finish by themselves, on workers or io_uring. */
    public boolean readsAsynchronously() {
        return this == PG18 || this == PG19;
    }

    public Policy newPolicy(ScanSettings settings) {
        return switch (this) {
            case PG16 -> new BitmapRamp(settings);
            case PG17 -> new Pg17Stream(settings);
            case PG18 -> new Pg18Stream(settings);
            case PG19 -> new Pg19Stream(settings);
        };
    }
}
