package pgahead.index.catalog;

import java.util.List;
import pgahead.index.rows.Column;
import pgahead.index.rows.Value;
import pgahead.postgres.datadir.RelationFile;

/**
 * A table, partition, materialized view or TOAST table.
 *
 * @param toastOid of its TOAST table; 0 if it has none
 * @param columns dropped ones included
 */
public record Table(
        RelationFile file, long oid, long toastOid, boolean isToast, List<Column> columns, List<Btree> indexes) {
    /** Only its own pointers lead into a TOAST table, and they lead nowhere else. */
    public boolean mayBeSearchedFor(Value value) {
        return value.toastOid() == (isToast ? oid : 0);
    }
}
