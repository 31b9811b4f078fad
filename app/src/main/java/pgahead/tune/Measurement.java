package pgahead.tune;

import java.util.List;
import java.util.Optional;
import pgahead.host.Machine;
import pgahead.postgres.live.ServerIdentity;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.TablespaceDisk;

/**
 * What was measured of a server's disks.
 *
 * @param warnings they stay with the measurement when it is advised from again
 * @param tablespaces the other disks; empty if they could not be looked for
 * @param server the one through which it was measured
 */
public record Measurement(
        Machine machine,
        List<String> warnings,
        StorageProfile storage,
        Optional<List<TablespaceDisk>> tablespaces,
        Optional<ServerIdentity> server) {
    public Measurement {
        warnings = List.copyOf(warnings);
        tablespaces = tablespaces.map(List::copyOf);
    }
}
