package pgahead.html;

import java.util.List;
import java.util.Optional;
import pgahead.tune.advice.Advice;
import pgahead.tune.profile.CommandResult;

/** What a report tells of one result. */
interface Story {
    /**
     * A figure that can be compared with another result's of the same name.
     *
     * @param spread the distance between the quartiles as a share of the value; NaN if it was measured once
     */
    record Figure(String name, double value, double spread, boolean higherIsBetter) {}

    CommandResult result();

    /** The answer in a few sentences, and what to paste. */
    List<Part> verdict();

    List<Part> evidence();

    String method();

    /** For a result that does not hold the command that made it. */
    String likelyCommandLine();

    default Optional<Integer> pgVersion() {
        return Optional.empty();
    }

    default List<Advice> advice() {
        return List.of();
    }

    default List<Figure> figures() {
        return List.of();
    }

    /** Charts whose first lines can be laid over those of other results. */
    default List<Chart> curves() {
        return List.of();
    }
}
