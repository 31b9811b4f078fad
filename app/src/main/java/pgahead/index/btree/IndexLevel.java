package pgahead.index.btree;

import pgahead.postgres.datadir.RelationFile;

/** One level of a B-tree. The leaves list the table's blocks in a scan's order, and their parents list the leaves so. */
public record IndexLevel(RelationFile index, int level) {
    public static final int LEAVES = 0;
    public static final int PARENTS = 1;
}
