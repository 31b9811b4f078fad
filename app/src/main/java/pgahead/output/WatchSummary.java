package pgahead.output;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import pgahead.util.Units;
import pgahead.watch.Cause;
import pgahead.watch.Outcome;
import pgahead.watch.Step;
import pgahead.watch.WaitKind;
import pgahead.watch.WatchResult;

/** The one screen of {@code watch}: its queries, the disk and the memory, and the steps to take. */
final class WatchSummary {
    static final double LEAST_SHARE_SHOWN = 0.01;

    private static final double NOTABLE_LOCK_SHARE = 0.2;
    private static final int QUERIES_SHOWN = 10;
    private static final int STEPS_SHOWN = 4;

    private final WatchResult result;
    private final List<Step> steps;
    private final List<String> names;

    WatchSummary(WatchResult result) {
        this.result = result;
        steps = result.steps().stream().limit(STEPS_SHOWN).toList();
        names = WatchQueryText.names(result);
    }

    /** By their places in the result. */
    List<Integer> shownQueries() {
        return IntStream.range(0, Math.min(QUERIES_SHOWN, result.queries().size()))
                .filter(at -> result.queries().get(at).timeShare() >= LEAST_SHARE_SHOWN)
                .boxed()
                .toList();
    }

    /** With its database, where the shown queries have several. */
    String nameOf(int at) {
        String database = result.queries().get(at).database();
        return (!database.isEmpty()
                                && Variety.varies(
                                        shownQueries(),
                                        other -> result.queries().get(other).database())
                        ? database + ": "
                        : "")
                + names.get(at);
    }

    /** Without the columns that would be empty. */
    List<Part> table() {
        List<Integer> shown = shownQueries();
        Map<String, IntFunction<String>> columns = new LinkedHashMap<>();
        columns.put("Query", this::nameOf);
        if (shown.stream().anyMatch(at -> result.queries().get(at).queryId().isPresent())) {
            columns.put("Query id", at -> result.queries().get(at).queryId().orElse("-"));
        }
        columns.put("Time", at -> Units.percent(result.queries().get(at).timeShare()));
        if (result.outcome() == Outcome.READS) {
            columns.put(
                    "Read wait",
                    at -> Units.percent(result.readWaitShareOf(result.queries().get(at))));
        }
        columns.put(
                result.outcome() == Outcome.READS ? "Cause" : "Mostly on",
                at -> new WatchQueryText(result, result.queries().get(at)).cause());
        if (result.outcome() == Outcome.READS) {
            columns.put("What helps", this::whatHelps);
        }
        return shown.isEmpty()
                ? List.of()
                : List.of(Part.Table.of(
                        "",
                        Part.Table.row(
                                List.copyOf(columns.keySet()),
                                shown.stream()
                                        .map(at -> columns.values().stream()
                                                .map(cell -> cell.apply(at))
                                                .toList()))));
    }

    List<Part> locks() {
        return result.lockHolders().stream()
                .limit(1)
                .filter(_ -> result.shareOf(WaitKind.LOCKS) >= NOTABLE_LOCK_SHARE)
                .map(holder -> Part.Entry.of(
                                "Locks",
                                Units.percent(holder.share()) + " of the wait for them was behind "
                                        + WatchAnswer.inWords(holder.name()) + ".")
                        .alone())
                .toList();
    }

    List<Part> diskAndMemory() {
        return result.outcome() == Outcome.READS
                ? List.of(new Part.Entries("", new WatchDiskText(result).entries()))
                : List.of();
    }

    List<Part> steps() {
        return Part.Entries.ifAny(
                steps.size() > 1
                        ? "What helps, with the share of the read wait that each would remove by itself:"
                        : "What helps, with the share of the read wait that it would remove:",
                steps.stream().map(step -> {
                    WatchStepText text = new WatchStepText(result, step);
                    return new Part.Entry(
                            (steps.indexOf(step) + 1) + ". " + text.gain().orElse("unknown"),
                            Part.Table.row(
                                    new Part.Paragraph(text.sentence()),
                                    text.command().<Part>map(Part.Code::new).stream()));
                }));
    }

    private String whatHelps(int at) {
        List<String> numbers = IntStream.range(0, steps.size())
                .filter(step -> steps.get(step).queries().contains(at))
                .mapToObj(step -> String.valueOf(step + 1))
                .limit(2)
                .toList();
        if (numbers.isEmpty()) {
            WatchResult.QueryWaits query = result.queries().get(at);
            return query.cause().equals(Optional.of(Cause.SINGLE_READS))
                            && query.reads()
                                    .filter(WatchResult.Reads::followable)
                                    .isEmpty()
                    ? "memory"
                    : "-";
        }
        return (numbers.size() == 1 ? "step " : "steps ") + String.join(", ", numbers);
    }
}
