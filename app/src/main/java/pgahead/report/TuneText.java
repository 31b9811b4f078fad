package pgahead.report;

import static pgahead.common.Units.format;
import static pgahead.common.Units.number;

import java.util.List;
import java.util.Optional;
import pgahead.common.Units;
import pgahead.server.PlanChanges;
import pgahead.server.ServerReport;
import pgahead.tune.TuneResult;
import pgahead.tune.advice.Advice;
import pgahead.tune.advice.CacheMix;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.Conditions;
import pgahead.tune.profile.Machine;
import pgahead.tune.profile.ServerIdentity;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.TablespaceDisk;

/** A result of {@code tune}: the answer, the settings, the evidence, and the next step. */
public final class TuneText {
    private static final int QUERY_LENGTH = 100;

    private TuneText() {}

    public static String render(TuneResult result) {
        StringBuilder out = new StringBuilder(Text.hanging("", headline(result)));
        result.cautions().forEach(caution -> out.append(Text.hanging("", caution)));
        if (result.storage().trusted()) {
            out.append(Text.hanging("", basis(result))).append(AdviceText.details(result.advice(), result.machine()));
            result.inForce().flatMap(ServerReport::planChanges).ifPresent(plans -> listPlanChanges(plans, out));
        }
        describeDisk(result, out.append('\n'));
        out.append(Text.notes(result.notesAndWarnings()));
        if (result.advice().stream().anyMatch(Advice::changes)) {
            out.append('\n').append(Text.hanging("Next: ", nextStep(result)));
        }
        return out.toString();
    }

    public static String headline(TuneResult result) {
        return result.storage().trusted()
                ? AdviceText.headline(result.pgVersion(), result.advice())
                : "No advice: these figures cannot be trusted. The notes say why.";
    }

    /** What the advice starts from, and the state of the cache that it is weighed for. */
    public static String basis(TuneResult result) {
        String start = result.currentIsDefault()
                ? "No server was seen, so the advice starts from the version's defaults. "
                : "";
        return (start + result.facts().map(facts -> cacheState(result, facts)).orElse("")).strip();
    }

    /** Such as "3,000 IOPS sustained (15,000 in a burst) and 125 MB/s". */
    public static String peaks(StorageProfile storage) {
        return peak(storage, storage.peakIops(), storage.burstIops(), " IOPS") + " and "
                + peak(storage, storage.peakMbPerS(), storage.burstMbPerS(), " MB/s");
    }

    private static String peak(StorageProfile storage, double sustained, Optional<Double> burst, String unit) {
        return burst.map(most -> number(sustained) + unit + " sustained (" + number(most) + " in a burst)")
                .orElse((storage.lowerBound() ? "at least " : "") + number(sustained) + unit);
    }

    private static String cacheState(TuneResult result, ServerFacts facts) {
        CacheMix cache = CacheMix.of(facts, result.storage());
        String measured = facts.diskWait().map(wait -> wait.basis() + " ").orElse("");
        return switch (cache.kind()) {
            case GIVEN ->
                "It is weighed for the " + Units.exactPercent(cache.hitShare()) + " of cache hits that you gave.";
            case CACHED -> measured + "So the advice is for data that is cached.";
            case SOMETIMES_WAITS -> measured + "So the advice is for data that is mostly cached.";
            case MOSTLY_WAITS -> measured + "So the advice is for queries that often read from the disk.";
            case UNKNOWN ->
                (facts.origin() == ServerFacts.Origin.SERVER
                                ? "How long the server waits for its disk is not known. "
                                : "")
                        + "One query in twenty is taken to find its pages uncached."
                        + result.pageCostByCacheHit()
                                .filter(costs -> costs.size() == 2)
                                .map(costs -> format(
                                        " For mostly cached data (--cache-hit %s), random_page_cost would be %s; for mostly uncached data (--cache-hit %s), %s.",
                                        Units.plain(costs.getFirst().cacheHit()),
                                        costs.getFirst().value(),
                                        Units.plain(costs.getLast().cacheHit()),
                                        costs.getLast().value()))
                                .orElse("");
        };
    }

