package pgahead.replay.inspect;

import java.util.Arrays;
import java.util.Optional;
import pgahead.postgres.datadir.RelationKeys;
import pgahead.wal.BlockReference;
import pgahead.wal.Fork;

/** The references to one relation. It needs two bits for each block, in each gigabyte up to the last block named there. */
final class RelationCensus {
    private static final int SHIFT_PER_CHUNK = 17;
    private static final int FORKS = Fork.values().length;
    private static final long[] UNUSED = {};

    /** By chunk and fork. Words alternate: the blocks seen, and those whose first reference must read. */
    private long[][] chunks = {};

    private long reads;
    private long images;
    private long initialised;

    void add(BlockReference reference) {
        if (reference.replay() == BlockReference.Replay.NONE) {
            return;
        }
        long block = reference.block();
        int word = 2 * (((int) block & ((1 << SHIFT_PER_CHUNK) - 1)) / Long.SIZE);
        long[] words =
                chunk((int) (block >>> SHIFT_PER_CHUNK) * FORKS + RelationKeys.forkNumber(reference.fork()), word + 2);
        long newBit = (1L << block) & ~words[word];
        words[word] |= newBit;
        if (reference.replay() == BlockReference.Replay.READ) {
            reads++;
            words[word + 1] |= newBit;
        } else if (reference.replay() == BlockReference.Replay.IMAGE) {
            images++;
        } else {
            initialised++;
        }
    }

    /** Takes in the references that come after these. */
    RelationCensus followedBy(RelationCensus later) {
        for (int index = 0; index < later.chunks.length; index++) {
            long[] theirs = later.chunks[index];
            long[] ours = chunk(index, theirs.length);
            for (int word = 0; word < theirs.length; word += 2) {
                ours[word + 1] |= theirs[word + 1] & ~ours[word];
                ours[word] |= theirs[word];
            }
        }
        reads += later.reads;
        images += later.images;
        initialised += later.initialised;
        return this;
    }

    WalSummary.Blocks summary(String relation, Optional<String> name) {
        long[] blocks = new long[2];
        for (long[] words : chunks) {
            for (int word = 0; word < words.length; word++) {
                blocks[word % 2] += Long.bitCount(words[word]);
            }
        }
        return new WalSummary.Blocks(relation, name, reads, images, initialised, blocks[0], blocks[1]);
    }

    private long[] chunk(int index, int words) {
        return index < chunks.length && words <= chunks[index].length ? chunks[index] : grown(index, words);
    }

    private long[] grown(int index, int words) {
        int known = chunks.length;
        if (index >= known) {
            chunks = Arrays.copyOf(chunks, index + 1);
            Arrays.fill(chunks, known, chunks.length, UNUSED);
        }
        chunks[index] = Arrays.copyOf(chunks[index], words == 0 ? 0 : Integer.highestOneBit(2 * words - 1));
        return chunks[index];
    }
}
