package pgahead.pagecache;

import org.jspecify.annotations.Nullable;
import pgahead.postgres.datadir.RelationFile;

/** A block of a relation's main fork, counted from the relation's start. */
public record PageId(RelationFile relation, long block) {
    /** Spelled out for speed, as {@link RelationFile}'s are. */
    @Override
    public boolean equals(@Nullable Object object) {
        return object instanceof PageId other && block == other.block && relation.equals(other.relation);
    }

    @Override
    public int hashCode() {
        return relation.hashCode() * 0x9E3779B9 + Long.hashCode(block);
    }
}
