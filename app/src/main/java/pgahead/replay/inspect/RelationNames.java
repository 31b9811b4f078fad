package pgahead.replay.inspect;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.Catalog;
import pgahead.postgres.live.LiveServer;
import pgahead.util.BadInputException;
import pgahead.wal.WalReader;

/**
 * The names that a server has for the relations of one database, and the shared ones.
 *
 * @param byLocator by {@code tablespace/database/file}
 */
public record RelationNames(Optional<String> systemIdentifier, Map<String, String> byLocator) {
    public static final RelationNames NONE = new RelationNames(Optional.empty(), Map.of());

    public static RelationNames ask(Connector connector) throws IOException {
        try (Session session = connector.open()) {
            return new RelationNames(
                    Optional.of(new LiveServer(session).identity().systemIdentifier())
                            .filter(known -> !known.isEmpty()),
                    new Catalog(session)
                            .all().stream()
                                    .collect(Collectors.toMap(
                                            relation -> relation.file().locator(),
                                            relation -> relation.name()
                                                    + (relation.kind().startsWith("toast")
                                                            ? " (" + relation.kind() + ")"
                                                            : ""),
                                            (first, _) -> first)));
        }
    }

    public Optional<String> of(String locator) {
        return Optional.ofNullable(byLocator.get(locator));
    }

    /** Another cluster's numbers would give wrong names without any sign. */
    public void requireClusterOf(WalReader reader) {
        if (systemIdentifier.isPresent() && !systemIdentifier.get().equals(String.valueOf(reader.systemIdentifier()))) {
            throw new BadInputException(
                    "this WAL is of another cluster than the server that -d names; connect to its primary or one of its standbys, or leave -d out");
        }
    }
}