    private static String nextStep(TuneResult result) {
        if (result.storage()
                .conditions()
                .via()
                .filter(Conditions.VIA_SQL::equals)
                .isPresent()) {
            return "add --format parameters for a managed service's parameter group, or --save FILE for pgahead apply FILE -d CONN.";
        }
        return "add --format conf or --format sql for the lines to paste, or --save FILE for "
                + (result.inForce().isPresent()
                        ? "pgahead apply FILE -d CONN, which can be undone."
                        : "pgahead prove --profile FILE, which times them.");
    }

    private static void listPlanChanges(PlanChanges plans, StringBuilder out) {
        List<PlanChanges.Unplanned> unplanned = plans.unplanned().orElse(List.of());
        out.append('\n')
                .append(Text.hanging(
                        "",
                        plans.checked() == 0
                                ? "Which queries the new random_page_cost would plan otherwise is not known: "
                                        + plans.limitation().orElse("pg_stat_statements holds none for this database")
                                        + "."
                                : "With the new random_page_cost, "
                                        + plans.changes().size() + " of the " + plans.checked()
                                        + " queries that take most time get another generic plan"
                                        + plans.limitation()
                                                .map(why -> ", and " + why)
                                                .orElse("")
                                        + (plans.changes().isEmpty() && unplanned.isEmpty()
                                                ? "."
                                                : ". By their share of the time:")));
        plans.changes().forEach(change -> out.append(query(change.shareOfTime(), change.query(), change.change())));
        unplanned.forEach(
                query -> out.append(query(query.shareOfTime(), query.query(), "Not planned: " + query.cause())));
    }

    private static String query(double shareOfTime, String text, String finding) {
        String query = text.strip().replaceAll("\\s+", " ");
        return Text.hanging(
                        format("  %4s  ", Units.percent(shareOfTime)),
                        query.length() > QUERY_LENGTH ? query.substring(0, QUERY_LENGTH) + "..." : query)
                + Text.hanging("        ", finding);
    }

    private static void describeDisk(TuneResult result, StringBuilder out) {
        Machine machine = result.machine();
        StorageProfile storage = result.storage();
        out.append(Text.hanging(
                "",
                format(
                        "Measured %s, on a %s of %s, in %.0f s:",
                        machine.directory().isEmpty()
                                ? result.server().map(ServerIdentity::toString).orElse("") + " through SQL"
                                : machine.directory() + " (" + machine.fileSystem()
                                        + machine.device()
                                                .map(name -> " on " + name)
                                                .orElse("") + ")",
                        storage.conditions().via().isPresent() ? "table" : "file",
                        Units.size(storage.conditions().fileBytes()),
                        storage.conditions().seconds())));
        out.append(figures(storage));
        for (TablespaceDisk disk : result.tablespaces()) {
            out.append(Text.hanging(
                            "",
                            "Tablespace " + String.join(", ", disk.names()) + ", on "
                                    + disk.machine()
                                            .device()
                                            .orElse(disk.machine().fileSystem()) + ":"))
                    .append(figures(disk.storage()));
        }
    }

    private static String figures(StorageProfile storage) {
        return Text.hanging(
                        "  ",
                        format(
                                "A page takes %s µs at random (±%s between rounds), %s µs in sequence (±%s), and %s µs when cached.",
                                number(storage.randomReadUs()),
                                Units.percent(storage.randomReadSpread() / 2),
                                number(storage.sequentialReadUs()),
                                Units.percent(storage.sequentialReadSpread() / 2),
                                number(storage.cachedReadUs())))
                + Text.hanging(
                        "  ",
                        "The disk gives " + peaks(storage) + ", with " + storage.saturatingDepth()
                                + (storage.saturatingDepth() == 1 ? " read" : " reads") + " at once.");
    }
}
