package pgahead.index.hnsw;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import pgahead.index.rehearsal.MadeUpPages;
import pgahead.index.rehearsal.MadeUpTable;
import pgahead.pagecache.PageId;
import pgahead.postgres.datadir.RelationFile;
import pgahead.wal.Fork;

/** An HNSW index of one layer whose elements have random neighbours, in memory. Real ones are tested in {@code IndexFollowIT}. */
public final class MadeUpGraph extends MadeUpPages {
    public static final RelationFile INDEX = new RelationFile(1663, 5, 30_000, Fork.MAIN, 0);
    public static final int ELEMENTS = 100_000;

    private static final Map<Integer, int[]> PAIRINGS = new ConcurrentHashMap<>();

    public int version = 1;
    public Random damage;

    private final int m;
    private final int perPage;
    private final boolean hasListsApart;

    /** With {@code hasListsApart}, every other page has the lists of the page before. The rows are those of the tables' first. */
    public MadeUpGraph(
            int m, int perPage, boolean hasListsApart, List<MadeUpTable> tables, Predicate<PageId> isCached) {
        super(tables, isCached);
        this.m = m;
        this.perPage = perPage;
        this.hasListsApart = hasListsApart;
    }

    /** The pages that a search reads, and then those of its ten nearest rows. Each search has other distances. */
    public List<PageId> search(int seed, int width, MadeUpTable table) {
        Comparator<Integer> nearest =
                Comparator.comparingLong(element -> MadeUpTable.scattered(element, 1000 + seed, Long.MAX_VALUE));
        PriorityQueue<Integer> candidates = new PriorityQueue<>(nearest);
        TreeSet<Integer> best = new TreeSet<>(nearest);
        Set<Integer> visited = new HashSet<>(List.of(seed));
        List<PageId> pages = new ArrayList<>(List.of(new PageId(INDEX, blockOf(seed))));
        candidates.add(seed);
        for (int expanded = 0; expanded < width; expanded++) {
            int element = candidates.remove();
            best.add(element);
            pages.add(new PageId(INDEX, blockOf(element) + (hasListsApart ? 1 : 0)));
            for (int slot = 0; slot < 2 * m; slot++) {
                if (visited.add(neighbour(element, slot))) {
                    pages.add(new PageId(INDEX, blockOf(neighbour(element, slot))));
                    candidates.add(neighbour(element, slot));
                }
            }
        }
        best.stream().limit(10).forEach(element -> pages.add(table.pageOf(element)));
        return pages;
    }

    @Override
    public boolean read(RelationFile relation, long block, byte[] bytes) {
        if (!relation.equals(INDEX)) {
            return super.read(relation, block, bytes);
        }
        if (block > blockOf(ELEMENTS - 1) + (hasListsApart ? 1 : 0)) {
            return false;
        }
        Arrays.fill(bytes, (byte) 0);
        ByteBuffer page = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).putShort(8190, (short) 0xFF90);
        if (block == 0) {
            page.putInt(24, 0xA953A953).putInt(28, version).putShort(36, (short) m);
            return true;
        }
        int first = (int) (block - 1) / (hasListsApart ? 2 : 1) * perPage;
        page.putShort(12, (short) (24 + 8 * perPage));
        for (int element = first, offset = 200;
                element < Math.min(ELEMENTS, first + perPage);
                element++, offset += 80 + 12 * m) {
            int item = 2 * (element - first) + 1;
            if (block == blockOf(element)) {
                page.putInt(20 + 4 * item, offset).put(offset, (byte) 1);
                putAddress(page, offset + 4, element / 20, 1 + element % 20);
                putAddress(page, offset + 64, block + (hasListsApart ? 1 : 0), item + 1);
            }
            if (block != blockOf(element) || !hasListsApart) {
                page.putInt(24 + 4 * item, offset + 72)
                        .put(offset + 72, (byte) 2)
                        .putShort(offset + 74, (short) (2 * m));
                for (int slot = 0; slot < 2 * m; slot++) {
                    putAddress(
                            page,
                            offset + 76 + 6 * slot,
                            blockOf(neighbour(element, slot)),
                            2 * (neighbour(element, slot) % perPage) + 1);
                }
            }
        }
        for (int count = damage == null || damage.nextInt(3) > 0 ? 0 : damage.nextInt(40); count > 0; count--) {
            bytes[damage.nextInt(300 + perPage * (80 + 12 * m))] =
                    (byte) damage.nextInt(damage.nextBoolean() ? 4 : 256);
        }
        return true;
    }

    /** Links are mutual, as most of a real graph's are. */
    private int neighbour(int element, int slot) {
        return PAIRINGS.computeIfAbsent(slot, _ -> {
            List<Integer> order =
                    new ArrayList<>(IntStream.range(0, ELEMENTS).boxed().toList());
            Collections.shuffle(order, new Random(slot));
            int[] partners = new int[ELEMENTS];
            IntStream.range(0, ELEMENTS).forEach(place -> partners[order.get(place)] = order.get(place ^ 1));
            return partners;
        })[element];
    }

    private long blockOf(int element) {
        return 1 + (long) element / perPage * (hasListsApart ? 2 : 1);
    }

    private static void putAddress(ByteBuffer page, int offset, long block, int item) {
        page.putShort(offset, (short) (block >> 16))
                .putShort(offset + 2, (short) block)
                .putShort(offset + 4, (short) item);
    }
}
