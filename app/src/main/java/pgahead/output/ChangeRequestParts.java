package pgahead.output;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import pgahead.measure.Ratio;
import pgahead.prove.CandidateResult;
import pgahead.prove.ChangeRequest;
import pgahead.prove.ProveResult;
import pgahead.util.Units;

/** What a proof found for each of the user's queries. */
record ChangeRequestParts(ProveResult result, ChangeRequest request) {
    private static final String ABOUT_FIGURES =
            "Times are medians; a ratio counts every run, and has its 95% confidence interval in brackets.";

    List<Part> all() {
        CandidateResult winner = result.candidates().stream()
                .filter(candidate -> result.winner().equals(Optional.of(candidate.name())))
                .findFirst()
                .orElseThrow();
        List<Part> parts =
                new ArrayList<>(List.of(new Part.Entries("Your queries, by their share of the time:", List.of())));
        IntStream.range(0, request.queries().size())
                .boxed()
                .sorted(Comparator.comparingDouble(
                        index -> -request.queries().get(index).share()))
                .forEach(index -> parts.add(new Part.Entries(
                        "",
                        List.of(entry(
                                request.queries().get(index),
                                result.queries().get(index).sql(),
                                result.candidates().getFirst().queries().get(index),
                                winner.queries().get(index))))));
        parts.add(new Part.Entries(weighing(), List.of()));
        return parts;
    }

    private String weighing() {
        ProveResult.Score score = result.setup().score().orElseThrow();
        if (result.candidates().getFirst().cold().isEmpty()) {
            return "Ratios compare repeats. " + ABOUT_FIGURES;
        }
        return score.basis()
                        .map(basis -> basis + " ")
                        .orElse(
                                result.setup().cacheHit().isPresent()
                                        ? ""
                                        : "How much of the data is cached was not measured; --cache-hit states it. ")
                + "Each query counts as " + Units.exactPercent(score.warmShare())
                + " warm (a repeat) and the rest cold ("
                + (isCopy() ? "after a restart and an eviction" : "a first read, with values that no other run used")
                + "). " + ABOUT_FIGURES;
    }

    private Part.Entry entry(
            ChangeRequest.Item item,
            String sql,
            CandidateResult.QueryResult before,
            CandidateResult.QueryResult after) {
        List<String> sentences = new ArrayList<>(List.of(QueryText.brief(sql)));
        boolean changed =
                item.ratio().low() < item.ratio().high() || item.ratio().differs();
        sentences.add(item.firstReadsWaited()
                        .map(_ -> "Cold, it "
                                + times(
                                        before.coldMs().orElseThrow(),
                                        after.coldMs().orElseThrow(),
                                        after.cold(),
                                        changed)
                                + ". Warm, it ")
                        .orElse("A repeat ")
                + times(before.warmMs(), after.warmMs(), after.warm(), changed) + "."
                + (before.cutShort() || after.cutShort()
                        ? " Some runs were cut off at --timeout, and would have taken longer."
                        : "")
                + (item.firstReadsWaited().equals(Optional.of(false)) && !isCopy()
                        ? " Its first reads did not have to wait for the disk."
                        : "")
                + (item.madeUpValues()
                        ? " The logged values were cached or used up, so its first reads used values near them."
                        : ""));
        after.planChange()
                .ifPresent(change -> sentences.add("Its plan changes: " + QueryText.withoutRepeats(change) + "."));
        if (item.samePlan()) {
            before.plan()
                    .filter(plan -> !plan.isEmpty())
                    .ifPresent(
                            plan -> sentences.add("Every candidate gives it the same plan, and runs it the same way: "
                                    + QueryText.withoutRepeats(plan) + "."));
        }
        List<Part> details = new ArrayList<>(Part.Entry.of("", sentences).details());
        item.ownSettings()
                .ifPresent(own -> details.addAll(List.of(
                        new Part.Paragraph("It wants other settings than the rest, and is "
                                + own.ratio().withInterval() + " with them. In its transaction, run:"),
                        new Part.Code(own.sql("SET LOCAL")),
                        new Part.Paragraph("Or, if it has a role to itself:"),
                        new Part.Code(own.sql("ALTER ROLE its_role SET")))));
        return new Part.Entry(
                item.name() + ", " + Units.percent(item.share()) + " of the time: "
                        + switch (item.effect()) {
                            case FASTER, SLOWER -> item.ratio().withInterval();
                            case NO_SETTING_HELPS -> "no setting helps";
                            case NO_DIFFERENCE -> changed ? item.ratio().inFull() : "unchanged";
                        },
                details);
    }

    private boolean isCopy() {
        return result.setup().copy().isPresent();
    }

    private static String times(double beforeMs, double afterMs, Optional<Ratio> ratio, boolean changed) {
        return changed
                ? "is " + PlanParts.brief(ratio) + ", at " + Units.duration(afterMs) + " in place of "
                        + Units.duration(beforeMs)
                : "takes " + Units.duration(beforeMs);
    }
}
