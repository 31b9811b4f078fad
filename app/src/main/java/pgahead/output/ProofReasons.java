package pgahead.output;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.AdviceBuilder;
import pgahead.postgres.settings.Setting;
import pgahead.prove.result.Candidate;
import pgahead.prove.result.CandidateResult;
import pgahead.prove.result.ProveResult;

/** Why each setting of a proof is to be changed or left. A result that was saved has its reasons already. */
record ProofReasons(ProveResult result) {
    List<Advice> advice() {
        return result.advice().stream()
                .map(advice -> advice.reason().isEmpty() ? explained(advice) : advice)
                .toList();
    }

    /** Without the settings that nobody proposed to change and that were not tried. */
    List<Advice> worthTelling() {
        return advice().stream()
                .filter(advice -> advice.outcome() != Advice.Kind.NOT_MEASURED
                        || fromTune(advice).isPresent())
                .toList();
    }

    private Advice explained(Advice advice) {
        if (advice.changes()) {
            return changed(advice);
        }
        Optional<String> tunes = fromTune(advice).map(Advice::value);
        boolean wasTimed = result.candidate(Candidate.ADVISED)
                .filter(advised -> advised.standing() != CandidateResult.Standing.SAME)
                .isPresent();
        return AdviceBuilder.builder(advice)
                .reason(
                        advice.outcome() == Advice.Kind.KEEP
                                ? tunes.map(value -> "tune advised " + value
                                                + (wasTimed
                                                        ? ", and the runs did not bear that out."
                                                        : ", which makes no difference to these queries."))
                                        .orElse("No other value did better.")
                                : tunes.map(value -> "tune advises " + value
                                                + ", which this proof neither shows nor refutes.")
                                        .orElse("This proof says nothing of it."))
                .build();
    }

    /** The runs compare whole candidates, so they show one setting's effect only if no other changed. */
    private Advice changed(Advice change) {
        CandidateResult winner = result.winner().flatMap(result::candidate).orElseThrow();
        long changes = result.advice().stream().filter(Advice::changes).count();
        String total = RatioText.inWords(winner.overall().orElseThrow());
        Optional<Advice> agreeing =
                fromTune(change).filter(tunes -> tunes.value().equals(change.value()));
        String gain = (changes == 1
                        ? "With this as the only change, the queries together were " + total + "."
                        : "It was timed as one of " + changes + " changes, with which the queries together were "
                                + total + ".")
                + fromTune(change)
                        .filter(_ -> agreeing.isEmpty())
                        .map(tunes -> " It replaces tune's " + tunes.value() + ".")
                        .orElse("")
                + result.search().stream()
                        .filter(step -> step.chosen()
                                && step.relative() < 1
                                && step.settings().equals(Map.of(change.name(), change.value())))
                        .map(step -> " Varied alone in the search, it made the queries tried there "
                                + RatioText.factor(step.relative()) + ".")
                        .findFirst()
                        .orElse("")
                + agreeing.flatMap(Advice::gain)
                        .map(more -> " From tune: " + more)
                        .orElse("");
        long losses = winner.queries().stream()
                .filter(CandidateResult.QueryResult::mayHaveLost)
                .count();
        boolean forPlanner = change.setting()
                .filter(setting -> setting == Setting.RANDOM_PAGE_COST || setting == Setting.EFFECTIVE_CACHE_SIZE)
                .isPresent();
        return change.because(
                gain,
                (losses == 0
                                ? "No timed query was clearly slower. "
                                : (losses == 1 ? "One timed query was" : losses + " timed queries were")
                                        + " slower, as the verdict says. ")
                        // tune says of the cache's size that it was not timed, and here it was.
                        + agreeing.filter(_ -> !change.setting().equals(Optional.of(Setting.EFFECTIVE_CACHE_SIZE)))
                                .flatMap(Advice::risk)
                                .orElse(
                                        forPlanner
                                                ? "Queries that were not timed may get other plans too, and some worse ones."
                                                : "Other queries, and more clients at once than were timed, may fare differently."));
    }

    private Optional<Advice> fromTune(Advice advice) {
        return result.tuneAdvice().stream()
                .filter(tunes -> tunes.label().equals(advice.label()))
                .findFirst();
    }
}
