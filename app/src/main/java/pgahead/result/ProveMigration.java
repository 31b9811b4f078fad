package pgahead.result;

import static pgahead.result.Migrations.objectsIn;
import static pgahead.result.Migrations.text;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Brings a saved result of {@code prove} up to date. See {@link Migrations}.
 *
 * <p>Before results had an outcome, their winner and their advice could be settings that had been timed as slower, or not timed at all.
 * The outcome is therefore worked out from the ratios, and what they do not prove is kept as tune's advice, which nothing applies.
 */
final class ProveMigration {
    private static final String DEFAULT = "default";

    /** As the proofs of those results would be judged now. */
    private static final double WORTHWHILE_GAIN = 1.25;

    /** How their warnings began that are now made from the facts. */
    private static final List<String> RESTATED = List.of(
            "In the search",
            "A LIMIT without a full ORDER BY",
            "These queries give other",
            "These queries did not finish");

    private static final List<String> RESTATED_FOR_QUERIES =
            List.of("No first read waited", "The runs compared are repeats");

    private ProveMigration() {}

    static void migrate(ObjectNode result) {
        if (result.has("outcome")) {
            return;
        }
        if (!result.hasNonNull("current_is_default")) {
            result.put("current_is_default", !result.hasNonNull("server"));
        }
        result.put("interrupted", false);
        result.put(
                "version_assumed",
                isScratch(result)
                        && !result.hasNonNull("server")
                        && !result.at("/run/command_line").asString("").contains(" --pg-"));
        Stream.of("not_timed", "shortened", "refused_methods").forEach(result::putArray);
        objectsIn(result.path("queries")).forEach(query -> query.put("ties", false));
        objectsIn(result.path("candidates")).forEach(ProveMigration::addStanding);
        addNotes(result);
        Optional<ObjectNode> proved = objectsIn(result.path("candidates"))
                .filter(candidate -> candidate.path("name").equals(result.path("winner"))
                        && candidate.at("/overall/high").asDouble(1) < 1)
                .findFirst();
        withdrawUnproved(result, proved);
        if (proved.isPresent()) {
            result.put("outcome", "proved");
        } else {
            addOtherOutcome(result);
        }
        withdrawUnearnedEffects(result);
    }

    private static void addStanding(ObjectNode candidate) {
        double low = candidate.at("/overall/low").asDouble(1);
        double high = candidate.at("/overall/high").asDouble(1);
        String standing;
        if (low == 1 && high == 1) {
            standing = "same";
        } else if (low > 1) {
            standing = "slower";
        } else if (high < 1) {
            standing = candidate.at("/cold/low").asDouble(1) > 1 ? "slower-cold" : "faster";
        } else {
            standing = low * WORTHWHILE_GAIN >= 1 ? "no-gain" : "undecided";
        }
        candidate.put("standing", standing);
        objectsIn(candidate.path("queries"))
                .filter(query -> !query.hasNonNull("cold"))
                .forEach(query -> query.set("overall", query.get("warm")));
    }

    private static void addNotes(ObjectNode result) {
        ArrayNode notes = result.putArray("notes");
        List<String> restated = Stream.concat(
                        RESTATED.stream(),
                        RESTATED_FOR_QUERIES.stream().filter(_ -> result.hasNonNull("change_request")))
                .toList();
        result.path("warnings")
                .valueStream()
                .filter(warning -> restated.stream().noneMatch(warning.asString("")::startsWith))
                .forEach(notes::add);
        String earlier =
                "An earlier pgahead saved this result. Its intervals are of 95% each, and do not allow for their number.";
        if (result.path("setup") instanceof ObjectNode setup && !setup.hasNonNull("score")) {
            // On a running server it compared repeats alone.
            setup.putObject("score")
                    .put(
                            "warm_share",
                            setup.hasNonNull("server")
                                    ? 1
                                    : setup.path("cache_hit").asDouble(0.5));
            earlier += " Its ratios for all queries are geometric means, and not totals.";
        }
        notes.add(earlier);
    }

