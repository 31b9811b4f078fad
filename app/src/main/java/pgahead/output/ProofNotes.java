package pgahead.output;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import pgahead.postgres.settings.Setting;
import pgahead.prove.result.Candidate;
import pgahead.prove.result.ChangeRequest;
import pgahead.prove.result.Outcome;
import pgahead.prove.result.ProveResult;
import pgahead.prove.result.SearchStep;

/** What limits a proof's answer, beside the notes that the result holds as text. */
record ProofNotes(ProveResult result) {
    List<String> all() {
        List<String> notes = new ArrayList<>();
        if (result.interrupted()) {
            notes.add("Interrupted. Only what had finished is here.");
        }
        if (result.versionAssumed() && result.outcome() == Outcome.PROVED) {
            notes.add(
                    "PostgreSQL " + result.setup().pgVersion()
                            + " was assumed. Give --pg-version for yours: until then, what to paste has the settings that some versions lack as comments.");
        }
        if (!result.shortened().isEmpty()) {
            notes.add("There was no time to finish "
                    + result.shortened().stream()
                            .map(phase -> switch (phase) {
                                case SEARCH -> "the search";
                                case PLAN_STUDY -> "the plan study";
                                case PINS -> "the search for each query's own plan";
                            })
                            .collect(Collectors.joining(" or "))
                    + ", so a longer --time may find better settings.");
        }
        result.refusedMethods()
                .forEach(refused -> notes.add("io_method = " + refused.method()
                        + " is left out, and candidates with it ran with the default. " + refused.message() + "."));
        ioUring().ifPresent(notes::add);
        notes.addAll(aboutRows());
        aboutTheCache().ifPresent(notes::add);
        return notes;
    }

    private Optional<String> ioUring() {
        double chosen = relativeTime(SearchStep::chosen).orElse(1.0);
        return relativeTime(step -> Candidate.IO_URING.equals(step.settings().get(Setting.IO_METHOD.settingName())))
                .filter(_ -> result.candidates().stream()
                        .limit(1)
                        .noneMatch(present -> present.settings().containsValue(Candidate.IO_URING)))
                .map(
                        ring -> "In the search, against the method that was chosen, io_uring looked "
                                + RatioText.factor(ring / chosen)
                                + ". It is never advised from a scratch cluster or a copy: under seccomp or a low memlock limit, production would not start.");
    }

    private Optional<Double> relativeTime(Predicate<SearchStep> wanted) {
        return result.search().stream()
                .filter(step -> step.question().equals(Setting.IO_METHOD.settingName()))
                .filter(wanted)
                .map(SearchStep::relative)
                .findFirst();
    }

    private List<String> aboutRows() {
        Map<String, List<String>> namesByNote = new LinkedHashMap<>();
        for (ProveResult.QueryCheck check : result.queries()) {
            aboutRows(check)
                    .ifPresent(note -> namesByNote
                            .computeIfAbsent(note, _ -> new ArrayList<>())
                            .add(check.name()));
        }
        return namesByNote.entrySet().stream()
                .map(entry -> entry.getKey() + ": " + String.join("; ", entry.getValue()) + ".")
                .toList();
    }

    private Optional<String> aboutRows(ProveResult.QueryCheck check) {
        return switch (check.rows()) {
            case SAME -> Optional.empty();
            case DIFFERENT ->
                Optional.of(
                        check.ties()
                                ? "These queries have ties at their LIMIT, so each plan picks other rows from those that sort alike. Both are right; a unique column at the end of ORDER BY would settle it"
                                : !result.trusted()
                                        ? "These queries gave different rows under different settings"
                                        : "These queries gave different rows under different plans. That is usual where the order of reading shows, as with LIMIT, DISTINCT ON, array_agg or a floating-point sum; if one has nothing of the kind, check its indexes with amcheck");
            case UNSTABLE -> Optional.of("These queries give other rows each time, so their rows cannot be compared");
            case UNCHECKED -> Optional.of("These queries did not finish in time for their rows to be compared");
        };
    }

    /** The headline says it already where it is why the proof is unproved. */
    private Optional<String> aboutTheCache() {
        List<ChangeRequest.Item> items =
                result.changeRequest().map(ChangeRequest::queries).orElse(List.of());
        if (result.setup().server().isEmpty()
                || result.cause().isPresent()
                || items.isEmpty()
                || items.stream().anyMatch(item -> item.firstReadsWaited().orElse(false))) {
            return Optional.empty();
        }
        return Optional.of(
                items.stream().anyMatch(item -> item.firstReadsWaited().isPresent())
                        ? "No first read waited for the disk, so this proof speaks only for cached data. For true cold runs, give a stopped copy to prove -D."
                        : "The runs compared are repeats, so they show a cold cache only for data that does not fit in memory. To compare first reads too, give a log to --log, or a pgbench script that draws its values.");
    }
}
