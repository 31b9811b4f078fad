package pgahead.tune.profile;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import pgahead.host.Machine;

/** A device other than the data directory's, and the tablespaces on it. */
public record TablespaceDisk(
        @JsonProperty("names") List<String> names,
        @JsonProperty("machine") Machine machine,
        @JsonProperty("storage") StorageProfile storage) {
    public TablespaceDisk {
        names = List.copyOf(names);
    }
}