    /** Leaves as changes only those that the proved winner was timed with. */
    private static void withdrawUnproved(ObjectNode result, Optional<ObjectNode> proved) {
        ArrayNode tunes = result.putArray("tune_advice");
        objectsIn(result.path("advice"))
                .filter(advice -> !advice.path("value").equals(advice.path("current")))
                .filter(advice -> {
                    String name = text(advice, "name");
                    return !text(advice, "scope").equalsIgnoreCase("server")
                            || (isScratch(result) && name.equals("effective_cache_size"))
                            || proved.filter(winner -> winner.path("settings").has(name))
                                    .isEmpty();
                })
                .forEach(advice -> {
                    tunes.add(advice.deepCopy().put("outcome", "change"));
                    advice.put("outcome", "not-measured").put("reason", "").set("value", advice.get("current"));
                    advice.remove(List.of("gain", "risk"));
                });
    }

    private static void addOtherOutcome(ObjectNode result) {
        List<String> standings = objectsIn(result.path("candidates"))
                .filter(candidate -> candidate.path("advisable").asBoolean(true))
                .map(candidate -> candidate.path("standing").asString())
                .toList();
        boolean judged = result.hasNonNull("winner");
        boolean stoodUnproved = objectsIn(result.path("candidates"))
                .anyMatch(candidate -> candidate.path("name").equals(result.path("winner"))
                        && candidate.path("standing").asString().equals("no-gain"));
        if (!result.path("trusted").asBoolean(true)) {
            boolean rowsDiffer = objectsIn(result.path("queries"))
                    .anyMatch(query -> text(query, "rows").equals("different"));
            result.put("outcome", "unproved").put("outcome_cause", rowsDiffer ? "wrong-rows" : "not-cold");
        } else if (!judged || standings.stream().allMatch("same"::equals)) {
            boolean hurried = !judged || ranOutOfTime(result);
            result.put("outcome", "not-tested").put("outcome_cause", hurried ? "out-of-time" : "no-other-plan");
        } else if (stoodUnproved || standings.contains("undecided") || standings.contains("faster")) {
            result.put("outcome", "unproved").put("outcome_cause", "out-of-time");
        } else {
            result.put("outcome", "keep");
        }
        if (judged) {
            result.put("winner", DEFAULT);
        }
    }

    /** A query's effect was that of the winner, and "no setting helps" was said also where none had been tried. */
    private static void withdrawUnearnedEffects(ObjectNode result) {
        if (!(result.path("change_request") instanceof ObjectNode request)) {
            return;
        }
        boolean unchanged = text(result, "winner").equals(DEFAULT);
        if (unchanged) {
            request.set("after_ms", request.get("before_ms"));
        }
        objectsIn(request.path("queries")).forEach(query -> {
            String effect = text(query, "effect");
            boolean untried =
                    effect.equals("no-setting-helps") && query.path("same_plan").asBoolean(false);
            if (untried && (ranOutOfTime(result) || waitedWhileReadingAhead(result, query))) {
                query.put("effect", "not-tested")
                        .putNull("ratio")
                        .putObject("untested")
                        .put("cause", ranOutOfTime(result) ? "no-time" : "read-ahead");
            } else if (unchanged
                    && query.at("/ratio/low").asDouble(1)
                            != query.at("/ratio/high").asDouble(1)) {
                query.put("effect", effect.equals("no-setting-helps") ? effect : "no-difference")
                        .putNull("own_settings")
                        .putObject("ratio")
                        .put("ratio", 1)
                        .put("low", 1)
                        .put("high", 1);
            }
        });
    }

    /** On a running server, whose I/O workers no proof can vary. */
    private static boolean waitedWhileReadingAhead(ObjectNode result, ObjectNode query) {
        return result.at("/setup/server").isString()
                && query.path("first_reads_waited").asBoolean(false)
                && objectsIn(result.at("/candidates/0/queries"))
                        .anyMatch(timed -> timed.path("name").equals(query.path("name"))
                                && text(timed, "plan").matches("(?s).*(Seq|Bitmap Heap) Scan on .*"));
    }

    private static boolean isScratch(ObjectNode result) {
        return !result.at("/setup/server").isString()
                && !result.at("/setup/copy").isString();
    }

    private static boolean ranOutOfTime(ObjectNode result) {
        return result.path("warnings")
                .valueStream()
                .anyMatch(warning -> warning.asString("").startsWith("There was no time"));
    }
}
