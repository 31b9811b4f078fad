package pgahead.index.catalog;

import java.util.Arrays;
import java.util.List;
import pgahead.index.rows.Column;
import pgahead.index.rows.Row;
import pgahead.index.rows.Value;
import pgahead.postgres.datadir.RelationFile;

/**
 * A B-tree index.
 *
 * @param columns as its items store them: the keys, then those that it includes
 * @param tableColumns which of the table's each of those is, from 0; -1 for an expression
 * @param keys how it orders each of its first columns
 */
public record Btree(
        RelationFile file,
        List<Column> columns,
        List<Integer> tableColumns,
        List<Order> keys,
        boolean isUnique,
        boolean isPartial) {
    public record Order(boolean isDescending, boolean hasNullsFirst) {}

    /** How many of its first keys can be taken from a row, which is those before any expression. */
    public int plainKeys() {
        int count = 0;
        while (count < keys.size() && tableColumns.get(count) >= 0) {
            count++;
        }
        return count;
    }

    /** Whether a row's place in it can be told for certain. */
    public boolean hasKnownOrder() {
        return plainKeys() == keys.size()
                && columns.stream().limit(keys.size()).allMatch(column -> column.isBuiltIn() && !column.isText());
    }

    public Value[] keyOf(Row row) {
        Value[] key = new Value[plainKeys()];
        for (int index = 0; index < key.length; index++) {
            key[index] = row.value(tableColumns.get(index));
        }
        return key;
    }

    /** What an item's values tell of its row. */
    public Row rowOf(long address, Value[] item) {
        int width = 0;
        for (int column : tableColumns) {
            width = Math.max(width, column + 1);
        }
        Value[] values = new Value[width];
        Arrays.fill(values, Value.NULL);
        for (int index = 0; index < item.length; index++) {
            if (tableColumns.get(index) >= 0) {
                values[tableColumns.get(index)] = item[index];
            }
        }
        return new Row(address, values);
    }
}
