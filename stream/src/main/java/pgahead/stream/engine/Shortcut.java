package pgahead.stream.engine;

import pgahead.linux.IoVector;

/**
 * Delivers a held block, or a lone one that the policy expects to be cached, without the window. Copying a cached block
 * takes a microsecond or two, and the window's bookkeeping would add a fifth to that.
 */
final class Shortcut {
    final Slot slot = new Slot();

    private final SegmentedFile file;
    private final Upcoming upcoming;
    private final StreamBuffers buffers;
    private final Counters counters;
    private final Read read;
    private final IoVector scratch = new IoVector();

    Shortcut(SegmentedFile file, Upcoming upcoming, StreamBuffers buffers, Counters counters) {
        this.file = file;
        this.upcoming = upcoming;
        this.buffers = buffers;
        this.counters = counters;
        read = new Read(file.fileOf(0), slot, file.blockBytes());
    }

    /** With an empty window: puts the next block into {@link #slot}, or returns false and leaves it to the window. */
    boolean deliver(Policy policy, Window window) {
        if (!upcoming.load()) {
            return false;
        }
        boolean held = upcoming.kind == Slot.Kind.HELD;
        if (!held
                && (upcoming.kind != Slot.Kind.BUFFERED || !file.canHold(upcoming.block) || !policy.expectsCached())) {
            return false;
        }
        long block = upcoming.block;
        slot.block = block;
        slot.tag = upcoming.tag;
        upcoming.consume();
        if (held) {
            slot.data = upcoming.data;
            return true;
        }
        boolean startsRun = upcoming.load() && upcoming.block == block + 1 && upcoming.kind != Slot.Kind.HELD;
        if (startsRun || !readWhole(block)) {
            window.putBack(block, slot.tag);
            return false;
        }
        counters.countRequest(file.blockBytes(), 0);
        return true;
    }

    private boolean readWhole(long block) {
        if (slot.buffer == BufferPool.NONE) {
            // Kept for the rest of the stream. The window is empty, so there is room.
            buffers.reserve(1);
            slot.buffer = buffers.take();
        }
        slot.data = buffers.memoryOf(slot.buffer);
        read.cover(file.fileOf(block), file.offsetOf(block), slot, 1, Issue.ON_ARRIVAL);
        return read.file().read(read, scratch) == file.blockBytes();
    }
}
