package pgahead.result;

import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The one place that knows what earlier releases saved. A migration adds the fields that a result lacks, so that the rest of pgahead
 * sees only today's shape.
 *
 * <p>Every result of its command passes through it, so it must leave a current one as it is. The file may be damaged: a migration skips
 * what is of the wrong kind, and the reading that follows names the field.
 */
final class Migrations {
    private static final Consumer<ObjectNode> ADVICE = AdviceMigration::migrate;
    private static final Map<String, Consumer<ObjectNode>> BY_COMMAND = Map.of(
            "tune",
            ADVICE.andThen(TuneMigration::migrate),
            "prove",
            ADVICE.andThen(ProveMigration::migrate),
            "watch",
            WatchMigration::migrate);

    private Migrations() {}

    /** Empty for a command whose result has not changed, which is then read without a tree. */
    static Optional<Consumer<ObjectNode>> of(String command) {
        return Optional.ofNullable(BY_COMMAND.get(command));
    }

    static Stream<ObjectNode> objectsIn(JsonNode list) {
        return list.valueStream().filter(JsonNode::isObject).map(ObjectNode.class::cast);
    }

    static String text(JsonNode holder, String field) {
        return holder.path(field).asString("");
    }
}
