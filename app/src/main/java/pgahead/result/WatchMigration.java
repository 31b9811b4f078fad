package pgahead.result;

import static pgahead.result.Migrations.objectsIn;
import static pgahead.result.Migrations.text;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import pgahead.postgres.workload.StatementText;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Brings a saved result of {@code watch} up to date. The first release kept sentences, from which its facts are read back. See {@link Migrations}. */
final class WatchMigration {
    private static final String CLIENT = "client backend";
    private static final String TOAST = " (TOAST)";
    private static final Pattern WAIT = Pattern.compile("(?:goes on |\\), |\\) and )([^(]+) \\((\\d{1,3})%");

    private static final Map<String, String> WAITS_BY_WORDS = Map.of(
            "reads", "reads",
            "the processor", "cpu",
            "other sessions' locks", "locks",
            "WAL and commits", "wal",
            "temporary files", "temporary-files",
            "writes", "writes",
            "the server's internal locks", "internal-locks",
            "waiting for the client", "client",
            "sleeping", "sleep");

    private static final Map<String, String> OUTCOMES = Map.of(
            "No session was seen", "no-sessions",
            "too seldom to tell", "too-few-sessions",
            "Reads are not the problem", "not-reads",
            "The disk is not the problem", "cached-reads",
            "Sessions wait for reads", "reads");

    private static final Map<String, String> LIMITATIONS = Map.of(
            "could not be watched", "interrupted",
            "so their counters were not read", "too-many-relations",
            "To have relations named", "other-databases",
            "track_activities is off", "activities-not-tracked");

    private static final Map<String, String> PATTERNS = Map.of(
            "from TOAST", "toast",
            "as an index scan does", "one-at-a-time",
            "Each run looks up", "one-at-a-time",
            "as a bitmap scan does", "bitmap",
            "as a sequential scan does", "sequential");

    private static final Map<String, String> FORMS = Map.of(
            "Each run looks up", "few-pages",
            "ORDER BY", "ordered-limit",
            "A nested loop", "join",
            "A bitmap scan would", "plain");

    /** By what a finding's summary or remedy said where the setting was at fault. */
    private static final Map<String, String> REPLAY_SETTINGS = Map.of(
            "set recovery_min_apply_delay", "recovery_min_apply_delay",
            "hot_standby_feedback = on", "hot_standby_feedback",
            "Set recovery_prefetch", "recovery_prefetch");

    private WatchMigration() {}

    static void migrate(ObjectNode result) {
        if (!result.has("lock_holders")) {
            result.putArray("lock_holders");
        }
        if (result.has("outcome") || result.has("limitations")) {
            return;
        }
        meaningOf(text(result, "answer"), OUTCOMES).ifPresent(outcome -> result.put("outcome", outcome));
        ArrayNode limitations = result.putArray("limitations");
        result.path("warnings").forEach(warning -> addLimitation(warning.asString(""), limitations));
        result.putArray("unknown_waits");
        result.putArray("processes").addObject().put("name", CLIENT).put("share", 1);
        result.putObject("host_load");
        result.put("logs_statements", true)
                .put("managed", false)
                .put("follower", "possible")
                .put("disk_state", "undetermined");
        result.putObject("memory").put("state", "not-seen");
        result.putArray("memory_curve");
        if (result.path("replay") instanceof ObjectNode replay) {
            replay.putArray("other_waits");
        }
        objectsIn(result.path("findings")).forEach(finding -> migrateFinding(finding, result));
        objectsIn(result.path("queries")).forEach(query -> migrateQuery(query, result));
        objectsIn(result.path("statements")).forEach(runs -> addDatabase(runs, result));
    }

    private static void addLimitation(String warning, ArrayNode limitations) {
        meaningOf(warning, LIMITATIONS).ifPresent(kind -> {
            ArrayNode names = limitations.addObject().put("kind", kind).putArray("names");
            find("run in: (.*)\\.$", warning)
                    .ifPresent(found -> List.of(found.group(1).split(", ", -1)).forEach(names::add));
        });
    }

