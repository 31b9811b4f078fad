package pgahead.stream.engine;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The blocks between the consumer and the source, and everything that a {@link Policy} may do with them.
 *
 * <pre>
 *   consumer ← [ started: read, being read, or held ][ pending: one run of adjacent blocks ] ← upcoming ← source
 * </pre>
 *
 * A policy {@linkplain #peek peeks} at the upcoming block, {@linkplain #take takes} it into the pending run, and
 * {@linkplain #start starts} that run from its front. Blocks leave in the order that they came.
 */
public final class Window {
    /** The longest read: each block may need a piece of the kernel's vector. */
    public static final int MAX_READ_BLOCKS = 1024;
    /** What {@link #gapToUpcoming} returns for a block that no read could join to the pending run. */
    public static final long APART = Long.MAX_VALUE;

    private final SegmentedFile file;
    private final Upcoming upcoming;
    private final StreamBuffers buffers;
    private final Dispatcher dispatcher;

    private @Nullable Slot head;
    private @Nullable Slot firstPending;
    private @Nullable Slot tail;
    private @Nullable Slot freeSlots;
    private long lastBlock;
    private int startedBlocks;
    private int pendingBlocks;

    Window(SegmentedFile file, Upcoming upcoming, StreamBuffers buffers, Dispatcher dispatcher) {
        this.file = file;
        this.upcoming = upcoming;
        this.buffers = buffers;
        this.dispatcher = dispatcher;
    }

    public IoMethod.Reach reach() {
        return dispatcher.reach();
    }

    public boolean isDirect() {
        return file.isDirect();
    }

    /** The distance: blocks started and not yet delivered, gaps and held blocks included. */
    public int startedBlocks() {
        return startedBlocks;
    }

    public int pendingBlocks() {
        return pendingBlocks;
    }

    /** Reads started and not yet reached by the consumer, finished or not. */
    public int readsAhead() {
        return dispatcher.readsAhead();
    }

    /** The depth. An advised read counts until the consumer reaches it, since its end cannot be seen. */
    public int readsInFlight() {
        return dispatcher.readsInFlight();
    }

    /** True while the rate limit would block a further read and the consumer has something else to do. */
    public boolean isThrottled() {
        return startedBlocks > 0 && dispatcher.isThrottled();
    }

    /** Makes the next block known, and returns false if there is none. */
    public boolean peek() {
        return upcoming.load();
    }

    /** Whether a {@link #peek} has found the end. */
    public boolean sourceEnded() {
        return upcoming.hasEnded();
    }

    public long upcomingBlock() {
        return upcoming.block;
    }

    public long nanos() {
        return dispatcher.nanos();
    }

    public boolean upcomingIsHeld() {
        return upcoming.kind == Slot.Kind.HELD;
    }

    /** The blocks between the pending run and the upcoming one: 0 if it is adjacent or nothing is pending. */
    public long gapToUpcoming() {
        if (pendingBlocks == 0) {
            return 0;
        }
        long block = upcoming.block;
        boolean joinable = block > lastBlock && file.segmentOf(block) == file.segmentOf(lastBlock);
        return joinable && file.canHold(block) ? block - lastBlock - 1 : APART;
    }

    /** Adds the upcoming block, and any gap before it, to the pending run. Returns false if memory is short. */
    public boolean take() {
        long gap = gapToUpcoming();
        if (gap >= MAX_READ_BLOCKS - pendingBlocks) {
            throw new IllegalStateException("block " + upcoming.block + " cannot join the pending run");
        }
        if (!buffers.reserve((int) gap + (upcoming.kind == Slot.Kind.BUFFERED ? 1 : 0))) {
            return false;
        }
        for (long block = upcoming.block - gap; block < upcoming.block; block++) {
            append(Slot.Kind.GAP, block);
        }
        Slot slot = append(upcoming.kind, upcoming.block);
        slot.tag = upcoming.tag;
        slot.data = upcoming.data;
        upcoming.consume();
        return true;
    }

    public long firstPendingBlock() {
        return Objects.requireNonNull(firstPending).block;
    }

    /** How many pending blocks come before the first held one. */
    public int pendingUntilHeld() {
        int count = 0;
        for (Slot slot = firstPending; slot != null && slot.kind != Slot.Kind.HELD; slot = slot.next) {
            count++;
        }
        return count;
    }

    /** Starts the first pending block, which is held and so needs no read. */
    public void passHeld() {
        Slot slot = Objects.requireNonNull(firstPending);
        firstPending = slot.next;
        pendingBlocks--;
        startedBlocks++;
    }

    /** Starts the first {@code blocks} pending blocks, none of them held, as one read. */
    public Read start(int blocks, Issue issue) throws IOException {
        Slot first = Objects.requireNonNull(firstPending);
        Read read = dispatcher.newRead(first, blocks, issue);
        Slot slot = first;
        for (int index = 1; index < blocks; index++) {
            slot.read = read;
            slot = slot.following();
        }
        slot.read = read;
        firstPending = slot.next;
        pendingBlocks -= blocks;
        startedBlocks += blocks;
        dispatcher.start(read);
        return read;
    }

    /** Hands what has been started to the kernel now, as otherwise happens when the policy's turn ends. */
    public void submit() throws IOException {
        dispatcher.submit();
    }

    /** Blocks until fewer than {@code depth} reads are in flight, for methods that see completions. */
    public void awaitDepthBelow(int depth) throws IOException {
        dispatcher.awaitDepthBelow(depth);
    }

    /** Makes a block that was taken from the source elsewhere the start of a pending run. The window must be empty. */
    void putBack(long block, long tag) {
        buffers.reserve(1);
        append(Slot.Kind.BUFFERED, block).tag = tag;
    }

    /** Returns every block to the source. Nothing may be in flight, and the buffers are the caller's to free. */
    void startOver() {
        List<Slot> wanted = new ArrayList<>();
        for (Slot slot = head; slot != null; slot = slot.next) {
            if (slot.kind != Slot.Kind.GAP) {
                wanted.add(slot);
            }
        }
        upcoming.putBack(wanted);
        head = null;
        firstPending = null;
        tail = null;
        startedBlocks = 0;
        pendingBlocks = 0;
        dispatcher.forgetReads();
    }

    boolean isEmpty() {
        return head == null;
    }

    /** The next slot for the consumer; there must be one started. */
    Slot head() {
        return Objects.requireNonNull(head);
    }

    void removeHead() {
        head = head().next;
        if (head == null) {
            tail = null;
        }
        startedBlocks--;
    }

    /** Takes back a slot that the consumer is done with, and its read if that was the last block. */
    void recycle(Slot slot) {
        if (slot.needsBuffer()) {
            buffers.release(slot.buffer);
        }
        Read read = slot.read;
        if (read != null && slot.block - read.firstBlock() == read.blocks() - 1) {
            dispatcher.recycle(read);
        }
        slot.next = freeSlots;
        freeSlots = slot;
    }

    /** The wanted blocks that were asked of the kernel and have not been delivered. */
    long blocksReadInVain() {
        long count = 0;
        Slot slot = head;
        for (int index = 0; slot != null && index < startedBlocks; index++, slot = slot.next) {
            Read read = slot.read;
            count += read != null && read.state != Read.State.DEFERRED && slot.kind != Slot.Kind.GAP ? 1 : 0;
        }
        return count;
    }

    private Slot append(Slot.Kind kind, long block) {
        Slot slot = freeSlots == null ? new Slot() : freeSlots;
        freeSlots = slot.next;
        slot.kind = kind;
        slot.block = block;
        slot.buffer = BufferPool.NONE;
        slot.read = null;
        slot.next = null;
        if (tail == null) {
            head = slot;
        } else {
            tail.next = slot;
        }
        tail = slot;
        lastBlock = block;
        if (pendingBlocks++ == 0) {
            firstPending = slot;
        }
        return slot;
    }
}
