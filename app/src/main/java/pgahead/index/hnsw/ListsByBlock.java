package pgahead.index.hnsw;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import pgahead.index.hnsw.Candidates.Neighbours;
import pgahead.index.rows.Address;

/** Finds the lists that have a neighbour in a block. A search adds tens of thousands of neighbours, so they are chained in plain arrays. */
final class ListsByBlock {
    private static final int BUCKETS = 1 << 14;

    /** Entries count from 1, and 0 ends a chain. */
    private final int[] newestInBucket = new int[BUCKETS];

    private int[] earlierInBucket = new int[1024];
    private int[] blocks = new int[1024];
    private Neighbours[] lists = new Neighbours[1024];
    private int end = 1;

    void add(Neighbours list) {
        if (end + list.addresses.length > lists.length) {
            earlierInBucket = Arrays.copyOf(earlierInBucket, 2 * lists.length);
            blocks = Arrays.copyOf(blocks, 2 * lists.length);
            lists = Arrays.copyOf(lists, 2 * lists.length);
        }
        for (long address : list.addresses) {
            int block = (int) Address.blockOf(address);
            earlierInBucket[end] = newestInBucket[block & (BUCKETS - 1)];
            blocks[end] = block;
            lists[end] = list;
            newestInBucket[block & (BUCKETS - 1)] = end++;
        }
    }

    /** The newest, and no more than so many. */
    List<Neighbours> listing(long block, int most) {
        List<Neighbours> found = new ArrayList<>();
        for (int entry = newestInBucket[(int) block & (BUCKETS - 1)];
                entry != 0 && found.size() < most;
                entry = earlierInBucket[entry]) {
            if (blocks[entry] == (int) block
                    && (found.isEmpty() || !found.getLast().equals(lists[entry]))) {
                found.add(lists[entry]);
            }
        }
        return found;
    }
}
