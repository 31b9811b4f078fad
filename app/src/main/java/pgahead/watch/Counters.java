package pgahead.watch;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import pgahead.util.Units;

/**
 * The server's own counts, or their growth over some time.
 *
 * @param blocksFromDisk what the kernel read for the server's processes, where they are in sight
 * @param tables of the connected database, by name; a table's partitions, indexes and TOAST count as its own
 * @param statements by query id
 */
record Counters(
        double blocksRead,
        OptionalDouble blocksFromDisk,
        Map<String, Table> tables,
        Map<String, Statement> statements) {
    static final Counters NONE = new Counters(0, OptionalDouble.empty(), Map.of(), Map.of());

    /** Blocks that were not in shared buffers, and the rows that each kind of scan took from the table. */
    record Table(double heapBlocks, double toastBlocks, double indexRows, double bitmapRows, double sequentialRows) {
        static final Table NONE = new Table(0, 0, 0, 0, 0);

        Table plus(Table other, int sign) {
            return new Table(
                    heapBlocks + sign * other.heapBlocks,
                    toastBlocks + sign * other.toastBlocks,
                    indexRows + sign * other.indexRows,
                    bitmapRows + sign * other.bitmapRows,
                    sequentialRows + sign * other.sequentialRows);
        }
    }

    record Statement(double calls, double ms, double squaredMs, double blocksRead) {
        static final Statement NONE = new Statement(0, 0, 0, 0);

        Statement plus(Statement other, int sign) {
            return new Statement(
                    calls + sign * other.calls,
                    ms + sign * other.ms,
                    squaredMs + sign * other.squaredMs,
                    blocksRead + sign * other.blocksRead);
        }

        WatchResult.Runs runs(String queryId) {
            double meanMs = Math.max(ms / calls, 1e-3);
            return new WatchResult.Runs(
                    Optional.of(queryId),
                    Math.round(calls),
                    Units.significant(meanMs),
                    Units.significant(Math.sqrt(Math.max(0, squaredMs / calls - meanMs * meanMs)) / meanMs),
                    Optional.of(Units.significant(blocksRead / calls)));
        }
    }

    private static final int MAX_STATEMENTS = 5000;

    /** A count that has fallen was reset meanwhile, and is left out. */
    Counters since(Counters earlier) {
        Map<String, Table> grownTables = new HashMap<>(tables);
        grownTables.replaceAll((name, now) -> now.plus(earlier.tables.getOrDefault(name, Table.NONE), -1));
        grownTables.values().removeIf(table -> table.equals(Table.NONE) || table.heapBlocks < 0 || table.indexRows < 0);
        Map<String, Statement> grownStatements = new HashMap<>(statements);
        grownStatements.replaceAll((id, now) -> now.plus(earlier.statements.getOrDefault(id, Statement.NONE), -1));
        grownStatements.values().removeIf(statement -> statement.calls <= 0 || statement.ms < 0);
        return new Counters(
                Math.max(0, blocksRead - earlier.blocksRead),
                blocksFromDisk.stream()
                        .flatMap(now -> earlier.blocksFromDisk.stream().map(before -> Math.max(0, now - before)))
                        .findFirst(),
                grownTables,
                grownStatements);
    }

    Counters plus(Counters more) {
        Map<String, Table> allTables = new HashMap<>(tables);
        more.tables.forEach((name, table) -> allTables.merge(name, table, (one, other) -> one.plus(other, 1)));
        Map<String, Statement> allStatements = new HashMap<>(statements);
        more.statements.forEach(
                (id, statement) -> allStatements.merge(id, statement, (one, other) -> one.plus(other, 1)));
        Counters sum = new Counters(
                blocksRead + more.blocksRead,
                more.blocksFromDisk.stream()
                        .map(blocks -> blocks + blocksFromDisk.orElse(0))
                        .findFirst(),
                allTables,
                allStatements);
        allStatements.keySet().retainAll(Set.copyOf(sum.heaviestStatements(MAX_STATEMENTS)));
        return sum;
    }

    List<String> heaviestStatements(int count) {
        return statements.entrySet().stream()
                .sorted(Comparator.comparingDouble(entry -> -entry.getValue().ms))
                .limit(count)
                .map(Map.Entry::getKey)
                .toList();
    }
}
