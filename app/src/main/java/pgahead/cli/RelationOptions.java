package pgahead.cli;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import pgahead.postgres.live.Catalog;
import pgahead.warm.Warm;
import picocli.CommandLine.Option;

/** Picks some of a cluster's relations. */
final class RelationOptions {
    @Option(
            names = "--relation",
            split = ",",
            paramLabel = "NAME",
            description =
                    "A table, with its partitions, indexes and TOAST; an index; or tablespace/database/file, which needs no connection.")
    private List<String> names = new ArrayList<>();

    boolean isGiven() {
        return !names.isEmpty();
    }

    /** A name is looked up even without -d, through the connection that psql would make. */
    List<Catalog.Relation> resolve(Warm warm) throws IOException {
        return warm.resolve(names);
    }
}
