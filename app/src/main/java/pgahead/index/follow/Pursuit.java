package pgahead.index.follow;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import pgahead.index.chase.Purpose;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;

/** Foresees one backend's reads of one index that is no B-tree. It is told of each wait, and names the pages that are wanted at once. */
public interface Pursuit {
    /** Knows a kind of index when it sees one. */
    @FunctionalInterface
    interface Kind {
        /** Empty unless the relation is of this kind. */
        Optional<Pursuit> pursue(RelationFile relation, RelationPages pages) throws IOException;
    }

    /** A block of the index, and how likely the backend is to read it next. */
    record Guess(long block, double likelihood) {}

    Purpose purpose();

    /** The backend waits for a block that was not named. Returns those that will follow, in their order. */
    List<Guess> missed(long block) throws IOException;

    /** The backend waits for a block that was named, and is on its way. */
    void awaited(long block) throws IOException;

    /** A block that was named is in the page cache. Returns further ones, which were less urgent. */
    List<Guess> arrived(long block) throws IOException;

    /** The addresses of the table's rows among which the result is, the likeliest first. The next call gives those of the next search. */
    long[] likelyRows();
}
