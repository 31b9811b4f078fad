package pgahead.prove;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import pgahead.measure.Ratio;
import pgahead.util.Units;

/** The outcome in a few sentences, with the tables' own figures: the totals, and every query that lost. */
final class Verdict {

    private Verdict() {}

    /** The baseline is what {@code default} is called in the sentence. */
    static String of(FinalRuns runs, Candidate winner, String baseline, Optional<ChangeRequest> change) {
        return ofWinner(runs, winner, baseline, change)
                + change.map(request -> request.namesWith(ChangeRequest.Effect.NO_SETTING_HELPS))
                        .filter(names -> !names.isEmpty())
                        .map(names -> ". No setting helps " + String.join("; ", names))
                        .orElse("")
                + change.map(ChangeRequest::namesOfCached)
                        .filter(names -> !names.isEmpty())
                        .map(names ->
                                ". A gain on uncached data could not show for these, whose first reads did not wait for the disk: "
                                        + String.join("; ", names))
                        .orElse("");
    }

    private static String ofWinner(FinalRuns runs, Candidate winner, String baseline, Optional<ChangeRequest> change) {
        Candidate incumbent = runs.incumbent();
        if (winner.name().equals(Candidate.DEFAULT)) {
            return winner.equals(incumbent)
                    ? "keep " + baseline + ". No candidate that may be advised was clearly faster"
                    : "keep " + baseline + ". With tune's advice " + totals(runs.result(incumbent), baseline);
        }
        CandidateResult result = runs.result(winner);
        Ratio overall = result.overall().orElseThrow();
        Map<String, String> now = runs.results().getFirst().settings();
        String changes = result.settings().entrySet().stream()
                .filter(entry -> !entry.getValue().equals(now.get(entry.getKey())))
                .map(entry -> entry.getKey() + " from " + now.get(entry.getKey()) + " to " + entry.getValue())
                .collect(Collectors.collectingAndThen(Collectors.toList(), all -> "change " + Units.series(all)));
        String lead;
        if (!winner.equals(incumbent)) {
            lead = changes + ". With that ";
        } else if (runs.leftAdviceUntested()) {
            lead =
                    "follow tune's advice, although its gain was not tested: it is meant for uncached reads, and the repeats"
                            + " were cached. With it, cached, ";
        } else if (overall.faster()) {
            lead = changes + ", as tune advises. With that ";
        } else if (overall.differs()) {
            lead =
                    "follow tune's advice only if uncached queries matter most: it won because no faster candidate matched it on those. Give --cache-hit to judge"
                            + " by your own mix alone. With it ";
        } else {
            lead = "no difference was measured, so tune's advice stands, unproved. With it ";
        }
        List<String> losses = losses(result);
        return lead + totals(result, baseline) + ". "
                + change.map(request -> "That is " + Units.duration(request.afterMs()) + " in place of "
                                + Units.duration(request.beforeMs()) + ". ")
                        .orElse("")
                + (losses.isEmpty()
                        ? "No query was clearly slower"
                        : "These were slower: " + String.join("; ", losses));
    }

    static String totals(CandidateResult result, String baseline) {
        return "the queries together were " + result.overall().orElseThrow().withInterval() + " against " + baseline
                + result.cold()
                        .map(cold -> ": cold (uncached) they were " + cold.inWords() + ", and warm (cached) "
                                + result.warm().orElseThrow().inWords())
                        .orElse("");
    }

    static long countLosses(CandidateResult result) {
        return result.queries().stream()
                .filter(query ->
                        loss("", query.cold()).or(() -> loss("", query.warm())).isPresent())
                .count();
    }

    private static List<String> losses(CandidateResult result) {
        List<String> losses = new ArrayList<>();
        for (CandidateResult.QueryResult query : result.queries()) {
            loss(query.name() + " cold", query.cold()).ifPresent(losses::add);
            loss(query.name() + (result.cold().isPresent() ? " warm" : ""), query.warm())
                    .ifPresent(losses::add);
        }
        return losses;
    }

    private static Optional<String> loss(String what, Optional<Ratio> ratio) {
        return ratio.filter(known -> known.mayBeMuchSlower() || (known.differs() && !known.faster()))
                .map(known -> what + ", " + known.inWords());
    }
}
