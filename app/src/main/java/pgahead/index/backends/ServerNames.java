package pgahead.index.backends;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.live.Catalog;
import pgahead.postgres.live.LiveServer;
import pgahead.util.BadInputException;
import pgahead.util.Caches;
import pgahead.util.FollowerLog;

/** Asks the server about relations, if the user gave a connection. That is seldom, so none is kept open. For any thread. */
public final class ServerNames {
    private static final Duration ANSWER_TIME = Duration.ofSeconds(3);
    private static final int MAX_NAMES = 10_000;

    private final DataDirectory data;
    private final Optional<Connector> connector;
    private final FollowerLog log;
    private final Map<RelationFile, String> names = Caches.ofAtMost(MAX_NAMES);

    public ServerNames(DataDirectory data, Optional<Connector> connector, FollowerLog log) {
        this.data = data;
        this.connector = connector;
        this.log = log;
    }

    /** A connection that will never work is the user's mistake, and is refused. The server may just be down, though. */
    public void checkConnection() {
        try {
            if (connector.isPresent()) {
                connect().close();
            }
        } catch (IOException failure) {
            log.once(failure.getMessage() + "; trying again when it is needed");
        }
    }

    public void add(List<Catalog.Relation> relations) {
        relations.forEach(relation -> names.put(relation.file(), relation.name()));
    }

    /** Never waits. A relation whose name is not known goes by its numbers. */
    public String known(RelationFile relation) {
        return names.getOrDefault(relation, relation.locator());
    }

    public String lookUp(RelationFile relation) {
        try {
            if (connector.isPresent() && !names.containsKey(relation)) {
                withIndexes(relation);
            }
        } catch (IOException failure) {
            log.once(String.valueOf(failure.getMessage()));
        }
        return known(relation);
    }

    boolean canConnect() {
        return connector.isPresent();
    }

    List<RelationFile> withIndexes(RelationFile relation) throws IOException {
        try (Session session = connect()) {
            List<Catalog.Relation> found = new Catalog(session).withIndexes(relation);
            add(found);
            return found.stream().map(Catalog.Relation::file).toList();
        } catch (BadInputException changedMeanwhile) {
            throw new IOException(changedMeanwhile.getMessage(), changedMeanwhile);
        }
    }

    Session connect() throws IOException {
        Session session = LiveServer.connectTo(data, connector.orElseThrow());
        session.awaitAnswersFor(ANSWER_TIME);
        return session;
    }
}
