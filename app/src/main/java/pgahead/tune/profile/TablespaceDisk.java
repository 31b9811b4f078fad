package pgahead.tune.profile;

import java.util.List;

/** A device other than the data directory's, and the tablespaces on it. */
public record TablespaceDisk(List<String> names, Machine machine, StorageProfile storage) {
    public TablespaceDisk {
        names = List.copyOf(names);
    }
}
