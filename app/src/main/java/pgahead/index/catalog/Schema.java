package pgahead.index.catalog;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.postgres.datadir.RelationFile;

/**
 * One database's own relations, as its catalog's files last showed them.
 *
 * @param tablesByFile each under its own file, and under that of each of its B-trees
 */
public record Schema(
        Map<RelationFile, Table> tablesByFile,
        Map<RelationFile, RelationFile> tablesOfOtherIndexes,
        Map<RelationFile, String> names) {
    public static final Schema UNKNOWN = new Schema(Map.of(), Map.of(), Map.of());

    /** The table itself, or the one that this B-tree belongs to. */
    public Optional<Table> tableOf(RelationFile relation) {
        return Optional.ofNullable(tablesByFile.get(relation));
    }

    public Optional<Btree> btreeAt(RelationFile relation) {
        for (Btree index : tableOf(relation).map(Table::indexes).orElseGet(List::of)) {
            if (index.file().equals(relation)) {
                return Optional.of(index);
            }
        }
        return Optional.empty();
    }
}
