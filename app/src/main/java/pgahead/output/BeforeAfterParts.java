package pgahead.output;

import java.util.ArrayList;
import java.util.List;
import pgahead.measure.Ratio;
import pgahead.util.Units;
import pgahead.watch.BeforeAfter;
import pgahead.watch.WatchResult;

/** Whether a change between two results of {@code watch} helped. The labels name the results. */
public record BeforeAfterParts(String beforeLabel, WatchResult before, String afterLabel, WatchResult after) {
    private static final int QUERY_COLUMNS = 60;

    public List<Part> all() {
        BeforeAfter compared = BeforeAfter.of(before, after);
        List<Part> parts = new ArrayList<>(
                List.of(new Part.Verdict("From " + beforeLabel + " to " + afterLabel + ", " + answer(compared))));
        parts.add(new Part.Paragraph((compared.changedSettings().isEmpty()
                        ? "No I/O setting changed"
                        : "Between them, " + Units.series(compared.changedSettings()))
                + ". Sessions waited for reads for " + Units.percent(before.readWaitShare())
                + " of their time before, and " + Units.percent(after.readWaitShare()) + " after."));
        List<List<Part.Cell>> rows =
                new ArrayList<>(List.of(Part.Cell.row("Query", "Share before", "Before", "After", "Change")));
        for (BeforeAfter.Change change : compared.changes()) {
            rows.add(List.of(
                    Part.Cell.plain(QueryText.brief(change.query().query(), QUERY_COLUMNS)),
                    Part.Cell.plain(Units.percent(change.query().timeShare())),
                    Part.Cell.plain(Units.duration(change.before().meanMs())),
                    Part.Cell.plain(Units.duration(change.after().meanMs())),
                    change.differs()
                            ? Part.Cell.ofRatio(
                                    Ratio.factor(change.ratio()),
                                    change.ratio(),
                                    compared.doubts().isEmpty())
                            : Part.Cell.plain("within noise")));
        }
        if (rows.size() > 1) {
            boolean counted = compared.changes().stream()
                    .allMatch(change -> change.before().blocksReadPerCall().isPresent());
            parts.add(new Part.Table(
                    "The mean time of a run, "
                            + (counted
                                    ? "from pg_stat_statements:"
                                    : "estimated from the samples where pg_stat_statements lacks it:"),
                    rows));
        }
        return parts;
    }

    public String nextStep() {
        BeforeAfter compared = BeforeAfter.of(before, after);
        if (!compared.doubts().isEmpty()) {
            return "Watch again, before and after, under a like load and with a like cache.";
        }
        return compared.changes().stream().anyMatch(change -> change.differs() && change.ratio() > 1)
                ? "If the losses outweigh the gains, pgahead apply --undo -d CONN takes the last change back."
                : new WatchSection(after).nextStep();
    }

    private static String answer(BeforeAfter compared) {
        if (!compared.doubts().isEmpty()) {
            return "the load differed too much to tell whether a change helped. " + String.join(" ", compared.doubts());
        }
        long faster = compared.changes().stream()
                .filter(change -> change.differs() && change.ratio() < 1)
                .count();
        long slower = compared.changes().stream()
                .filter(change -> change.differs() && change.ratio() > 1)
                .count();
        return faster + slower == 0
                ? "no query's time changed beyond the noise."
                : faster + " of " + compared.changes().size() + " queries got faster, and "
                        + (slower == 0 ? "none" : slower) + " got slower. In total, the same work is "
                        + Ratio.factor(compared.total().orElseThrow()) + ".";
    }
}
