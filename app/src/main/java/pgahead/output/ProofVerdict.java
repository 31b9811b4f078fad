package pgahead.output;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.measure.Ratio;
import pgahead.postgres.settings.Advice;
import pgahead.prove.result.Candidate;
import pgahead.prove.result.CandidateResult;
import pgahead.prove.result.ChangeRequest;
import pgahead.prove.result.Outcome;
import pgahead.prove.result.ProveResult;
import pgahead.prove.result.Untested;
import pgahead.util.Units;

/** A proof's answer and its next step. Both follow from its outcome, and use the tables' own figures. */
record ProofVerdict(ProveResult result) {
    static final String WITHOUT_SETTINGS =
            "Where queries wait for one page at a time all the same, run pgahead index follow -D PGDATA on the server's host. Otherwise only more memory, a faster volume or reading less helps.";

    String headline() {
        return switch (result.outcome()) {
            case PROVED ->
                (changesServer() ? proved(winner()) : "")
                        + pins().map(text -> text.headline(changesServer())).orElse("");
            case KEEP ->
                "Keep " + new CandidateNames(result).baseline() + ". Others were timed, and none was better."
                        + aboutRivals();
            case UNPROVED -> "Unproved, so change nothing. " + doubt() + aboutRivals();
            case NOT_TESTED -> "Other settings were not tested, so change nothing. " + doubt();
        };
    }

    /** Which queries gained, which lost, and which got no verdict. */
    List<String> aboutQueries() {
        List<String> sentences = new ArrayList<>();
        // What the server's settings would do to a pinned query does not come about.
        List<String> pinned = result.changeRequest().stream()
                .flatMap(request -> request.pinned().stream())
                .map(ChangeRequest.Item::name)
                .toList();
        naming(
                        "Faster",
                        namesWith(ChangeRequest.Effect.FASTER).stream()
                                .filter(name -> !pinned.contains(name))
                                .toList())
                .ifPresent(sentences::add);
        if (result.outcome() == Outcome.PROVED) {
            naming(
                            "Slower",
                            winner().queries().stream()
                                    .filter(query -> !pinned.contains(query.name()))
                                    .flatMap(ProofVerdict::lossesOf)
                                    .toList())
                    .ifPresent(sentences::add);
        }
        pins().ifPresent(text -> sentences.addAll(text.aboutQueries()));
        naming("Slow because of the type in which a parameter is sent", mistyped())
                .ifPresent(sentences::add);
        naming("No setting helps", namesWith(ChangeRequest.Effect.NO_SETTING_HELPS))
                .ifPresent(sentences::add);
        naming(
                        "Not tested",
                        result.changeRequest().isPresent()
                                ? namesWith(ChangeRequest.Effect.NOT_TESTED)
                                : result.notTimed().stream()
                                        .map(ProveResult.NotTimed::name)
                                        .toList())
                .ifPresent(sentences::add);
        return sentences;
    }

    String nextStep() {
        if (!mistyped().isEmpty()) {
            return "Have the application send its parameters in the types named above, and then run this again on a new log.";
        }
        return switch (result.outcome()) {
            case PROVED -> howToChange();
            case KEEP ->
                items().anyMatch(item -> item.ownSettings().isPresent())
                        ? "Leave the server's settings alone, and give the queries that want settings of their own the SET LOCAL above."
                        : WITHOUT_SETTINGS;
            case UNPROVED, NOT_TESTED -> howToProve();
        };
    }

    boolean changesServer() {
        return result.advice().stream().anyMatch(Advice::changes);
    }

    private Optional<PinText> pins() {
        return result.changeRequest().map(PinText::new);
    }

    private String howToChange() {
        boolean byApplication = pins().filter(PinText::needsApplication).isPresent();
        String inApplication = " the pinned queries their SET LOCAL above, in the application.";
        if (!changesServer() && pins().filter(PinText::hasStored).isEmpty()) {
            return "Give" + inApplication;
        }
        return (byApplication ? "First give" + inApplication + " Then make" : "Make")
                + " the change with pgahead apply FILE -d CONN, where FILE is this result as --save wrote it. With --trial 10min it is kept only if it helps, and pgahead apply --undo -d CONN takes it back.";
    }

    private String proved(CandidateResult winner) {
        return "Change "
                + Units.series(result.advice().stream()
                        .filter(Advice::changes)
                        .map(change -> change.label() + " from " + change.current() + " to " + change.value())
                        .toList())
                + ". With that, " + totals(winner) + "."
                + result.changeRequest()
                        .filter(request -> request.pinnedMs().isEmpty())
                        .map(request -> " In all that is " + Units.duration(request.afterMs()) + " in place of "
                                + Units.duration(request.beforeMs()) + ".")
                        .orElse("");
    }

