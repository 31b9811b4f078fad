package pgahead.index.btree;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import pgahead.pagecache.RelationPages;

/** The blocks that a scan will read, each once, found by following the index's pages from its place. Steps count from 0, the place itself. */
public final class Route {
    /** How far ahead of the scan, and behind it, steps are known. */
    private static final int AHEAD_STEPS = 4096;

    private static final int BEHIND_STEPS = 2048;
    private static final int CAPACITY = AHEAD_STEPS + BEHIND_STEPS + BtreePage.MAX_ENTRIES;

    /** Pages in a row may add nothing if they are empty or repeat blocks. In a damaged index they may go round for ever. */
    private static final int MAX_FRUITLESS_PAGES = 16;

    private final RelationPages pages;
    private final IndexLevel level;
    private final boolean backward;
    private final BtreePage.Habits habits;
    private final long[] blocks = new long[CAPACITY];
    private final Map<Long, Long> stepsByBlock = new HashMap<>();
    private long end;
    private long nextPage;
    private int fruitlessPages;

    public Route(RelationPages pages, Locator.Place place, BtreePage.Habits habits) {
        this.pages = pages;
        this.habits = habits;
        level = place.level();
        backward = place.backward();
        append(place.page(), place.position());
    }

    public IndexLevel level() {
        return level;
    }

    /** The first step that is not yet known. */
    public long end() {
        return end;
    }

    public long blockAt(long step) {
        return blocks[(int) (step % CAPACITY)];
    }

    /** -1 if it is not among the known steps. */
    public long stepOf(long block) {
        return stepsByBlock.getOrDefault(block, -1L);
    }

    /** The index's page that {@link #extend} would read; 0 at the end. */
    public long nextPage() {
        return nextPage;
    }

    /** Reads one more page. Returns false at the end, or far enough ahead of the step that the scan has reached. */
    public boolean extend(long reachedStep) throws IOException {
        if (nextPage == 0 || end - reachedStep > AHEAD_STEPS) {
            return false;
        }
        Optional<BtreePage> page = BtreePage.read(pages, level, nextPage);
        nextPage = 0;
        page.ifPresent(found -> append(found, 0));
        return page.isPresent();
    }

    private void append(BtreePage page, int from) {
        long[] listed = page.blocks(backward, habits);
        long endBefore = end;
        for (int index = from; index < listed.length; index++) {
            if (!stepsByBlock.containsKey(listed[index])) {
                if (end >= CAPACITY) {
                    stepsByBlock.remove(blockAt(end));
                }
                blocks[(int) (end % CAPACITY)] = listed[index];
                stepsByBlock.put(listed[index], end++);
            }
        }
        fruitlessPages = end == endBefore ? fruitlessPages + 1 : 0;
        nextPage = fruitlessPages < MAX_FRUITLESS_PAGES ? page.sibling(backward) : 0;
    }
}
