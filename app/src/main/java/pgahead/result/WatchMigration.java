package pgahead.result;

import tools.jackson.databind.node.ObjectNode;

/** Brings a saved result of {@code watch} up to date. See {@link Migrations}. */
final class WatchMigration {
    private WatchMigration() {}

    static void migrate(ObjectNode result) {}
}
