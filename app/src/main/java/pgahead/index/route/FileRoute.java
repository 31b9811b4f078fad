package pgahead.index.route;

import java.io.IOException;
import java.util.Optional;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;

/** A table's pages in the order of its file, as a sequential scan takes them, and a scan of an index that is in the table's order. */
public final class FileRoute implements Route {
    private static final int AHEAD_STEPS = 1024;

    private final RelationFile table;
    private final long firstBlock;
    private final long foundStep;
    private final long tableBlocks;
    private final Optional<RelationPages> cachedAmong;
    private long end;

    /**
     * The scan has been seen from the first block to the found one.
     *
     * @param cachedAmong given if it may be skipping pages, as a bitmap scan does. Only those that the server has read ahead are then taken
     */
    public FileRoute(
            RelationFile table,
            long firstBlock,
            long foundBlock,
            long tableBlocks,
            Optional<RelationPages> cachedAmong) {
        this.table = table;
        this.firstBlock = firstBlock;
        this.tableBlocks = tableBlocks;
        this.cachedAmong = cachedAmong;
        foundStep = foundBlock - firstBlock;
        end = foundStep + 1;
    }

    @Override
    public RelationFile relation() {
        return table;
    }

    @Override
    public RelationFile guide() {
        return table;
    }

    @Override
    public long foundStep() {
        return foundStep;
    }

    @Override
    public long end() {
        return end;
    }

    @Override
    public long blockAt(long step) {
        return firstBlock + step;
    }

    @Override
    public int itemAt(long step) {
        return EVERY_ITEM;
    }

    @Override
    public long stepOf(long block) {
        return block >= firstBlock && block - firstBlock < end + AHEAD_STEPS ? block - firstBlock : -1;
    }

    @Override
    public boolean extend(long reachedStep) throws IOException {
        long most = Math.min(reachedStep + AHEAD_STEPS, tableBlocks - firstBlock);
        long step = cachedAmong.isPresent() ? Math.max(end, reachedStep) : most - 1;
        while (step < most && !includes(step)) {
            step++;
        }
        boolean grows = step < most && step >= end;
        end = grows ? step + 1 : end;
        return grows;
    }

    @Override
    public boolean includes(long step) throws IOException {
        return cachedAmong.isEmpty() || cachedAmong.get().isCached(new PageId(table, blockAt(step)));
    }
}
