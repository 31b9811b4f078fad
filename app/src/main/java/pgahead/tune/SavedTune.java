package pgahead.tune;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Optional;
import pgahead.host.Machine;
import pgahead.postgres.live.ServerIdentity;
import pgahead.postgres.settings.Advice;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.TablespaceDisk;

/** The parts of a saved result that advice is made from again. */
public record SavedTune(
        @JsonProperty("machine") Machine machine,
        @JsonProperty("warnings") List<String> warnings,
        @JsonProperty("storage") StorageProfile storage,
        @JsonProperty("tablespaces") Optional<List<TablespaceDisk>> tablespaces,
        @JsonProperty("server") Optional<ServerIdentity> server,
        @JsonProperty("facts") ServerFacts serverFacts,
        @JsonProperty("in_force") Optional<ServerReport> inForce,
        @JsonProperty("advice") Optional<List<Advice>> advice) {

    public Measurement measurement() {
        return new Measurement(machine, warnings, storage, tablespaces, server);
    }
}
