package pgahead.warm;

import java.util.BitSet;
import java.util.Optional;
import pgahead.host.MemoryRoom;
import pgahead.util.Units;

/** How many more blocks a load may bring in. */
final class BlockBudget {
    MemoryRoom room;
    private long leftBlocks;
    private long refusedBlocks;

    BlockBudget(MemoryRoom room) {
        this.room = room;
        leftBlocks = room.bytes() / Units.BLOCK_BYTES;
    }

    /** What has been taken counts towards the smaller room too. */
    void shrinkTo(MemoryRoom smaller) {
        leftBlocks = Math.max(0, leftBlocks - (room.bytes() - smaller.bytes()) / Units.BLOCK_BYTES);
        room = smaller;
    }

    long refusedBlocks() {
        return refusedBlocks;
    }

    /** Clears the blocks that do not fit, and returns how many remain. */
    int take(BitSet blocks) {
        int count = blocks.cardinality();
        int taken = (int) Math.min(count, leftBlocks);
        if (taken < count) {
            blocks.clear(blocks.stream().skip(taken).findFirst().orElseThrow(), blocks.length());
        }
        leftBlocks -= taken;
        refusedBlocks += count - taken;
        return taken;
    }

    void giveBack(long blocks) {
        leftBlocks += blocks;
    }

    Optional<String> warning(long wantedBlocks) {
        return Optional.of(Units.size(refusedBlocks * Units.BLOCK_BYTES) + " did not fit in the budget of " + room
                        + ". That is " + Units.percent((double) refusedBlocks / (double) Math.max(1, wantedBlocks))
                        + " of what was asked for.")
                .filter(_ -> refusedBlocks > 0);
    }
}
