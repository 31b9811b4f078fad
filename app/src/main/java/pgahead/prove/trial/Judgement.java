package pgahead.prove.trial;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import pgahead.measure.Difference;
import pgahead.measure.Ratio;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QueryUse;
import pgahead.prove.result.CandidateResult;
import pgahead.prove.result.Outcome;

/**
 * What the runs so far show of each candidate, and which of them wins. Nothing else in a proof decides whether a time differs.
 *
 * <p>A result makes four families of claims: of the totals and of single queries, each overall, and cold or warm. Each family has a
 * quarter of the chance of a false claim, and shares it among its members.
 */
public final class Judgement {
    /** A gain that the intervals bound below this is not worth more runs. */
    public static final double WORTHWHILE_GAIN = 1.25;

    private static final double GRAVE_LOSS = 2;

    private static final int FAMILIES = 4;

    /** Of the best candidate's gain, what one that is earlier in the order of preference needs in order to win. */
    private static final double ENOUGH_OF_THE_GAIN = 0.75;

    private final InterleavedRuns runs;
    private final Preference preference;
    private final List<Query> judged;
    private final Function<Settings, List<Query>> untestedAtRisk;
    private final List<Settings> contenders;
    private final int challengers;
    private final int lanes;
    private final Map<Settings, CandidateResult.Standing> standings = new HashMap<>();

    /**
     * The runs' contenders are in the order of preference.
     *
     * @param timed the queries that have had their first rounds. Only a contender that has had those too can win
     * @param judged of those, the ones that count
     * @param untestedAtRisk of the others, those that a contender may make slower
     */
    public Judgement(
            InterleavedRuns runs,
            Preference preference,
            List<Query> timed,
            List<Query> judged,
            Function<Settings, List<Query>> untestedAtRisk) {
        this.runs = runs;
        this.preference = preference;
        this.judged = judged;
        this.untestedAtRisk = untestedAtRisk;
        contenders = runs.contenders().stream()
                .filter(contender -> timed.stream().allMatch(query -> runs.isCompared(contender, query)))
                .toList();
        // Contenders that share all their runs make one comparison.
        challengers = (int) runs.contenders().stream()
                .filter(this::changesAQuery)
                .map(contender -> judged.stream()
                        .map(query -> runs.firstInLane(contender, query))
                        .toList())
                .distinct()
                .count();
        lanes = judged.stream()
                .mapToInt(query -> runs.onePerLane(query, runs.contenders()).size() - 1)
                .sum();
    }

    public List<Query> judged() {
        return judged;
    }

    /** Those that may be advised, and that every timed query has been compared under. */
    public List<Settings> advisable() {
        return contenders.stream().filter(preference::isAdvisable).toList();
    }

    public boolean isAdvisable(Settings contender) {
        return preference.isAdvisable(contender);
    }

    /** Of the queries' total time. Empty where no query that counts has such times. */
    public Optional<Ratio> total(Settings contender, Scoring by) {
        return runs.total(contender, runs.baseline(), judged, by)
                .map(total -> total.among(comparisons(challengers, by)));
    }

    /** Both have been compared with the baseline on this query. */
    public Ratio ofQuery(Settings contender, Settings other, Query query, Scoring by) {
        return runs.difference(contender, other, query, by).among(comparisons(lanes, by));
    }

    public Ratio ofQuery(Settings contender, Query query) {
        return ofQuery(contender, runs.baseline(), query, preference.scoring());
    }

    public CandidateResult.Standing standing(Settings contender) {
        return standings.computeIfAbsent(contender, this::judge);
    }

    /** Whether more rounds could still change the outcome. */
    public boolean isOpen(Settings contender) {
        return preference.isAdvisable(contender) && standing(contender) == CandidateResult.Standing.UNDECIDED;
    }

    /** Whether it may be much slower, which more rounds could show. */
    public boolean isSuspect(Settings contender) {
        return standing(contender) == CandidateResult.Standing.NO_GAIN
                && total(contender, preference.scoring()).orElseThrow().high() > GRAVE_LOSS;
    }

