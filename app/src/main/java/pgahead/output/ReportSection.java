package pgahead.output;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.measure.Difference;
import pgahead.postgres.settings.Advice;
import pgahead.result.CommandResult;

/** What is told of one result. It is built once, and rendered as text or as HTML. */
public interface ReportSection {
    /**
     * A figure that can be compared with another result's of the same name.
     *
     * @param value a median
     * @param spread the distance between the quartiles as a share of the value; NaN if it was measured once
     * @param runs how many the median is of
     */
    record Figure(String name, double value, double spread, int runs, boolean higherIsBetter) {
        /** What runs are taken to vary by where there was only one. */
        private static final double UNKNOWN_SPREAD = 0.25;

        /** The fewest that give quartiles apart from the extremes. */
        private static final int FEW_RUNS = 3;

        /** Where the number of runs is not known. */
        public Figure(String name, double value, double spread, boolean higherIsBetter) {
            this(name, value, spread, FEW_RUNS, higherIsBetter);
        }

        /** This figure's time over that of another. */
        Difference over(Figure baseline) {
            return asTime().over(baseline.asTime());
        }

        /** The quartiles are 1.35 standard deviations apart, and a median is 1.25 times as uncertain as a mean, which about cancels. */
        private Difference asTime() {
            double time = higherIsBetter ? 1 / value : value;
            return Double.isNaN(spread) || runs < 2
                    ? Difference.ofSummary(time, 0, 1).withDrift(UNKNOWN_SPREAD)
                    : Difference.ofSummary(time, spread, runs);
        }
    }

    CommandResult result();

    /**
     * What {@code --json} prints and {@code --save} saves. To add sentences to a result's facts, return a record that holds the result as
     * {@code JsonUnwrapped}, or the tree from {@code ResultFile.toTree}.
     */
    default Object forJson() {
        return result();
    }

    /** In whole sentences. */
    default List<String> warnings() {
        return result().warnings();
    }

    /** The answer in a few sentences, then any changes that it advises. */
    List<Part> verdict();

    List<Part> evidence();

    /** What to do now, in whole sentences. */
    String nextStep();

    /** A terminal leaves out the charts, and what to paste, which {@code --format} prints. */
    default List<Part> forTerminal() {
        return Stream.of(verdict(), Part.Note.all(warnings()), evidence(), List.of(Part.Note.next(nextStep())))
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
