package pgahead.output;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import pgahead.postgres.workload.QueryName;
import pgahead.util.Units;
import pgahead.watch.BeforeAfter;
import pgahead.watch.BeforeAfter.Change;
import pgahead.watch.BeforeAfter.Effect;
import pgahead.watch.BeforeAfter.Verdict;
import pgahead.watch.WatchResult;

/** Whether a change between two results of {@code watch} helped. The headline, the marks and the next step all follow one verdict. */
public final class BeforeAfterParts {

    private static final double NOTABLE_QUEUE_DIFFERENCE = 0.1;
    private static final String UNDO = "pgahead apply --undo -d CONN takes the last change back.";

    private final String beforeLabel;
    private final WatchResult before;
    private final String afterLabel;
    private final WatchResult after;
    private final BeforeAfter compared;

    /** The labels name the results. The first is compared with so many later ones in all. */
    public BeforeAfterParts(
            String beforeLabel, WatchResult before, String afterLabel, WatchResult after, int laterResults) {
        this.beforeLabel = beforeLabel;
        this.before = before;
        this.afterLabel = afterLabel;
        this.after = after;
        compared = BeforeAfter.of(before, after, laterResults);
    }

    public List<Part> all() {
        List<Part> parts = new ArrayList<>(
                List.of(new Part.Verdict("From " + beforeLabel + " to " + afterLabel + ", " + answer())));
        parts.add(new Part.Paragraph(aboutSettings() + " Sessions waited for reads for "
                + Units.percent(before.readWaitShare()) + " of their time before, and "
                + Units.percent(after.readWaitShare()) + " after."
                + aboutHost().orElse("")));
        if (!compared.changes().isEmpty()) {
            parts.add(table());
        }
        return parts;
    }

    public String nextStep() {
        boolean changed = !compared.changedSettings().isEmpty();
        return switch (compared.verdict()) {
            case NOT_COMPARABLE -> "Watch again, before and after, under a like load and with a like cache.";
            case NO_DIFFERENCE ->
                "Do not count on a gain from this evidence. pgahead prove -d CONN --log FILE times settings side by side, and can show a smaller one.";
            case FASTER -> (changed ? "Keep the change. " : "") + aboutWhatIsLeft();
            case SLOWER ->
                changed
                        ? "Take the change back. If pgahead made it, pgahead apply --undo -d CONN does so."
                        : "Find out what else changed for the slower queries, such as their plans or their data. If it was a setting, "
                                + UNDO;
            case MIXED -> "Weigh the queries that got slower against those that gained. " + UNDO;
        };
    }

    private String aboutWhatIsLeft() {
        return new WatchAnswer(after)
                .leadingReplayFinding()
                .map(finding -> new WatchFindingText(after, finding))
                .map(text -> "What is left: " + text.summary() + " " + text.remedy())
                .or(() -> after.recommendedStep()
                        .map(step -> new WatchStepText(after, step))
                        .map(text -> text.gain()
                                        .map(gain ->
                                                "One more step should remove " + gain + " of the wait that is left. ")
                                        .orElse("")
                                + text.withCommand()))
                .orElse("Nothing further is seen to need an I/O setting.");
    }

    private String answer() {
        return switch (compared.verdict()) {
            case NOT_COMPARABLE ->
                "the load differed too much to tell whether a change helped. "
                        + compared.doubts().stream().map(this::inWords).collect(Collectors.joining(" "));
            case NO_DIFFERENCE -> "no query's time changed by more than noise and the host's load can explain.";
            case FASTER, SLOWER, MIXED ->
                count(Effect.FASTER) + " of " + compared.changes().size() + " queries got clearly faster, and "
                        + count(Effect.SLOWER) + " clearly slower. By those changes, the same work is "
                        + RatioText.factor(compared.total()) + " in total.";
        };
    }

    private String count(Effect effect) {
        long count = compared.changes().stream()
                .filter(change -> change.effect() == effect)
                .count();
        return count == 0 ? "none" : String.valueOf(count);
    }

    private String inWords(BeforeAfter.Doubt doubt) {
        String sessions = "There were " + Units.number(before.activeSessions()) + " active sessions before and "
                + Units.number(after.activeSessions()) + " after, running ";
        return switch (doubt) {
            case OTHER_SERVER -> "They are of different servers.";
            case OTHER_QUERIES ->
                "Only " + Units.percent(compared.commonShare())
                        + " of the time went on queries that ran often enough in both.";
            case MORE_CLIENTS -> sessions + "more queries.";
            case FEWER_CLIENTS -> sessions + "fewer queries.";
            case OTHER_BACKGROUND_WORK ->
                "Autovacuum or other workers of the server did much more one time than the other.";
            case OTHER_CACHE ->
                "More of the data was in the kernel's cache one time than the other, which by itself changes the times.";
        };
    }

    private String aboutSettings() {
        return compared.changedSettings().isEmpty()
                ? "No I/O setting changed."
                : "Between them, "
                        + Units.series(compared.changedSettings().stream()
                                .map(setting ->
                                        setting.name() + " went from " + setting.before() + " to " + setting.after())
                                .toList())
                        + ".";
    }

    private Optional<String> aboutHost() {
        return before.hostLoad()
                .sessionQueueShare()
                .flatMap(earlier -> after.hostLoad()
                        .sessionQueueShare()
                        .filter(later -> Math.abs(later - earlier) >= NOTABLE_QUEUE_DIFFERENCE)
                        .map(later -> " They queued for a processor for " + Units.percent(earlier)
                                + " of it before, and " + Units.percent(later) + " after, which is allowed for."));
    }

    private Part table() {
        List<List<Part.Cell>> rows = new ArrayList<>();
        boolean severalDatabases =
                Variety.varies(compared.changes(), change -> change.query().database());
        List<String> names = QueryName.ofAll(compared.changes().stream()
                .map(change -> change.query().query())
                .toList());
        for (Change change : compared.changes()) {
            rows.add(List.of(
                    Part.Cell.plain(
                            (severalDatabases ? change.query().database() + ": " : "") + names.get(rows.size())),
                    Part.Cell.plain(Units.percent(change.shareBefore())),
                    Part.Cell.plain(Units.duration(change.before().meanMs())),
                    Part.Cell.plain(Units.duration(change.after().meanMs())),
                    change.effect() != Effect.NONE_SHOWN
                            ? Part.Cell.ofRatio(RatioText.factor(change.ratio()), change.ratio(), true)
                            : Part.Cell.plain(
                                    compared.verdict() == Verdict.NOT_COMPARABLE ? "not judged" : "none shown")));
        }
        return new Part.Table(
                "The mean time of a run, "
                        + (compared.changes().stream().allMatch(Change::counted)
                                ? "from pg_stat_statements:"
                                : "estimated from the samples where pg_stat_statements lacks it:"),
                List.of("Query", "Share before", "Before", "After", "Change"),
                rows);
    }
}
