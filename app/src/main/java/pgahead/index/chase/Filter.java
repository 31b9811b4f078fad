package pgahead.index.chase;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import pgahead.index.rows.Row;
import pgahead.index.rows.TextOrder;
import pgahead.index.rows.Value;

/**
 * Learns which rows a query makes a look-up for, from those for which the backend waited and those that it passed with their pages still
 * uncached. It takes the narrowest tests that let the first through. If they are too narrow, the backend waits again, and that widens them.
 */
final class Filter {
    /** A few values, or else a range. */
    private record Test(int column, Set<Value> values, Value lowest, Value highest) {
        static Optional<Test> narrowest(int column, Collection<Row> rows) {
            Set<Value> values = new HashSet<>();
            rows.forEach(row -> values.add(row.value(column)));
            if (values.size() <= Math.clamp(rows.size() / 3, 1, MOST_VALUES)) {
                return Optional.of(new Test(column, values, Value.NULL, Value.NULL));
            }
            Comparator<Value> order = (one, other) -> one.compareTo(other, TextOrder.BYTES);
            return values.contains(Value.NULL)
                    ? Optional.empty()
                    : Optional.of(
                            new Test(column, Set.of(), Collections.min(values, order), Collections.max(values, order)));
        }

        boolean passes(Row row) {
            Value value = row.value(column);
            return !values.isEmpty()
                    ? values.contains(value)
                    : !value.isNull()
                            && value.compareTo(lowest, TextOrder.BYTES) >= 0
                            && value.compareTo(highest, TextOrder.BYTES) <= 0;
        }
    }

    /** A look-up ahead costs a small part of the wait that it may spare, and the budget sees to it that nobody else pays. */
    private static final double LEAST_USED_SHARE = 0.25;

    /** With no more skipped than this, tests would mostly fit chance. */
    private static final double TOLERATED_SKIPPED_SHARE = 0.15;

    private static final int ROWS_TO_JUDGE = 4;
    private static final int MOST_VALUES = 8;
    private static final int MOST_TESTS = 3;
    private static final int MOST_COLUMNS = 64;
    private static final int KEPT_ROWS = 96;

    private final Set<Integer> testedBefore;
    private final Deque<Row> awaited = new ArrayDeque<>();
    private final Deque<Row> skipped = new ArrayDeque<>();
    private long awaitedCount;
    private long skippedCount;

    /** Rows whose pages were cached, which may be because the backend read them unseen. */
    private long unclearCount;

    private long countWhenFitted;
    private boolean hasMisjudged;
    private boolean isOnProbation;
    private List<Test> tests = List.of();
    private boolean isWorthChasing;

    /** Takes the columns that were tested in the query's last run. */
    Filter(Set<Integer> testedBefore) {
        this.testedBefore = testedBefore;
    }

    boolean isWorthChasing() {
        return isWorthChasing;
    }

    boolean chasesAll() {
        return isWorthChasing && tests.isEmpty();
    }

    boolean chases(Row row) {
        for (Test test : tests) {
            if (!test.passes(row)) {
                return false;
            }
        }
        return isWorthChasing;
    }

    Set<Integer> testedColumns() {
        return tests.stream().map(Test::column).collect(Collectors.toSet());
    }

    void countAwaited(Row row) {
        if (!wasAwaited(row)) {
            hasMisjudged |= !tests.isEmpty() && !chases(row);
            awaitedCount++;
            keep(awaited, row);
        }
    }

    /** For a row that the backend has passed. What was chased says nothing. */
    void countPassed(Row row, boolean pagesAreCached) {
        if (!chases(row) && !wasAwaited(row)) {
            unclearCount += pagesAreCached ? 1 : 0;
            if (!pagesAreCached) {
                skippedCount++;
                keep(skipped, row);
            }
        }
    }

    /** Too little of what was chased has been used. Nothing is, until the backend has shown anew what it needs. */
    void putOnProbation() {
        awaited.clear();
        skipped.clear();
        awaitedCount = skippedCount = unclearCount = countWhenFitted = 0;
        isOnProbation = true;
        isWorthChasing = false;
        tests = List.of();
    }

    /** Returns whether other rows may be chased now. */
    boolean refit() {
        long count = awaitedCount + skippedCount;
        if (awaitedCount == 0 || (!hasMisjudged && count <= countWhenFitted + countWhenFitted / 4)) {
            return false;
        }
        countWhenFitted = count;
        hasMisjudged = false;
        double used = (double) (awaitedCount + (isOnProbation ? 0 : unclearCount));
        boolean skipsFew = (double) skippedCount <= TOLERATED_SKIPPED_SHARE * used;
        List<Row> unexplained = new ArrayList<>(skipped);
        List<Test> fitted = skipsFew ? List.of() : fit(unexplained);
        double wasted = skipped.isEmpty() ? 0 : (double) skippedCount * unexplained.size() / skipped.size();
        boolean isWorth = (awaitedCount >= ROWS_TO_JUDGE
                        || (!isOnProbation
                                && (!fitted.isEmpty()
                                        || (skipsFew && (testedBefore.isEmpty() || used >= ROWS_TO_JUDGE)))))
                && used >= LEAST_USED_SHARE * (used + wasted);
        boolean changes = isWorth && (!isWorthChasing || !fitted.equals(tests));
        tests = fitted;
        isWorthChasing = isWorth;

        return changes;
    }

    /** Takes the test that explains the most skipped rows, again and again, and removes those. */
    private List<Test> fit(List<Row> unexplained) {
        List<Test> candidates = new ArrayList<>();
        for (int column = 0; column < Math.min(MOST_COLUMNS, awaited.getLast().width()); column++) {
            if (testedBefore.contains(column)
                    || (awaited.size() >= ROWS_TO_JUDGE - 1 && skipped.size() >= ROWS_TO_JUDGE - 1)) {
                Test.narrowest(column, awaited).ifPresent(candidates::add);
            }
        }
        // The range of so many values leaves out this share of any others, whatever the column.
        double shareByChance = 2.0 / (awaited.size() + 1);
        List<Test> fitted = new ArrayList<>();
        while (fitted.size() < MOST_TESTS && (double) unexplained.size() > TOLERATED_SKIPPED_SHARE * awaited.size()) {
            Test best = null;
            double most = 0;
            for (Test test : candidates) {
                double explained = 0;
                for (Row row : unexplained) {
                    explained += test.passes(row) ? 0 : 1;
                }
                // Of two that explain as much, the plainer or the proven is likelier.
                double merit = explained
                        + (test.values().isEmpty() ? 0 : 0.25)
                        + (testedBefore.contains(test.column()) ? 0.5 : 0);
                if (explained >= Math.min(0.9, 2 * shareByChance + 0.1) * unexplained.size() && merit > most) {
                    best = test;
                    most = merit;
                }
            }
            if (best == null) {
                break;
            }
            Test chosen = best;
            fitted.add(chosen);
            unexplained.removeIf(row -> !chosen.passes(row));
        }
        return fitted;
    }

    private boolean wasAwaited(Row row) {
        for (Row other : awaited) {
            if (other.address() == row.address()) {
                return true;
            }
        }
        return false;
    }

    private static void keep(Deque<Row> rows, Row row) {
        rows.add(row);
        if (rows.size() > KEPT_ROWS) {
            rows.remove();
        }
    }
}
