package pgahead.index.chase;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import pgahead.index.catalog.Btree;
import pgahead.index.catalog.Table;
import pgahead.index.rows.Row;
import pgahead.index.rows.Value;
import pgahead.postgres.datadir.RelationFile;

/**
 * The guess that a node's rows are looked up in an index, because one of their columns was found in a page that the backend had to read.
 * That column fills one of the index's keys, the anchor. Each match narrows down where the other keys come from.
 */
final class KeyGuess {
    /** The same for each run of a query. */
    record Name(RelationFile table, int column, RelationFile index, int anchor) {}

    final Node from;
    final int column;
    final Table table;
    final Btree index;
    final int anchor;

    /** How unlikely its matches are to be chance. */
    double bits;

    int matches;
    double lastPosition = Double.NEGATIVE_INFINITY;

    /** The rows that have spoken for it, each with another value. */
    final List<DryRun.Visit> awaited = new ArrayList<>();

    private final BitSet[] columnsByKey;

    /** What each key before the anchor has been in every match, as a tenant's id is. NULL once it has varied. */
    private final Value[] constants;

    KeyGuess(Node from, int column, Table table, Btree index, int anchor) {
        this.from = from;
        this.column = column;
        this.table = table;
        this.index = index;
        this.anchor = anchor;
        columnsByKey = new BitSet[index.plainKeys()];
        constants = new Value[anchor];
    }

    Name name() {
        return new Name(from.table.file(), column, index.file(), anchor);
    }

    /** The inner rows have this row's value in the anchor. Returns whether its keys have changed. */
    boolean narrow(Row row, List<Row> inner) {
        Value[] before = matches == 0 ? new Value[0] : keyOf(row);
        for (int key = 0; key < columnsByKey.length; key++) {
            Set<Value> values = new HashSet<>();
            for (Row match : inner) {
                values.add(match.value(index.tableColumns().get(key)));
            }
            values.remove(Value.NULL);
            BitSet equal = new BitSet();
            for (int own = 0; own < row.width(); own++) {
                equal.set(own, own != column && values.contains(row.value(own)));
            }
            if (matches == 0) {
                columnsByKey[key] = equal;
            } else {
                columnsByKey[key].and(equal);
            }
            if (key < anchor) {
                Value candidate = matches == 0 ? values.stream().findFirst().orElse(Value.NULL) : constants[key];
                constants[key] = values.contains(candidate) ? candidate : Value.NULL;
            }
        }
        matches++;
        return !Arrays.equals(before, keyOf(row));
    }

    /** As many of the index's first keys as are accounted for. None if that leaves out the anchor, or the row has a NULL in it. */
    Value[] keyOf(Row row) {
        Value[] key = new Value[columnsByKey.length];
        int count = 0;
        for (; count < key.length; count++) {
            int source = count == anchor ? column : columnsByKey[count].nextSetBit(0);
            key[count] = source >= 0 ? row.value(source) : count < anchor ? constants[count] : Value.NULL;
            if (key[count].isNull()) {
                break;
            }
        }
        return count == key.length && table.mayBeSearchedFor(key[anchor])
                ? key
                : Arrays.copyOf(key, count > anchor && table.mayBeSearchedFor(key[anchor]) ? count : 0);
    }

    /** Whether a row is looked up by its own keys in its own table's index. */
    boolean leadsBackToItsRow() {
        return table.file().equals(from.table.file()) && index.tableColumns().get(anchor) == column;
    }
}
