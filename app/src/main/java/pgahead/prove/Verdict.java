package pgahead.prove;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import pgahead.common.Units;
import pgahead.workload.Query;

/** The outcome in a sentence: what gained most, and everything that lost. */
final class Verdict {
    /** From here on, a slowdown beyond noise is named. */
    private static final double SLOWER = 1.10;
    /** From here on, a slowdown is named even if the noise could explain it. */
    private static final double PERHAPS_SLOWER = 1.5;

    private record Gain(String what, Ratio ratio) {}

    private Verdict() {}

    /** The baseline is what {@code default} is called in the sentence. */
    static String of(Confirmation runs, Candidate winner, String baseline) {
        if (winner.name().equals(Candidate.DEFAULT)) {
            return "no difference: no candidate that may be advised was faster than " + baseline + ", beyond noise";
        }
        CandidateResult result = runs.result(winner);
        Ratio overall = result.overall().orElseThrow();
        Optional<Gain> greatest = result.cold().isEmpty() ? Optional.empty() : greatestGain(runs, winner);
        String gains = greatest.map(gain ->
                        gain.what() + " " + faster(gain.ratio(), baseline) + ", and all queries " + faster(overall, ""))
                .orElse("the queries " + faster(overall, baseline));
        List<String> losses = losses(result);
        return gains + "; " + (losses.isEmpty() ? "nothing slower" : "slower: " + String.join(", ", losses));
    }

    /** Each query that is more than a tenth slower than under the default. */
    static List<String> losses(CandidateResult result) {
        List<String> losses = new ArrayList<>();
        for (CandidateResult.QueryResult query : result.queries()) {
            query.cold().flatMap(ratio -> loss(query.name() + " cold", ratio)).ifPresent(losses::add);
            query.warm()
                    .flatMap(ratio -> loss(query.name() + (result.cold().isPresent() ? " warm" : ""), ratio))
                    .ifPresent(losses::add);
        }
        return losses;
    }

    private static Optional<String> loss(String what, Ratio ratio) {
        return ratio.ratio() > (ratio.differs() ? SLOWER : PERHAPS_SLOWER)
                ? Optional.of(what + (ratio.differs() ? " " : " perhaps ") + Units.times(ratio.ratio()))
                : Optional.empty();
    }

    private static Optional<Gain> greatestGain(Confirmation runs, Candidate winner) {
        List<Gain> gains = new ArrayList<>();
        runs.finishedQueries().stream()
                .filter(query -> query.kind() != Query.Kind.MAINTENANCE)
                .collect(Collectors.groupingBy(Query::kind))
                .forEach((kind, queries) -> {
                    runs.ratio(winner, queries, Scoring.COLD)
                            .ifPresent(ratio -> gains.add(new Gain("cold " + kind, ratio)));
                    runs.ratio(winner, queries, Scoring.WARM)
                            .ifPresent(ratio -> gains.add(new Gain("warm " + kind, ratio)));
                });
        return gains.stream()
                .filter(gain -> gain.ratio().faster())
                .min(Comparator.comparingDouble(gain -> gain.ratio().high()));
    }

    static String faster(Ratio ratio, String baseline) {
        return Units.number(1 / ratio.ratio()) + "x faster" + (baseline.isEmpty() ? "" : " than " + baseline) + " ("
                + Units.number(1 / ratio.high()) + " to " + Units.number(1 / ratio.low()) + ")";
    }
}
