package pgahead.warm;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import pgahead.pagecache.Eviction;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.live.Catalog;
import pgahead.prefetch.budget.Budgets;
import pgahead.util.BadInputException;
import pgahead.util.Io;
import pgahead.util.Progress;

/** The entry to the {@code warm} commands, on one cluster. */
public final class Warm {
    private final DataDirectory data;
    private final ClusterFiles cluster;
    private final Io.Supplier<Session> connect;

    /** {@code connect} opens a session to the cluster's own server, and is called only where one is needed. */
    public Warm(DataDirectory data, Io.Supplier<Session> connect) throws IOException {
        this.data = data;
        this.connect = connect;
        cluster = ClusterFiles.of(data);
    }

    /** Each is a name as SQL reads one, or {@code tablespace/database/file}, which needs no server. */
    public List<Catalog.Relation> resolve(List<String> names) throws IOException {
        Set<Catalog.Relation> relations = new LinkedHashSet<>();
        List<String> named = new ArrayList<>();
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
            try (Session session = connect.get()) {
                for (String name : named) {
                    relations.addAll(new Catalog(session).familyOf(name));
                }
            }
        }
        return List.copyOf(relations);
    }

    /** Of the chosen relations, or of all if there are none; those get their names only {@code withServer}. */
    public CacheStatus status(List<Catalog.Relation> chosen, boolean withServer) throws IOException {
        try (Session session = withServer && chosen.isEmpty() ? connect.get() : null) {
            return CacheStatus.take(
                    cluster, session == null ? Optional.empty() : Optional.of(new Catalog(session)), chosen);
        }
    }

    /** Adds how much of a snapshot is cached. */
    public CacheStatus status(List<Catalog.Relation> chosen, boolean withServer, SnapshotSource snapshot)
            throws IOException {
        Snapshot.verify(snapshot);
        SnapshotCoverage coverage = SnapshotCoverage.of(snapshot, data, chosen);
        return status(chosen, withServer).with(coverage);
    }

    public Saving.Result save(Saving.Destination destination, boolean withServer) throws IOException {
        try (Session session = withServer ? connect.get() : null) {
            return Saving.save(data, Optional.ofNullable(session), destination);
        }
    }

    /** Stores a snapshot that another server of this cluster has made, under the same guard against a cold one. */
    public Saving.Result saveFrom(SnapshotSource source, Saving.Destination destination) throws IOException {
        return Saving.saveFrom(source, data, destination);
    }

    public static Saving.Result saveThroughSql(Session session, Saving.Destination destination) throws IOException {
        return Saving.saveThroughSql(session, destination);
    }

    /** The request must have a snapshot, and no relations. */
    public static Loading.Result loadThroughSql(
            Session session, Loading.Request request, Progress progress, BooleanSupplier stopped) throws IOException {
        return new LoadingThroughSql(session, request, progress, stopped).run();
    }

    /** The budgets must have the request's limit. */
    public Loading.Result load(Loading.Request request, Budgets budgets, Progress progress, BooleanSupplier stopped)
            throws IOException {
        return new Loading(data, request, budgets, progress, stopped).run();
    }

    /** Returns what is cached afterwards. */
    public CacheStatus evict(List<Catalog.Relation> chosen) throws IOException {
        Eviction.ofFiles(chosen.stream()
                .flatMap(relation -> cluster.pathsOf(relation.file()).stream())
                .toList());
        return status(chosen, false);
    }
}
