package pgahead.prove.trial;

import java.time.Duration;
import java.util.Optional;
import pgahead.tune.SavedTune;
import pgahead.util.UntrustedException;

/**
 * What both kinds of proof take.
 *
 * @param saved if given, the disk is not measured, and its advice and its server's settings are used
 * @param statementTime the limit for one statement, in place of the usual one
 */
public record ProofOptions(Optional<SavedTune> saved, Duration time, Optional<Duration> statementTime) {
    public ProofOptions {
        if (saved.filter(tuned -> !tuned.storage().trusted()).isPresent()) {
            throw new UntrustedException("the profile holds a measurement that cannot be trusted; measure again");
        }
    }
}