    private static void migrateFinding(ObjectNode finding, ObjectNode result) {
        String remedy = text(finding, "remedy");
        ArrayNode settings = finding.putArray("settings");
        meaningOf(remedy, REPLAY_SETTINGS)
                .ifPresent(name -> settings.addObject().put("name", name));
        if (remedy.startsWith("Set log_min_duration_statement")) {
            result.put("logs_statements", false);
        }
        if (text(finding, "cause").equals("disk-limit")) {
            result.put("disk_state", "at-limit");
        }
        find("as (\\d[\\d,]*\\.?\\d*) IOPS and (\\d[\\d,]*\\.?\\d*) MB/s", text(finding, "summary"))
                .ifPresent(limit -> result.putObject("disk_limit")
                        .put("source", "profile")
                        .put("iops", Double.parseDouble(limit.group(1).replace(",", "")))
                        .put("mb_per_s", Double.parseDouble(limit.group(2).replace(",", ""))));
    }

    private static void migrateQuery(ObjectNode query, ObjectNode result) {
        String explanation = text(query, "explanation");
        query.put("backend_type", CLIENT).put("parallel_share", 0);
        // That release left values in utility statements.
        if (query.path("query").isString()) {
            query.put("query", new StatementText(text(query, "query")).withoutValues());
        }
        ArrayNode relations = query.putArray("read_relations");
        query.path("relations")
                .valueStream()
                .map(name -> name.asString(""))
                .forEach(name -> relations
                        .addObject()
                        .put("name", name.endsWith(TOAST) ? name.substring(0, name.length() - TOAST.length()) : name)
                        .put("toast", name.endsWith(TOAST)));
        ArrayNode waits = query.putArray("waits");
        if (explanation.startsWith("Its time goes on")) {
            WAIT.matcher(explanation)
                    .results()
                    .forEach(wait -> waits.addObject()
                            .put("name", WAITS_BY_WORDS.getOrDefault(wait.group(1), "other"))
                            .put("share", Integer.parseInt(wait.group(2)) / 100.0));
        } else {
            waits.addObject().put("name", "reads").set("share", query.get("read_wait_share"));
            addReads(query, explanation, result);
        }
    }

    private static void addReads(ObjectNode query, String explanation, ObjectNode result) {
        ObjectNode reads = query.putObject("reads")
                .put("may_be_sequential", explanation.contains("may also be a sequential scan"))
                .put("followable", text(query, "remedy").contains("index follow"));

        meaningOf(explanation, PATTERNS).ifPresent(pattern -> reads.put("pattern", pattern));
        if (text(reads, "pattern").equals("one-at-a-time")) {
            reads.put("form", meaningOf(explanation, FORMS).orElse("other"));
        }
        find("at (random_page_cost) = (\\S+)", explanation)
                .ifPresent(cost ->
                        reads.putObject("setting").put("name", cost.group(1)).put("value", cost.group(2)));
        find("but only (one|\\d+) read", explanation)
                .ifPresent(count -> reads.putObject("setting")
                        .put("name", "effective_io_concurrency")
                        .put("value", count.group(1).replace("one", "1")));
        find("^Raise (io_\\w+)", text(query, "remedy"))
                .ifPresent(workers -> reads.putObject("setting")
                        .put("name", workers.group(1))
                        .set("value", result.path("settings").get(workers.group(1))));
    }

    /** That release added up the runs of all databases, so they are of use only where the query, or else all that ran, was seen in one. */
    private static void addDatabase(ObjectNode runs, ObjectNode result) {
        List<ObjectNode> seen = objectsIn(result.path("queries"))
                .filter(query -> query.path("query_id").equals(runs.path("query_id")))
                .toList();
        List<String> databases = (seen.isEmpty() ? objectsIn(result.path("queries")) : seen.stream())
                .map(query -> text(query, "database"))
                .distinct()
                .toList();
        if (databases.size() == 1) {
            runs.put("database", databases.getFirst());
        }
    }

    /** Each sentence holds one of the phrases at most. */
    private static Optional<String> meaningOf(String sentence, Map<String, String> byPhrase) {
        return byPhrase.entrySet().stream()
                .filter(entry -> sentence.contains(entry.getKey()))
                .map(Map.Entry::getValue)
                .findFirst();
    }

    private static Optional<MatchResult> find(String pattern, String sentence) {
        return Pattern.compile(pattern).matcher(sentence).results().findFirst();
    }
}
