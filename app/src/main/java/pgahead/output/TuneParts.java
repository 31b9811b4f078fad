package pgahead.output;

import static pgahead.util.Units.format;
import static pgahead.util.Units.number;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.host.Machine;
import pgahead.postgres.live.ServerIdentity;
import pgahead.postgres.settings.Advice;
import pgahead.tune.PlanChanges;
import pgahead.tune.TuneResult;
import pgahead.tune.advice.Advisor;
import pgahead.tune.advice.CacheMix;
import pgahead.tune.advice.ChosenValues;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.Conditions;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;

/** The sentences of a result of {@code tune}. */
final class TuneParts {
    private static final String ABOUT_FILE = " FILE is this result, as --save writes it.";

    private static final int QUERY_LENGTH = 100;

    private TuneParts() {}

    static String headline(TuneResult result) {
        long unmeasured = result.advice().stream()
                .filter(next -> next.outcome() == Advice.Kind.NOT_MEASURED)
                .count();
        return AdviceParts.headline(result.pgVersion(), result.advice())
                + (unmeasured == 0
                        ? ""
                        : unmeasured == 1
                                ? " 1 setting was not measured."
                                : " " + unmeasured + " settings were not measured.");
    }

    /** What the advice starts from, and the state of the cache that it is weighed for. */
    static String basis(TuneResult result) {
        ChosenValues chosen = new ChosenValues(result.facts());
        if (chosen.allStand()) {
            return sizes(chosen)
                    + "No query was seen to wait for the disk, so the values that were chosen for this server stay.";
        }
        String start = result.currentIsDefault()
                ? "No server was seen, so the advice starts from the version's defaults. "
                : "";
        return (start + sizes(chosen) + cacheState(result, result.facts())).strip();
    }

    private static String sizes(ChosenValues chosen) {
        return chosen.server()
                .dataSize()
                .filter(_ -> chosen.server().givenCacheHit().isEmpty())
                .map(size -> "The server's " + Units.size(size.totalBytes()) + " of data "
                        + (chosen.dataFits() ? "fit" : "do not fit") + " in "
                        + (size.memoryBytes().isPresent()
                                ? "its " + Units.size(chosen.memoryBytes()) + " of memory. "
                                : "the " + Units.size(chosen.memoryBytes())
                                        + " of memory that its settings count on. "))
                .orElse("");
    }

    static String nextStep(TuneResult result) {
        return switch (result.outcome()) {
            case NOT_MEASURED -> "Remove the cause that the notes name, and run tune again.";
            case KEEP ->
                new ChosenValues(result.facts()).allStand() || result.inForce().isEmpty()
                        ? "If queries are slow all the same, pgahead watch -d CONN shows what they wait for."
                                + (new ChosenValues(result.facts()).allStand()
                                        ? " If that is the disk, run tune again while they do."
                                        : "")
                        : ProofVerdict.WITHOUT_SETTINGS;
            case CHANGE -> howToChange(result);
        };
    }

    private static String howToChange(TuneResult result) {
        if (result.storage().conditions().via().equals(Optional.of(Conditions.VIA_SQL))) {
            return "For a managed service's parameter group, pgahead tune --profile FILE --format parameters prints the values. Where ALTER SYSTEM is allowed, pgahead apply FILE -d CONN sets them."
                    + ABOUT_FILE;
        }
        return "pgahead tune --profile FILE --format conf (or sql) prints the lines to paste, and "
                + (result.inForce().isPresent()
                        ? "pgahead apply FILE -d CONN makes the changes in a way that can be undone."
                        : "pgahead prove DIR --profile FILE times them on a scratch cluster.")
                + ABOUT_FILE;
    }

