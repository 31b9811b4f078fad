package pgahead.output;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import pgahead.measure.Ratio;
import pgahead.postgres.testbed.SentTypes;
import pgahead.prove.result.Candidate;
import pgahead.prove.result.CandidateResult;
import pgahead.prove.result.ChangeRequest;
import pgahead.prove.result.ProveResult;
import pgahead.prove.result.Untested;
import pgahead.util.Units;

/** What a proof found for each of the user's queries. */
record ChangeRequestParts(ProveResult result, ChangeRequest request) {
    private static final String ABOUT_FIGURES =
            "Times are medians; a ratio counts every run, and has its confidence interval in brackets.";

    List<Part> all() {
        List<Part> parts =
                new ArrayList<>(List.of(new Part.Entries("Your queries, by their share of the time:", List.of())));
        request.queries().stream()
                .sorted(Comparator.comparingDouble(item -> -item.share()))
                .forEach(item -> parts.add(entry(item).alone()));
        if (request.queries().stream()
                .flatMap(item -> item.untested().stream())
                .anyMatch(untested -> untested.cause() == Untested.Cause.WHOLE_TABLE)) {
            parts.add(new Part.Entries(UntestedText.ABOUT_WHOLE_TABLES, List.of()));
        }
        if (request.queries().stream().anyMatch(this::hasTimes)) {
            parts.add(new Part.Entries(weighing(), List.of()));
        }
        return parts;
    }

