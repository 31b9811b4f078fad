package pgahead.stream;

import java.util.Arrays;
import java.util.BitSet;
import java.util.PrimitiveIterator;
import java.util.stream.LongStream;
import pgahead.stream.policy.BitmapSource;

/** Names the blocks to read, in any order, repeats included. The stream asks only as far as it looks ahead. */
@FunctionalInterface
public interface BlockSource {
    /**
     * Describes the next block. Runs on the stream's thread, inside {@link ReadStream#next}. If it throws, the stream
     * first delivers the blocks named so far, and then throws the same exception.
     *
     * @return false if there are no more blocks; it is then not called again
     */
    boolean next(BlockRequest request);

    /** These blocks, each tagged with its position, from 0. */
    static BlockSource of(long... blocks) {
        return of(Arrays.stream(blocks).iterator());
    }

    /** The blocks that an iterator yields, each tagged with its position, from 0. */
    static BlockSource of(PrimitiveIterator.OfLong blocks) {
        return new BlockSource() {
            private long position;

            @Override
            public boolean next(BlockRequest request) {
                if (!blocks.hasNext()) {
                    return false;
                }
                request.block(blocks.nextLong()).tag(position++);
                return true;
            }
        };
    }

    /**
     * The blocks of a bitmap, ascending, each tagged with its position, from 0. Knowing the whole set lets the stream
     * plan its first reads. The bitmap must not change while the stream is open.
     */
    static BlockSource of(BitSet blocks) {
        return new BitmapSource(blocks);
    }

    /** The blocks from {@code first} up to, but not including, {@code end}, each tagged with its position, from 0. */
    static BlockSource range(long first, long end) {
        return of(LongStream.range(first, end).iterator());
    }
}