    static List<Part> planChanges(PlanChanges plans) {
        List<Part.Entry> queries = Stream.concat(
                        plans.changes().stream()
                                .map(change -> query(change.shareOfTime(), change.query(), change.change())),
                        plans.unplanned().orElse(List.of()).stream()
                                .map(query ->
                                        query(query.shareOfTime(), query.query(), "Not planned: " + query.cause())))
                .toList();
        String summary = plans.checked() == 0
                ? "Which queries the new random_page_cost would plan otherwise is not known: "
                        + plans.limitation().orElse("pg_stat_statements holds none for this database")
                : "With the new random_page_cost, " + plans.changes().size() + " of the " + plans.checked()
                        + " planned queries that take most time get another generic plan"
                        + plans.limitation().map(why -> ", and " + why).orElse("");
        return List.of(
                new Part.Entries(summary + (queries.isEmpty() ? "." : ". By their share of the time:"), queries));
    }

    static String measured(TuneResult result) {
        Machine machine = result.machine();
        Conditions conditions = result.storage().conditions();
        String place = machine.directory().isEmpty()
                ? result.server().map(ServerIdentity::toString).orElse("") + " through SQL"
                : machine.directory() + " (" + machine.fileSystem()
                        + machine.device().map(name -> " on " + name).orElse("") + ")";
        return format(
                "%s on %s, with a %s of %s, in %.0f s:",
                result.storage().trusted()
                        ? "This was measured"
                        : "These figures, which may not be the disk's, were taken",
                place,
                conditions.via().isPresent() ? "table" : "file",
                Units.size(conditions.fileBytes()),
                conditions.seconds());
    }

    static Part disk(String caption, StorageProfile storage) {
        return new Part.Entries(
                caption,
                List.of(
                        Part.Entry.of(
                                "Random page",
                                number(storage.randomReadUs()) + " µs, ±"
                                        + Units.percent(storage.randomReadSpread() / 2) + " between rounds"),
                        Part.Entry.of(
                                "Sequential page",
                                number(storage.sequentialReadUs()) + " µs, ±"
                                        + Units.percent(storage.sequentialReadSpread() / 2)),
                        Part.Entry.of("Cached page", number(storage.cachedReadUs()) + " µs"),
                        Part.Entry.of("Random reads", randomReads(storage)),
                        Part.Entry.of(
                                "Long reads", peak(storage, storage.peakMbPerS(), storage.burstMbPerS(), " MB/s"))));
    }

    private static String randomReads(StorageProfile storage) {
        return storage.depthCurve().size() < 2
                ? "not measured with more than one at once"
                : peak(storage, storage.peakIops(), storage.burstIops(), " IOPS") + ", and 90% of that with "
                        + storage.saturatingDepth() + " at once";
    }

    private static Part.Entry query(double shareOfTime, String text, String finding) {
        return Part.Entry.of(Units.percent(shareOfTime) + ": " + QueryText.brief(text, QUERY_LENGTH), finding);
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
                "The advice is weighed for the " + Units.exactPercent(cache.hitShare())
                        + " of cache hits that you gave.";
            case CACHED -> measured + "So the advice is for data that is cached.";
            case SOMETIMES_WAITS -> measured + "So the advice is for data that is mostly cached.";
            case MOSTLY_WAITS ->
                measured + "So the advice is for queries that often read from the disk."
                        + facts.diskWait()
                                .filter(wait -> wait.readAheadShare().isPresent())
                                .map(
                                        wait -> wait.isMostlyInReadAhead()
                                                ? " Most of that wait is in scans that read ahead, so the settings for those come first."
                                                : " Most of that wait is for reads that come one at a time, so the settings for plans come first.")
                                .orElse("");
            case UNKNOWN ->
                (facts.origin() == ServerFacts.Origin.SERVER
                                ? "How long the server waits for its disk is not known. "
                                : "")
                        + assumption(result.pageCostByCacheHit());
        };
    }

    private static String assumption(List<Advisor.PageCost> costs) {
        return costs.isEmpty()
                ? ""
                : format(
                        "The advice assumes that one query in twenty finds its pages uncached. For mostly cached data (--cache-hit %s), random_page_cost would be %s; for mostly uncached data (--cache-hit %s), %s.",
                        Units.plain(costs.getFirst().cacheHit()),
                        costs.getFirst().value(),
                        Units.plain(costs.getLast().cacheHit()),
                        costs.getLast().value());
    }
}
