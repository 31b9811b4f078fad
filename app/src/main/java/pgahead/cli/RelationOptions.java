package pgahead.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import pgahead.cache.ClusterFiles;
import pgahead.common.BadInputException;
import pgahead.config.DataDirectory;
import pgahead.sql.Session;
import pgahead.warm.Catalog;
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
    List<Catalog.Relation> resolve(DataDirectory data, ConnectionOptions connection, PrintWriter err)
            throws IOException {
        Set<Catalog.Relation> relations = new LinkedHashSet<>();
        List<String> named = new ArrayList<>();
        ClusterFiles cluster = ClusterFiles.of(data);
        for (String name : names) {
            Optional<Catalog.Relation> located = Catalog.located(name.strip());
            if (located.isEmpty()) {
                named.add(name.strip());
            } else if (cluster.filesOf(located.get().file()).isEmpty()) {
                throw new BadInputException("there is no relation " + name + " in " + data.path());
            } else {
                relations.add(located.get());
            }
        }
        if (!named.isEmpty()) {
            try (Session session = connection.openTo(data, err)) {
                for (String name : named) {
                    relations.addAll(new Catalog(session).familyOf(name));
                }
            }
        }
        return List.copyOf(relations);
    }
}