    private String weighing() {
        ProveResult.Score score = result.setup().score();
        if (request.queries().stream().allMatch(item -> item.firstReadsWaited().isEmpty())) {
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

    private Part.Entry entry(ChangeRequest.Item item) {
        List<String> sentences = new ArrayList<>(List.of(QueryText.brief(sqlOf(item))));
        Optional<CandidateResult.QueryResult> before = under(Candidate.DEFAULT, item);
        Optional<CandidateResult.QueryResult> after = result.winner().flatMap(winner -> under(winner, item));
        boolean changed = after.flatMap(CandidateResult.QueryResult::warm)
                .filter(ChangeRequestParts::wasCompared)
                .isPresent();
        if (before.isPresent() && after.isPresent() && hasTimes(item)) {
            sentences.add(times(item, before.get(), after.get(), changed));
            after.get()
                    .planChange()
                    .ifPresent(change -> sentences.add("Its plan changes: " + QueryText.withoutRepeats(change) + "."));
            if (item.samePlan() && item.pin().isEmpty()) {
                before.get()
                        .plan()
                        .filter(plan -> !plan.isEmpty())
                        .ifPresent(plan ->
                                sentences.add("Every candidate gives it the same plan, and runs it the same way: "
                                        + QueryText.withoutRepeats(plan) + "."));
            } else if (!changed) {
                sentences.addAll(otherRuns(item));
            }
        }
        item.sentTypes().map(ChangeRequestParts::inWords).ifPresent(sentences::add);
        item.untested()
                .filter(_ -> before.isPresent())
                .map(untested -> UntestedText.of(untested, isCopy()))
                .ifPresent(sentences::add);
        List<Part> details = new ArrayList<>(Part.Entry.of("", sentences).details());
        item.pin().map(PinText::of).ifPresent(details::addAll);
        item.ownSettings()
                .filter(_ -> item.pin().isEmpty())
                .ifPresent(own -> details.addAll(List.of(
                        new Part.Paragraph("It wants other settings than the rest, and is "
                                + RatioText.withInterval(own.ratio()) + " with them. In its transaction, run:"),
                        new Part.Code(PinText.assignments("SET LOCAL", own.settings())),
                        new Part.Paragraph("Or, if it has a role to itself:"),
                        new Part.Code(PinText.assignments("ALTER ROLE its_role SET", own.settings())))));
        item.withFollower().map(PinText::ofFollower).ifPresent(details::addAll);
        return new Part.Entry(
                item.name()
                        + (item.share() > 0 ? ", " + Units.percent(item.share()) + " of the time: " : ": ")
                        + item.pin()
                                .map(pin -> pin.keepsPlan()
                                        ? "unchanged with a pin"
                                        : RatioText.withInterval(pin.ratio()) + " with a pin")
                                .orElseGet(() -> switch (item.effect()) {
                                    case FASTER, SLOWER ->
                                        RatioText.withInterval(item.ratio().orElseThrow());
                                    case NO_SETTING_HELPS -> "no setting helps";
                                    case NO_DIFFERENCE ->
                                        changed ? RatioText.inFull(item.ratio().orElseThrow()) : "unchanged";
                                    case NOT_TESTED ->
                                        before.isPresent() ? "not tested" : "not tested; it needs a longer --time";
                                }),
                details);
    }

    /** Those of a replay that is not what the application ran would only mislead. */
    private boolean hasTimes(ChangeRequest.Item item) {
        return under(Candidate.DEFAULT, item).isPresent()
                && item.untested().flatMap(Untested::mismatch).isEmpty();
    }

    private String times(
            ChangeRequest.Item item,
            CandidateResult.QueryResult before,
            CandidateResult.QueryResult after,
            boolean changed) {
        return item.firstReadsWaited()
                        .flatMap(_ -> before.coldMs())
                        .map(beforeMs -> "Cold, it "
                                + time(beforeMs, after.coldMs().orElse(beforeMs), after.cold(), changed)
                                + ". Warm, it ")
                        .orElse("A repeat ")
                + time(before.warmMs(), after.warmMs(), after.warm(), changed) + "."
                + (before.cutShort() || after.cutShort() ? " Some runs were cut off, and would have taken longer." : "")
                + (item.firstReadsWaited().equals(Optional.of(false)) && !isCopy()
                        ? " Its first reads did not have to wait for the disk."
                        : "")
                + (item.madeUpValues()
                        ? " The logged values were cached or used up, so its first reads used values near them."
                        : "");
    }

    /** For a query that the winner leaves alone: what else it was timed under, once for each way of running it. */
    private List<String> otherRuns(ChangeRequest.Item item) {
        CandidateNames names = new CandidateNames(result);
        Set<Ratio> seen = new HashSet<>();
        List<String> sentences = new ArrayList<>();
        List<String> inVain = new ArrayList<>();
        List<CandidateResult> simplestFirst = result.candidates().stream()
                .filter(CandidateResult::advisable)
                .sorted(Comparator.comparingInt(other -> names.changesOf(other).length()))
                .toList();
        for (CandidateResult candidate : simplestFirst) {
            Optional<CandidateResult.QueryResult> query = candidate.query(item.name());
            Optional<Ratio> ratio =
                    query.flatMap(CandidateResult.QueryResult::overall).filter(ChangeRequestParts::wasCompared);
            if (ratio.isEmpty() || !seen.add(ratio.get())) {
                continue;
            }
            if (isWorthASentence(query.orElseThrow(), ratio.get())) {
                sentences.add("With " + names.changesOf(candidate) + " it is "
                        + change(query.orElseThrow(), ratio.get()) + ".");
            } else {
                inVain.add(names.changesOf(candidate));
            }
        }
        ProofVerdict.naming("No difference was found with", inVain).ifPresent(sentences::add);
        return sentences;
    }

    private static boolean isWorthASentence(CandidateResult.QueryResult query, Ratio ratio) {
        return ratio.differs()
                || ratio.mayBeALoss()
                || query.cutShort()
                || query.planChange().isPresent();
    }

    private static String change(CandidateResult.QueryResult query, Ratio ratio) {
        return (query.cutShort() && ratio.ratio() > 1 ? "so much slower that it was cut off" : RatioText.inFull(ratio))
                + query.planChange()
                        .map(change -> ", by another plan: " + QueryText.withoutRepeats(change))
                        .orElse("");
    }

    private Optional<CandidateResult.QueryResult> under(String candidate, ChangeRequest.Item item) {
        return result.candidate(candidate).flatMap(found -> found.query(item.name()));
    }

    private String sqlOf(ChangeRequest.Item item) {
        return Stream.concat(
                        result.queries().stream()
                                .filter(query -> query.name().equals(item.name()))
                                .map(ProveResult.QueryCheck::sql),
                        result.notTimed().stream()
                                .filter(query -> query.name().equals(item.name()))
                                .map(ProveResult.NotTimed::sql))
                .findFirst()
                .orElseThrow();
    }

    private boolean isCopy() {
        return result.setup().copy().isPresent();
    }

    /** A candidate that shares the default's runs has a ratio of exactly 1. */
    private static boolean wasCompared(Ratio ratio) {
        return ratio.low() < ratio.high() || ratio.differs();
    }

    private static String inWords(SentTypes types) {
        return "It takes as long as in the log with "
                + Units.series(types.parameters().stream()
                        .map(parameter -> "$" + parameter.number() + " as " + parameter.sent())
                        .toList())
                + ", so the driver probably sends that or a type like it, and it was timed so. Sent as "
                + Units.series(types.parameters().stream()
                        .map(SentTypes.Parameter::own)
                        .distinct()
                        .toList()) + ", it takes " + Units.duration(types.ownTypesMs())
                + ": change that in the application.";
    }

    private static String time(double beforeMs, double afterMs, Optional<Ratio> ratio, boolean changed) {
        return changed
                ? "is " + PlanParts.brief(ratio) + ", at " + Units.duration(afterMs) + " in place of "
                        + Units.duration(beforeMs)
                : "takes " + Units.duration(beforeMs);
    }
}
