package pgahead.stream.engine;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgahead.linux.LinuxFile;
import pgahead.stream.BlockRequest;
import pgahead.stream.BlockSource;

/** The block that the source has named and the window has not yet taken. Checks what callers pass in. */
final class Upcoming implements BlockRequest {
    private record Named(long block, long tag, Slot.Kind kind, MemorySegment data) {}

    private static final long UNSET = -1;

    private final BlockSource source;
    private final SegmentedFile file;
    /** Named once already, and to come before any more from the source. */
    private @Nullable Deque<Named> putBack;

    private boolean loaded;
    private boolean ended;
    private @Nullable RuntimeException failure;

    long block;
    long tag;
    Slot.Kind kind = Slot.Kind.BUFFERED;
    MemorySegment data = MemorySegment.NULL;

    Upcoming(BlockSource source, SegmentedFile file) {
        this.source = source;
        this.file = file;
    }

    /** Returns false once the source has ended. */
    boolean load() {
        if (!loaded && putBack != null) {
            loadAgain(putBack);
        } else if (!loaded && !ended) {
            block = UNSET;
            tag = 0;
            kind = Slot.Kind.BUFFERED;
            try {
                loaded = source.next(this);
                if (loaded && block == UNSET) {
                    throw new IllegalStateException("the block source returned true without naming a block");
                }
            } catch (RuntimeException thrown) {
                failure = thrown;
                loaded = false;
            }
            ended = !loaded;
        }
        return loaded;
    }

    void consume() {
        loaded = false;
    }

    boolean hasEnded() {
        return ended && putBack == null && !loaded;
    }

    /** Has these slots' blocks come next, in their order. */
    void putBack(List<Slot> slots) {
        Deque<Named> queue = putBack == null ? new ArrayDeque<>() : putBack;
        if (loaded) {
            queue.addFirst(new Named(block, tag, kind, data));
            loaded = false;
        }
        slots.reversed().forEach(slot -> queue.addFirst(new Named(slot.block, slot.tag, slot.kind, slot.data)));
        putBack = queue.isEmpty() ? null : queue;
    }

    private void loadAgain(Deque<Named> queue) {
        Named next = queue.removeFirst();
        putBack = queue.isEmpty() ? null : queue;
        block = next.block();
        tag = next.tag();
        kind = next.kind();
        data = next.data();
        loaded = true;
    }

    void throwIfSourceFailed() {
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public BlockRequest block(long number) {
        if (number < 0) {
            throw new IllegalArgumentException("a block number cannot be negative: " + number);
        }
        block = number;
        return this;
    }

    @Override
    public BlockRequest tag(long value) {
        tag = value;
        return this;
    }

    @Override
    public BlockRequest into(MemorySegment target) {
        if (!target.isNative() || target.isReadOnly() || !target.scope().isAlive()) {
            throw new IllegalArgumentException("the memory to read into must be native, writable and not yet freed");
        }
        if (target.byteSize() < file.blockBytes()) {
            throw new IllegalArgumentException(
                    "the memory to read into has " + target.byteSize() + " bytes; a block has " + file.blockBytes());
        }
        if (file.isDirect() && target.address() % LinuxFile.DIRECT_ALIGNMENT_BYTES != 0) {
            throw new IllegalArgumentException("the memory for a direct read must be aligned to 4,096 bytes");
        }
        kind = Slot.Kind.SUPPLIED;
        data = target;
        return this;
    }

    @Override
    public BlockRequest held(MemorySegment content) {
        kind = Slot.Kind.HELD;
        data = content;
        return this;
    }
}