    /** The baseline, unless another is proved faster. */
    public Settings winner() {
        List<Settings> proved = advisable().stream()
                .filter(contender -> standing(contender) == CandidateResult.Standing.FASTER)
                .toList();
        return proved.stream()
                .min(Comparator.comparingDouble(this::relativeTime))
                .flatMap(best -> proved.stream()
                        .filter(contender -> isNearlyAsGood(contender, best))
                        .min(Comparator.comparingLong(this::countLosses)))
                .orElse(runs.baseline());
    }

    /** Without regard to queries that were not tested, but for the harm that a winner may do them. */
    public Outcome outcome() {
        List<CandidateResult.Standing> all = runs.contenders().stream()
                .filter(preference::isAdvisable)
                .map(this::standing)
                .toList();
        if (all.contains(CandidateResult.Standing.FASTER)) {
            return Outcome.PROVED;
        }
        if (advisable().stream().noneMatch(this::changesAQuery)) {
            return Outcome.NOT_TESTED;
        }
        return all.contains(CandidateResult.Standing.UNDECIDED) || all.contains(CandidateResult.Standing.RISKY)
                ? Outcome.UNPROVED
                : Outcome.KEEP;
    }

    /** The contender's total over the baseline's, as estimated. */
    public double relativeTime(Settings contender) {
        return runs.total(contender, runs.baseline(), judged, preference.scoring())
                .map(Difference::ratio)
                .orElse(1.0);
    }

    public double baselineMs() {
        return judged.stream().mapToDouble(runs::baselineMs).sum();
    }

    private CandidateResult.Standing judge(Settings contender) {
        if (!changesAQuery(contender)) {
            return CandidateResult.Standing.SAME;
        }
        if (!contenders.contains(contender)) {
            return CandidateResult.Standing.UNDECIDED;
        }
        Ratio overall = total(contender, preference.scoring()).orElseThrow();
        Optional<Ratio> cold =
                total(contender, Scoring.COLD).filter(_ -> preference.scoring().guardsCold());
        if (overall.slower()) {
            return CandidateResult.Standing.SLOWER;
        }
        if (cold.filter(Ratio::slower).isPresent()) {
            return CandidateResult.Standing.SLOWER_COLD;
        }
        if (!overall.faster()) {
            return overall.rulesOutGain(WORTHWHILE_GAIN)
                    ? CandidateResult.Standing.NO_GAIN
                    : CandidateResult.Standing.UNDECIDED;
        }
        if (cold.filter(known -> known.ratio() > Preference.COLD_TOLERANCE && known.high() > WORTHWHILE_GAIN)
                .isPresent()) {
            return CandidateResult.Standing.UNDECIDED;
        }
        if (!preference.isWorthAnyRestart(contender, advisable(), this::relativeTime)) {
            return CandidateResult.Standing.NOT_WORTH_A_RESTART;
        }
        return outweighsTheUntested(contender, overall)
                ? CandidateResult.Standing.FASTER
                : CandidateResult.Standing.RISKY;
    }

    /** Whether the total would gain even if those took twice as long. One without a logged time counts as an average query. */
    private boolean outweighsTheUntested(Settings contender, Ratio overall) {
        double usualMs = baselineMs() / judged.size();
        return untestedAtRisk.apply(contender).stream()
                        .mapToDouble(
                                query -> query.use().flatMap(QueryUse::loggedMs).orElse(usualMs))
                        .sum()
                < (1 - overall.ratio()) * baselineMs();
    }

    private int comparisons(int members, Scoring by) {
        return FAMILIES * members * (by.equals(preference.scoring()) ? 1 : 2);
    }

    private boolean changesAQuery(Settings contender) {
        return judged.stream().anyMatch(query -> !runs.areAlike(contender, runs.baseline(), query));
    }

    private boolean isNearlyAsGood(Settings contender, Settings best) {
        return 1 - relativeTime(contender) >= ENOUGH_OF_THE_GAIN * (1 - relativeTime(best))
                && !runs.total(best, contender, judged, preference.scoring())
                        .orElseThrow()
                        .among(comparisons(challengers, preference.scoring()))
                        .faster()
                && judged.stream()
                        .noneMatch(query -> runs.areAlike(contender, runs.baseline(), query)
                                && ofQuery(best, query).faster());
    }

    private long countLosses(Settings contender) {
        return judged.stream()
                .filter(query -> ofQuery(contender, query).slower())
                .count();
    }
}
