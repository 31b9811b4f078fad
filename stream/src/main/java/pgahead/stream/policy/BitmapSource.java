package pgahead.stream.policy;

import java.util.BitSet;
import pgahead.stream.BlockRequest;
import pgahead.stream.BlockSource;

/** A source whose blocks are all known in advance, which the adaptive policy can look at before it reads any. */
public final class BitmapSource implements BlockSource {
    private final BitSet blocks;
    private int from;
    private long position;

    public BitmapSource(BitSet blocks) {
        this.blocks = blocks;
    }

    @Override
    public boolean next(BlockRequest request) {
        // The last block that a bitmap can hold leaves this negative.
        int block = from < 0 ? -1 : blocks.nextSetBit(from);
        if (block >= 0) {
            request.block(block).tag(position++);
            from = block + 1;
        }
        return block >= 0;
    }

    /** Shows {@code sample} the blocks that come next, as many as it holds. */
    void preview(BlockSample sample) {
        int block = from < 0 ? -1 : blocks.nextSetBit(from);
        for (int count = 0; block >= 0 && block < Integer.MAX_VALUE && count < BlockSample.SIZE; count++) {
            sample.accept(block);
            block = blocks.nextSetBit(block + 1);
        }
    }
}
