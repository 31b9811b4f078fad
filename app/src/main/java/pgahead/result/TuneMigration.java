package pgahead.result;

import static pgahead.result.Migrations.objectsIn;
import static pgahead.result.Migrations.text;

import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Brings a saved result of {@code tune} up to date. See {@link Migrations}. */
final class TuneMigration {
    /** The settings that the first release advised for standbys only. */
    private static final List<String> FOR_REPLAY =
            List.of("recovery_prefetch", "wal_decode_buffer_size", "recovery_init_sync_method");

    private TuneMigration() {}

    static void migrate(ObjectNode result) {
        if (!result.hasNonNull("page_cost_by_cache_hit")) {
            result.putArray("page_cost_by_cache_hit");
        }
        if (!result.hasNonNull("facts")) {
            result.set("facts", factsOf(result));
        }
    }

    /** The first release kept no facts, but its advice and its list of the server's settings tell most of them. */
    private static ObjectNode factsOf(ObjectNode result) {
        ObjectNode facts = result.objectNode();
        boolean sawServer = !result.path("current_is_default").asBoolean(true);
        JsonNode version = result.at("/in_force/version");
        facts.set(
                "version",
                version.isNumber()
                        ? version
                        : result.hasNonNull("pg_version")
                                ? result.get("pg_version")
                                : result.path("storage").get("scan_version"));
        if (!sawServer && !result.at("/run/command_line").asString("").contains("--pg-version")) {
            facts.put("version_assumed", "the saved result does not show that it was given");
        }
        facts.put("origin", !sawServer ? "defaults" : result.hasNonNull("in_force") ? "server" : "files");
        // Its estimate of the cache hits was not measured, so only a share that the user gave is kept.
        if (!result.path("cache_hit").equals(result.at("/in_force/cache_hit_estimate/share"))) {
            facts.set("given_cache_hit", result.get("cache_hit"));
        }
        facts.put(
                "standby", objectsIn(result.path("advice")).anyMatch(next -> FOR_REPLAY.contains(text(next, "name"))));
        facts.put("io_uring_proved", false);
        facts.putObject("fixed");
        facts.putArray("caveats");
        ObjectNode settings = facts.putObject("settings");
        ArrayNode tablespaces = facts.putArray("tablespaces");
        if (sawServer) {
            addSettings(result, settings);
            addTablespaces(result, tablespaces);
        }
        return facts;
    }

    private static void addSettings(ObjectNode result, ObjectNode settings) {
        objectsIn(result.path("advice"))
                .filter(next -> text(next, "scope").equalsIgnoreCase("server"))
                .forEach(next -> settings.putObject(text(next, "name"))
                        .put("value", text(next, "current"))
                        .put("source", text(next, "source")));
        objectsIn(result.at("/in_force/settings"))
                .forEach(next -> settings.putObject(text(next, "name"))
                        .put("value", text(next, "value"))
                        .put("source", text(next, "source")));
    }

    private static void addTablespaces(ObjectNode result, ArrayNode tablespaces) {
        objectsIn(result.path("advice"))
                .filter(next ->
                        next.hasNonNull("tablespace") && text(next, "source").equals("tablespace"))
                .collect(Collectors.groupingBy(next -> text(next, "tablespace"), TreeMap::new, Collectors.toList()))
                .forEach((name, advice) -> {
                    ObjectNode options = tablespaces
                            .addObject()
                            .put("name", name)
                            .put("on_data_disk", false)
                            .putObject("options");
                    advice.forEach(next -> options.put(text(next, "name"), text(next, "current")));
                });
    }
}
