package pgahead.index.btree;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Says which pages of one level of an index may list all of some blocks, in two to four bits for each entry.
 *
 * <p>Each page has a signature of 512 bits, with one set for each block that it lists, by a hash. A page of many entries
 * has several, so that none is more than about 40% full. Each block that a scan is seen to read then rules out most of the
 * pages that remain, and any blocks will do, which matters since on a fast disk only some reads are seen. The signatures are
 * stored across, so that one cache line answers for 512 of them.
 *
 * <p>One thread fills it, and after that any may ask.
 */
public final class PageFinder {
    private static final int BITS = 512;
    private static final int MAX_BLOCKS_PER_SIGNATURE = 256;
    private static final int SIGNATURES_PER_CHUNK = 512;
    private static final int WORDS_PER_BIT = SIGNATURES_PER_CHUNK / Long.SIZE;
    private static final int CHUNK_BYTES = SIGNATURES_PER_CHUNK * (BITS / Byte.SIZE + Integer.BYTES);

    /** Each wrong answer costs the caller a read. */
    private static final double WRONG_ANSWERS_PER_QUESTION = 0.05;

    private static final int MAX_ANSWERS = 3;

    private final IndexLevel level;
    private final List<long[]> signatures = new ArrayList<>();
    private final List<int[]> pages = new ArrayList<>();
    private int count;
    private long entries;

    public PageFinder(IndexLevel level) {
        this.level = level;
    }

    /** For an index of so many leaves, with so many entries in each. */
    public static long bytesFor(long leaves, int entriesPerLeaf) {
        return Math.ceilDiv(leaves * Math.ceilDiv(entriesPerLeaf, MAX_BLOCKS_PER_SIGNATURE), SIGNATURES_PER_CHUNK)
                * CHUNK_BYTES;
    }

    public IndexLevel level() {
        return level;
    }

    public long bytes() {
        return (long) signatures.size() * CHUNK_BYTES;
    }

    public void add(long page, long[] blocks) {
        int parts = Math.ceilDiv(blocks.length, MAX_BLOCKS_PER_SIGNATURE);
        for (int part = 0; part < parts; part++) {
            int column = count++ % SIGNATURES_PER_CHUNK;
            if (column == 0) {
                signatures.add(new long[BITS * WORDS_PER_BIT]);
                pages.add(new int[SIGNATURES_PER_CHUNK]);
            }
            long[] chunk = signatures.getLast();
            pages.getLast()[column] = (int) page;
            for (int index = part * blocks.length / parts, end = (part + 1) * blocks.length / parts;
                    index < end;
                    index++) {
                chunk[bitOf(blocks[index]) * WORDS_PER_BIT + column / Long.SIZE] |= 1L << column;
            }
        }
        entries += blocks.length;
    }

    /** None until there are enough blocks to single out a page. Only as many are used, from the first. */
    long[] pagesListing(long[] blocks) {
        int needed = blocksNeeded();
        if (count == 0 || blocks.length < needed) {
            return new long[0];
        }
        long[] found = new long[MAX_ANSWERS];
        int answers = 0;
        long[] left = new long[WORDS_PER_BIT];
        for (int chunk = 0; chunk < signatures.size(); chunk++) {
            long[] bits = signatures.get(chunk);
            Arrays.fill(left, -1);
            long any = -1;
            for (int index = 0; index < needed && any != 0; index++) {
                int row = bitOf(blocks[index]) * WORDS_PER_BIT;
                any = 0;
                for (int word = 0; word < WORDS_PER_BIT; word++) {
                    left[word] &= bits[row + word];
                    any |= left[word];
                }
            }
            for (int word = 0; word < WORDS_PER_BIT && any != 0; word++) {
                for (; left[word] != 0 && answers < MAX_ANSWERS; left[word] &= left[word] - 1) {
                    found[answers++] = Integer.toUnsignedLong(
                            pages.get(chunk)[word * Long.SIZE + Long.numberOfTrailingZeros(left[word])]);
                }
            }
        }
        return Arrays.copyOf(found, answers);
    }

    private int blocksNeeded() {
        double filledShare = 1 - Math.exp(-(double) entries / Math.max(1, count) / BITS);
        return Math.max(Locator.LEAST_BLOCKS, (int)
                Math.ceil(Math.log(WRONG_ANSWERS_PER_QUESTION / Math.max(1, count)) / Math.log(filledShare)));
    }

    /** Neighbouring and evenly spaced blocks must not share bits more often than others do. */
    private static int bitOf(long block) {
        long mixed = block * 0x9E3779B97F4A7C15L;
        return (int) (((mixed ^ mixed >>> 32) * 0xD6E8FEB86659FD93L) >>> 55);
    }
}
