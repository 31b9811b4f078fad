package pgahead.output;

import pgahead.prove.Candidate;
import pgahead.prove.CandidateResult;
import pgahead.prove.ProveResult;

/** What a proof's candidates are called for a reader. Their names in the JSON stay as released. */
record CandidateNames(ProveResult result) {
    /** What every ratio is against, to follow "against". */
    String baseline() {
        return startsFromDefaults() ? "PostgreSQL's defaults" : "the server's present settings";
    }

    String of(CandidateResult candidate) {
        return switch (candidate.name()) {
            case Candidate.DEFAULT -> startsFromDefaults() ? "Defaults" : "Present";
            case Candidate.ADVISED -> result.storage().isPresent() ? "From tune" : "From the search";
            case Candidate.MEASURED -> result.storage().isPresent() ? "From the search" : "Searched further";
            case Candidate.RULE_OF_THUMB -> "Rule of thumb";
            default -> candidate.name();
        };
    }

    private boolean startsFromDefaults() {
        return Snippets.of(result).currentIsDefault();
    }
}
