package pgahead.index.follow;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.index.catalog.Table;
import pgahead.index.chase.MissedPage;
import pgahead.postgres.datadir.RelationFile;

/** A backend's last reads that nothing has explained. Each is counted as a wait when it leaves. */
final class Trail {
    private static final int CAPACITY = 96;
    private static final int BLOCKS_TO_TELL_ORDER = 8;

    private final Workshop workshop;
    private final Deque<Sighting> oldestFirst = new ArrayDeque<>();
    private final Map<RelationFile, Long> blocksByRelation = new HashMap<>();

    Trail(Workshop workshop) {
        this.workshop = workshop;
    }

    void add(Sighting sighting) {
        oldestFirst.add(sighting);
        keepNewest(CAPACITY);
    }

    void keepNewest(int count) {
        while (oldestFirst.size() > count) {
            countUnforeseen(oldestFirst.remove());
        }
    }

    boolean isEmpty() {
        return oldestFirst.isEmpty();
    }

    List<Sighting> oldestFirst() {
        return List.copyOf(oldestFirst);
    }

    List<Sighting> newestFirstOf(RelationFile relation) {
        List<Sighting> own = new ArrayList<>();
        for (Sighting sighting : oldestFirst.reversed()) {
            if (sighting.relation().equals(relation)) {
                own.add(sighting);
            }
        }
        return own;
    }

    void removeExplained(Sighting sighting) {
        if (oldestFirst.remove(sighting)) {
            workshop.countWait(Wait.RECOGNITION, sighting.page);
        }
    }

    /** Those that are older than a time, of which nothing will be made any more. */
    void removeBefore(long nanos) {
        while (!oldestFirst.isEmpty() && oldestFirst.getFirst().nanos - nanos < 0) {
            countUnforeseen(oldestFirst.remove());
        }
        if (oldestFirst.isEmpty()) {
            blocksByRelation.clear();
        }
    }

    /** Empty too while the page is still on its way. */
    Optional<MissedPage> contentOf(Sighting sighting) throws IOException {
        if (!sighting.isRead && workshop.pages.isCached(sighting.page)) {
            sighting.isRead = true;
            sighting.content = MissedPage.read(
                    sighting.page,
                    workshop.schemaOf(sighting.relation()),
                    workshop.pages,
                    blocksOf(sighting.relation()));
        }
        return sighting.content;
    }

    long blocksOf(RelationFile relation) throws IOException {
        Long blocks = blocksByRelation.get(relation);
        if (blocks == null) {
            blocks = workshop.pages.extentOf(relation).blocks();
            blocksByRelation.put(relation, blocks);
        }
        return blocks;
    }

    /** Whether the last blocks ascend in one relation, and the backend has made enough calls to have read most of those between them. */
    boolean isInFileOrder() {
        Sighting newest = oldestFirst.peekLast();
        Sighting later = null;
        int count = 0;
        for (Sighting sighting : oldestFirst.reversed()) {
            if (later != null
                    && (!sighting.relation().equals(later.relation()) || sighting.page.block() >= later.page.block())) {
                return false;
            }
            later = sighting;
            if (++count == BLOCKS_TO_TELL_ORDER && newest != null) {
                return newest.page.block() - sighting.page.block() <= 2 * (newest.calls - sighting.calls);
            }
        }
        return false;
    }

    private void countUnforeseen(Sighting sighting) {
        Table table = workshop.schemaOf(sighting.relation())
                .tableOf(sighting.relation())
                .orElse(null);
        boolean isIndex = table == null
                ? workshop.schemaOf(sighting.relation()).names().containsKey(sighting.relation())
                : !table.file().equals(sighting.relation());
        workshop.countWait(
                table != null && table.isToast() ? Wait.TOAST : isIndex ? Wait.INDEX : Wait.TABLE, sighting.page);
    }
}
