package pgahead.index.hnsw;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import pgahead.index.rows.Address;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Units;

/** The elements that a backend has lately visited, any of which it may expand next, and their lists of neighbours. */
final class Candidates {
    /** One element's neighbours on one layer. */
    static final class Neighbours {
        final long[] addresses;
        final boolean isLowest;
        final Visited owner;
        boolean wasExpanded;

        private Neighbours(long[] addresses, boolean isLowest, Visited owner) {
            this.addresses = addresses;
            this.isLowest = isLowest;
            this.owner = owner;
        }

        /** -1 if it has no neighbour in that block. */
        int positionOf(long block) {
            long first = Address.of(block, 0);
            for (int position = 0; position < addresses.length; position++) {
                if ((addresses[position] ^ first) >>> Short.SIZE == 0) {
                    return position;
                }
            }
            return -1;
        }
    }

    static final class Visited {
        final long address;

        /** Of its row; -1 if that is not known. */
        long row = -1;

        /** How many expanded lists have had it. */
        int listings;

        /** How many elements had been visited when it last was. */
        long lastTurn;

        private long list = -1;
        private final List<Neighbours> layers = new ArrayList<>(1);

        private Visited(long address) {
            this.address = address;
        }
    }

    /** A search with an {@code ef_search} of some hundred visits so many. Their lists take some 5 MB. */
    private static final int MOST_VISITED = 8192;

    private static final int MOST_OF_A_PAGE = 32;

    private final RelationFile index;
    private final RelationPages pages;
    private final int m;
    private final SequencedMap<Long, Visited> byAddress = new LinkedHashMap<>();

    /** Elements whose own page, or that of their list, has not been in the page cache yet. */
    private final Map<Long, List<Visited>> waitingByBlock = new HashMap<>();

    private final byte[] buffer = new byte[Units.BLOCK_BYTES];
    private ListsByBlock lists = new ListsByBlock();
    private long turn;

    Candidates(RelationFile index, RelationPages pages, int m) {
        this.index = index;
        this.pages = pages;
        this.m = m;
    }

    long turn() {
        return turn;
    }

    boolean isCached(long block) throws IOException {
        return pages.isCached(new PageId(index, block));
    }

    boolean wasVisited(long address) {
        return byAddress.containsKey(address);
    }

    /** Those that have a neighbour in the block. */
    List<Neighbours> listing(long block, int most) {
        return lists.listing(block, most);
    }

    /** Among the elements that were listed last: the lists, not yet expanded, of those that have been listed at least so often. */
    List<Neighbours> promising(int leastListings, int elements) {
        List<Neighbours> found = new ArrayList<>();
        for (Visited visited : Iterables.limit(byAddress.sequencedValues().reversed(), elements)) {
            if (visited.listings >= leastListings
                    && !visited.layers.isEmpty()
                    && !visited.layers.getFirst().wasExpanded) {
                found.add(visited.layers.getFirst());
            }
        }
        return found;
    }

    /** Whether the block has the list of a visited element, which lies on another page. */
    boolean awaitsListIn(long block) {
        for (Visited visited : waitingByBlock.getOrDefault(block, List.of())) {
            if (Address.blockOf(visited.address) != block) {
                return true;
            }
        }
        return false;
    }

    /** Its page is read now if it is cached, and otherwise when it has {@link #arrived}. */
    Visited visit(long address, boolean isCached) throws IOException {
        Visited visited = byAddress.get(address);
        if (visited == null) {
            visited = new Visited(address);
            if (byAddress.size() >= MOST_VISITED) {
                forgetOlderHalf();
            }
            waitingByBlock
                    .computeIfAbsent(Address.blockOf(address), _ -> new ArrayList<>(1))
                    .add(visited);
            turn++;
        }
        byAddress.putLast(address, visited);
        visited.lastTurn = turn;
        if (isCached) {
            arrived(Address.blockOf(address));
        }
        return visited;
    }

    /** Returns the elements that have got their lists by it. */
    List<Visited> arrived(long block) throws IOException {
        List<Visited> waiting = waitingByBlock.remove(block);
        if (waiting == null || !pages.read(index, block, buffer)) {
            return List.of();
        }
        HnswPage page = new HnswPage(buffer);
        Set<Long> otherBlocks = new HashSet<>();
        for (Visited visited : waiting) {
            HnswPage.Element element =
                    Address.blockOf(visited.address) == block ? page.element(Address.itemOf(visited.address)) : null;
            if (element != null) {
                visited.row = element.row();
                visited.list = element.list();
            }
            if (Address.blockOf(visited.list) == block) {
                page.layers(Address.itemOf(visited.list), m)
                        .forEach(layer -> add(new Neighbours(layer, visited.layers.isEmpty(), visited)));
            } else if (element != null) {
                waitingByBlock
                        .computeIfAbsent(Address.blockOf(visited.list), _ -> new ArrayList<>(1))
                        .add(visited);
                otherBlocks.add(Address.blockOf(visited.list));
            }
        }
        for (long other : otherBlocks) {
            if (isCached(other)) {
                arrived(other);
            }
        }
        return waiting;
    }

    /** Visits every element of a cached page, when it is not known which the backend came for. */
    List<Visited> visitAllIn(long block) throws IOException {
        List<Long> addresses = new ArrayList<>();
        HnswPage page = new HnswPage(buffer);
        for (int item = 1, items = pages.read(index, block, buffer) ? page.items() : 0;
                item <= items && addresses.size() < MOST_OF_A_PAGE;
                item++) {
            if (page.element(item) != null) {
                addresses.add(Address.of(block, item));
            }
        }
        List<Visited> all = new ArrayList<>();
        for (long address : addresses) {
            all.add(visit(address, false));
        }
        arrived(block);
        return all;
    }

    /** Links are mostly mutual, so the element that led to one is likely among its neighbours, and in a cached page. */
    void visitCachedNeighboursOf(Visited visited) throws IOException {
        for (long address : visited.layers.isEmpty() ? new long[0] : visited.layers.getFirst().addresses) {
            if (!wasVisited(address) && isCached(Address.blockOf(address))) {
                visit(address, true);
            }
        }
    }

    private void add(Neighbours list) {
        list.owner.layers.add(list);
        lists.add(list);
    }

    private void forgetOlderHalf() {
        while (byAddress.size() > MOST_VISITED / 2) {
            byAddress.pollFirstEntry();
        }
        waitingByBlock.values().removeIf(waiting -> !wasVisited(waiting.getLast().address));
        lists = new ListsByBlock();
        byAddress.values().forEach(visited -> visited.layers.forEach(lists::add));
    }
}
