package pgahead.index.route;

import java.io.IOException;
import java.util.Optional;
import pgahead.pagecache.PageId;
import pgahead.postgres.datadir.RelationFile;

/** The order in which a scan takes its rows. Steps count from 0, which is the earliest that it is known to have taken. */
public interface Route {
    /** What {@link #itemAt} gives for a step that is a whole page. */
    int EVERY_ITEM = 0;

    /** Whose blocks the steps name: a table, or an index of which a scan reads only the leaves. */
    RelationFile relation();

    /** What gives the order: an index, or the table itself. */
    RelationFile guide();

    /** Where it was found. */
    long foundStep();

    /** Steps before this have been forgotten. */
    default long begin() {
        return 0;
    }

    /** The first step that is not yet known. */
    long end();

    long blockAt(long step);

    int itemAt(long step);

    /** The first known step in that block; -1 if there is none. */
    long stepOf(long block);

    /** The page that {@link #extend} would read, if it needs one. */
    default Optional<PageId> nextPage() {
        return Optional.empty();
    }

    /** Returns false at the end, or far enough ahead of the step that the scan has reached. */
    default boolean extend(long reachedStep) throws IOException {
        return false;
    }

    /** The first step after a position at which the scan may well end, because some keys were seen to be equal and there they change. */
    default long endOfEqualKeys(double position) {
        return Long.MAX_VALUE;
    }

    /** Whether the scan is thought to pass over a step. */
    default boolean isThoughtToSkip(long step) {
        return false;
    }

    /** Whether a step is worth walking now. */
    default boolean includes(long step) throws IOException {
        return !isThoughtToSkip(step);
    }

    /** The scan has taken that step. Returns whether others are now thought to be taken too. */
    default boolean include(long step) {
        return false;
    }

    /** False if its steps may be taken in any order, so that seeing one says nothing of the others. */
    default boolean isInOrder() {
        return true;
    }

    /** Whether the backend waits for each of its pages, so that it gains from the route alone, and its calls count them. */
    default boolean isReadPageByPage() {
        return false;
    }
}
