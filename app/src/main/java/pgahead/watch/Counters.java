package pgahead.watch;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How the server's own counts, and its host's, have grown over some time.
 *
 * @param blocksFromDisk what the kernel read for the server's processes, where they are in sight
 * @param tables of the connected database, by OID; a table's indexes and TOAST count as its own
 */
record Counters(
        double blocksRead,
        OptionalDouble blocksFromDisk,
        ProcessorQueue.Times processor,
        Map<Long, Table> tables,
        Map<StatementKey, StatementCounts> statements) {
    static final Counters NONE = new Counters(0, OptionalDouble.empty(), ProcessorQueue.Times.NONE, Map.of(), Map.of());

    /** A query has the same id in databases that were copied from one template, and from 18 on in all whose tables have the same names. */
    record StatementKey(long database, String queryId) {}

    /** Blocks that were not in shared buffers, and the rows that each kind of scan took from the table. */
    record Table(double heapBlocks, double toastBlocks, double indexRows, double bitmapRows, double sequentialRows) {
        static final Table NONE = new Table(0, 0, 0, 0, 0);

        Table plus(Table other) {
            return plus(other, 1);
        }

        /** Empty if nothing was counted, or the counts were reset meanwhile. */
        Optional<Table> since(Table earlier) {
            return Optional.of(plus(earlier, -1))
                    .filter(growth -> !growth.equals(NONE) && growth.heapBlocks >= 0 && growth.indexRows >= 0);
        }

        private Table plus(Table other, int sign) {
            return new Table(
                    heapBlocks + sign * other.heapBlocks,
                    toastBlocks + sign * other.toastBlocks,
                    indexRows + sign * other.indexRows,
                    bitmapRows + sign * other.bitmapRows,
                    sequentialRows + sign * other.sequentialRows);
        }
    }

    record Statement(StatementKey key, StatementCounts counts) {}

    /** As history keeps them. */
    record Sums(
            double blocksRead,
            OptionalDouble blocksFromDisk,
            ProcessorQueue.Times processor,
            Map<Long, Table> tables,
            List<Statement> statements) {
        Counters counters() {
            return new Counters(
                    blocksRead,
                    blocksFromDisk,
                    processor,
                    tables,
                    statements.stream().collect(Collectors.toMap(Statement::key, Statement::counts)));
        }
    }

    private static final int MAX_STATEMENTS = 5000;

    /** With the busiest tables, and with the heaviest statements and those that are {@code wanted}. */
    Sums sums(int mostTables, int mostStatements, Set<StatementKey> wanted) {
        return new Sums(
                blocksRead,
                blocksFromDisk,
                processor,
                tables.entrySet().stream()
                        .sorted(Map.Entry.<Long, Table>comparingByValue(
                                        Comparator.<Table>comparingDouble(table -> table.heapBlocks + table.toastBlocks)
                                                .thenComparingDouble(table ->
                                                        table.indexRows + table.bitmapRows + table.sequentialRows))
                                .reversed())
                        .limit(mostTables)
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)),
                Stream.concat(
                                heaviestStatements(mostStatements).stream(),
                                wanted.stream().filter(statements::containsKey))
                        .distinct()
                        .map(key -> new Statement(key, Objects.requireNonNull(statements.get(key))))
                        .toList());
    }

    Counters plus(Counters more) {
        Map<Long, Table> allTables = new HashMap<>(tables);
        more.tables.forEach((oid, table) -> allTables.merge(oid, table, Table::plus));
        Map<StatementKey, StatementCounts> allStatements = new HashMap<>(statements);
        more.statements.forEach((key, counts) -> allStatements.merge(key, counts, StatementCounts::plus));
        Counters sum = new Counters(
                blocksRead + more.blocksRead,
                more.blocksFromDisk.stream()
                        .map(blocks -> blocks + blocksFromDisk.orElse(0))
                        .findFirst(),
                processor.plus(more.processor),
                allTables,
                allStatements);
        if (allStatements.size() > MAX_STATEMENTS) {
            allStatements.keySet().retainAll(Set.copyOf(sum.heaviestStatements(MAX_STATEMENTS)));
        }
        return sum;
    }

    List<StatementKey> heaviestStatements(int count) {
        return statements.entrySet().stream()
                .sorted(Comparator.comparingDouble(
                        entry -> -entry.getValue().totals().ms()))
                .limit(count)
                .map(Map.Entry::getKey)
                .toList();
    }
}
