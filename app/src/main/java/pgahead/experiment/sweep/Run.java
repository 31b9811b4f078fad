package pgahead.experiment.sweep;

import java.util.Optional;
import pgahead.stream.StreamStatistics;
import pgahead.stream.policy.Merging;

/**
 * One timed pass over a workload.
 *
 * @param finished false if it was stopped early
 * @param verified whether the cache is known to have been in the state asked for
 * @param chosen how the adaptive policy was merging at the end
 */
public record Run(
        double millis,
        boolean finished,
        boolean verified,
        StreamStatistics statistics,
        Optional<Merging> chosen,
        Optional<String> fallbackReason) {}
