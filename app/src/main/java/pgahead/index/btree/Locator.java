package pgahead.index.btree;

import java.io.IOException;
import java.util.Optional;
import pgahead.pagecache.RelationPages;

/** Finds a scan's place in an index from the blocks that it has been seen to read, newest first. */
public final class Locator {
    /**
     * Where a scan is. Both positions are among the blocks that the page lists in its direction.
     *
     * @param firstPosition of the earliest block that it was seen to read
     */
    public record Place(IndexLevel level, BtreePage page, boolean backward, int firstPosition, int position) {}

    private record Evidence(double bits, int firstPosition) {}

    /** With two blocks there is no telling an order from chance. */
    public static final int LEAST_BLOCKS = 3;

    /** A match this unlikely arises by chance once in some thousand pages that are tried. */
    private static final double CONVINCING_BITS = 20;

    private final RelationPages pages;
    private final BtreePage.Habits habits;
    private final long[] seen;
    private final long relationBlocks;

    /** The more blocks the scanned relation has, the less a match can be chance. */
    public Locator(RelationPages pages, BtreePage.Habits habits, long[] newestFirst, long relationBlocks) {
        this.pages = pages;
        this.habits = habits;
        seen = newestFirst;
        this.relationBlocks = relationBlocks;
    }

    public Optional<Place> with(PageFinder finder) throws IOException {
        for (long block : finder.pagesListing(seen)) {
            Optional<BtreePage> page = BtreePage.read(pages, finder.level(), block);
            Optional<Place> place = page.flatMap(found -> in(finder.level(), found));
            // A page that has been split since it was learned has lost its upper half to the right.
            if (page.isPresent() && place.isEmpty()) {
                place = at(finder.level(), page.get().sibling(false));
            }
            if (place.isPresent()) {
                return place;
            }
        }
        return Optional.empty();
    }

    /** Tries one page, which may be of any kind. */
    public Optional<Place> at(IndexLevel level, long block) throws IOException {
        return BtreePage.read(pages, level, block).flatMap(page -> in(level, page));
    }

    private Optional<Place> in(IndexLevel level, BtreePage page) {
        Optional<Place> best = Optional.empty();
        double bestBits = CONVINCING_BITS;
        for (boolean backward : new boolean[] {false, true}) {
            long[] listed = page.blocks(backward, habits);
            if (!backward && BtreePage.areInFileOrder(listed)) {
                break;
            }
            for (int position = 0; position < listed.length; position++) {
                Evidence evidence = listed[position] == seen[0] ? evidence(listed, position) : null;
                if (evidence != null && evidence.bits() > bestBits) {
                    bestBits = evidence.bits();
                    best = Optional.of(new Place(level, page, backward, evidence.firstPosition(), position));
                }
            }
        }
        return best;
    }

    /** How unlikely it is that the earlier blocks stand before the newest, in order and as closely as they do. */
    private Evidence evidence(long[] listed, int position) {
        double bits = 0;
        int matched = 1;
        int last = position;
        for (int earlier = position - 1; earlier >= 0 && matched < seen.length; earlier--) {
            if (listed[earlier] == seen[matched]) {
                bits += Math.log((double) relationBlocks / (last - earlier)) / Math.log(2);
                last = earlier;
                matched++;
            }
        }
        return new Evidence(matched < LEAST_BLOCKS ? 0 : bits, last);
    }
}
