package pgahead.tune.advice;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Checks;

/** How many times a random page costs what a sequential one does, when a share of both comes from the page cache. */
public record CostRatio(
        @JsonProperty("cache_hit") double cacheHit,
        @JsonProperty("ratio") double ratio) {
    public CostRatio {
        Checks.share("cache_hit", cacheHit);
        Checks.figure("ratio", ratio);
    }

    static CostRatio at(double cacheHit, double cachedUs, double sequentialUs, double randomUs) {
        double fromCacheUs = cacheHit * cachedUs;
        return new CostRatio(
                cacheHit, (fromCacheUs + (1 - cacheHit) * randomUs) / (fromCacheUs + (1 - cacheHit) * sequentialUs));
    }

    /** From all cached to none, with the user's own share among them. */
    public static List<CostRatio> table(StorageProfile storage, Optional<Double> cacheHit) {
        return Stream.concat(Stream.of(1.0, 0.99, 0.9, 0.5, 0.1, 0.0), cacheHit.stream())
                .distinct()
                .sorted(Comparator.reverseOrder())
                .map(share -> at(share, storage.cachedReadUs(), storage.sequentialReadUs(), storage.randomReadUs()))
                .toList();
    }
}
