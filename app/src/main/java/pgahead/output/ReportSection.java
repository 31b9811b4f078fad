package pgahead.output;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.settings.Advice;
import pgahead.result.CommandResult;

/** What is told of one result. It is built once, and rendered as text or as HTML. */
public interface ReportSection {
    /**
     * A figure that can be compared with another result's of the same name.
     *
     * @param spread the distance between the quartiles as a share of the value; NaN if it was measured once
     */
    record Figure(String name, double value, double spread, boolean higherIsBetter) {}

    CommandResult result();

    /**
     * What {@code --json} prints and {@code --save} saves. To add sentences to a result's facts, return a record that holds the result as
     * {@code JsonUnwrapped}, or the tree from {@code ResultFile.toTree}.
     */
    default Object forJson() {
        return result();
    }

    /** The answer in a few sentences, then any changes that it advises. */
    List<Part> verdict();

    List<Part> evidence();

    /** What to do now, in whole sentences. */
    String nextStep();

    /** A terminal leaves out the charts, and what to paste, which {@code --format} prints. */
    default List<Part> forTerminal() {
        return Stream.of(verdict(), Part.Note.all(result().warnings()), evidence(), List.of(Part.Note.next(nextStep())))
                .flatMap(List::stream)
                .toList();
    }

    default List<Part> toPaste() {
        return List.of();
    }

    String method();

    default Optional<Integer> pgVersion() {
        return Optional.empty();
    }

    default boolean isTrusted() {
        return true;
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
