package pgahead.output;

import java.util.Map;
import java.util.stream.Collectors;
import pgahead.prove.result.Candidate;
import pgahead.prove.result.CandidateResult;
import pgahead.prove.result.ProveResult;

/** What a proof's candidates are called for a reader. Their names in the JSON stay as released. */
record CandidateNames(ProveResult result) {
    /** What every ratio is against, to follow "against". */
    String baseline() {
        return result.currentIsDefault() ? "PostgreSQL's defaults" : "the server's present settings";
    }

    String of(CandidateResult candidate) {
        return switch (candidate.name()) {
            case Candidate.DEFAULT -> result.currentIsDefault() ? "Defaults" : "Present";
            case Candidate.ADVISED -> result.storage().isPresent() ? "From tune" : "From the search";
            case Candidate.MEASURED -> result.storage().isPresent() ? "From the search" : "Searched further";
            case Candidate.RULE_OF_THUMB -> "Rule of thumb";
            default -> candidate.name();
        };
    }

    /** Such as "random_page_cost = 4 and io_workers = 8". */
    String changesOf(CandidateResult candidate) {
        Map<String, String> present = result.candidates().getFirst().settings();
        return candidate.settings().entrySet().stream()
                .filter(setting -> !setting.getValue().equals(present.get(setting.getKey())))
                .map(setting -> setting.getKey() + " = " + setting.getValue())
                .collect(Collectors.joining(" and "));
    }
}
