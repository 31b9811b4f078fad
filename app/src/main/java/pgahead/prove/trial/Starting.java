package pgahead.prove.trial;

import java.util.List;
import java.util.Optional;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.Settings;
import pgahead.prove.result.Candidate;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.StorageProfile;

/**
 * What a proof starts from.
 *
 * @param storage of the server's disk, if that was measured
 * @param tuneAdvice from that profile
 */
public record Starting(ServerFacts server, Optional<StorageProfile> storage, List<Advice> tuneAdvice) {
    public Settings current() {
        return Settings.of(server.version(), server::current);
    }

    public List<Advice> tuneChanges() {
        return tuneAdvice.stream().filter(Advice::changes).toList();
    }

    /** Empty without a profile. */
    public Optional<Settings> advised(Settings current) {
        return storage.map(_ -> current.following(tuneChanges()));
    }

    public Settings ruleOfThumb(Settings current) {
        Settings usual = Candidate.ruleOfThumb(current, advised(current), storage);
        return PageCosts.at(usual, PageCosts.of(server).inServersUnits(PageCosts.valueOf(usual)));
    }
}
