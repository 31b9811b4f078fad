package pgahead.result;

import tools.jackson.databind.node.ObjectNode;

/** Brings a saved result of {@code tune} up to date. See {@link Migrations}. */
final class TuneMigration {
    private TuneMigration() {}

    static void migrate(ObjectNode result) {}
}