    /** What became of tune's advice, or else of the candidate that came nearest. */
    private String aboutRivals() {
        CandidateNames names = new CandidateNames(result);
        List<CandidateResult> timed = result.candidates().stream()
                .filter(candidate -> result.trusted()
                        && candidate.advisable()
                        && candidate.overall().isPresent()
                        && candidate.standing() != CandidateResult.Standing.SAME)
                .toList();
        Optional<CandidateResult> tunes = timed.stream()
                .filter(candidate -> candidate.name().equals(Candidate.ADVISED)
                        && result.storage().isPresent())
                .findFirst();
        Optional<CandidateResult> nearest = timed.stream()
                .min(Comparator.comparingDouble(
                        candidate -> candidate.overall().orElseThrow().ratio()));
        return Stream.concat(
                        tunes.stream(),
                        nearest.filter(_ -> tunes.isEmpty() || result.outcome() != Outcome.KEEP).stream())
                .distinct()
                .map(rival -> " With " + (tunes.equals(Optional.of(rival)) ? "tune's advice" : names.changesOf(rival))
                        + ", " + totals(rival)
                        + (rival.standing() == CandidateResult.Standing.NOT_WORTH_A_RESTART
                                ? ", which is not worth a restart."
                                : "."))
                .collect(Collectors.joining());
    }

    private String totals(CandidateResult candidate) {
        boolean all = result.notTimed().isEmpty()
                && items().noneMatch(item ->
                        item.untested().flatMap(Untested::mismatch).isPresent());
        return (all ? "the queries" : "the queries that could be compared") + " together were "
                + RatioText.inFull(candidate.overall().orElseThrow())
                + candidate
                        .cold()
                        .flatMap(cold -> candidate
                                .warm()
                                .map(warm -> ": " + RatioText.inWords(cold) + " cold (uncached), and "
                                        + RatioText.inWords(warm) + " warm (cached)"))
                        .orElse("");
    }

    private String doubt() {
        return switch (result.cause().orElseThrow()) {
            case OUT_OF_TIME ->
                result.outcome() == Outcome.NOT_TESTED
                        ? "Time ran out first."
                        : "Time ran out before the runs could tell.";
            case INTERRUPTED -> "The proof was stopped before the runs could tell.";
            case NOISE -> "The times varied too much to tell.";
            case FEW_VALUES ->
                "The uncached pages ran out before the runs could tell: the queries' values were used up, or their tables had become cached.";
            case CACHED_ONLY ->
                "tune's advice is for uncached reads, and no run that was compared waited for the disk.";
            case QUERIES_NOT_TESTED ->
                result.outcome() == Outcome.NOT_TESTED
                        ? "They could not be compared on these queries."
                        : "Too much of the time is in queries that could not be fully tested.";
            case NO_OTHER_PLAN -> "None that can be tried here gives these queries another plan.";
            case NOT_COLD -> "The tables stayed in the page cache after eviction, so the cold runs were not cold.";
            case WRONG_ROWS ->
                "A built-in query gave different rows under different settings, so the disk or the server is faulty.";
        };
    }

    private String howToProve() {
        return switch (result.cause().orElseThrow()) {
            case OUT_OF_TIME -> "For a proof, run it again with a longer --time.";
            case INTERRUPTED -> "For a proof, run it again and let it finish.";
            case NOISE -> "For a proof, run it again when the host is quieter.";
            case FEW_VALUES ->
                "For a proof, give prove -D a stopped copy of the server, where every run can be cold, or give --log a log with more calls of these queries.";
            case CACHED_ONLY ->
                result.setup().copy().isPresent()
                        ? "If the application waits for the disk, put the copy on a disk like the server's, and run it again."
                        : "If the application waits for the disk, prove it on uncached pages: give --log a log with many calls of each query, or give prove -D a stopped copy of the server.";
            case QUERIES_NOT_TESTED -> "Do what is said above to test each query, and run it again.";
            case NO_OTHER_PLAN -> WITHOUT_SETTINGS;
            case NOT_COLD ->
                "Stop whatever else reads that directory, or name one on another file system, and run it again.";
            case WRONG_ROWS -> "Check the disk and the kernel's log, and run it again.";
        };
    }

    private static Stream<String> lossesOf(CandidateResult.QueryResult query) {
        return Stream.of(
                        loss(query.name() + " cold", query.cold()),
                        loss(query.name() + (query.cold().isPresent() ? " warm" : ""), query.warm()),
                        loss(query.name(), query.overall().filter(_ -> !query.mayHaveLost())))
                .flatMap(Optional::stream);
    }

    private static Optional<String> loss(String what, Optional<Ratio> ratio) {
        return ratio.filter(Ratio::mayBeALoss).map(known -> what + ", " + RatioText.inWords(known));
    }

    static Optional<String> naming(String lead, List<String> names) {
        return Optional.of(lead + ": " + String.join("; ", names) + ".").filter(_ -> !names.isEmpty());
    }

    private List<String> mistyped() {
        return items().filter(item -> item.sentTypes().isPresent())
                .map(ChangeRequest.Item::name)
                .toList();
    }

    private List<String> namesWith(ChangeRequest.Effect effect) {
        return result.changeRequest().stream()
                .flatMap(request -> request.with(effect).stream())
                .map(ChangeRequest.Item::name)
                .toList();
    }

    private Stream<ChangeRequest.Item> items() {
        return result.changeRequest().stream().flatMap(request -> request.queries().stream());
    }

    private CandidateResult winner() {
        return result.winner().flatMap(result::candidate).orElseThrow();
    }
}
