package pgahead.result;

import tools.jackson.databind.node.ObjectNode;

/** Brings a saved result of {@code prove} up to date. See {@link Migrations}. */
final class ProveMigration {
    private ProveMigration() {}

    static void migrate(ObjectNode result) {
        if (!result.hasNonNull("current_is_default")) {
            result.put("current_is_default", !result.hasNonNull("server"));
        }
    }
}
