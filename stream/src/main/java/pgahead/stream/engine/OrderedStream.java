package pgahead.stream.engine;

import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import pgahead.linux.Errno;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadStream;
import pgahead.stream.StreamStatistics;

/** The consumer's end of the {@link Window}: delivers blocks in order, and gives the policy its turns. */
public final class OrderedStream implements ReadStream {
    /** How long another stream's thread waits for this one's reads to end, so that it can have their buffers. */
    private static final long SETTLING_NANOS = 200_000_000;

    private final Thread owner = Thread.currentThread();
    private final SegmentedFile file;
    private final StreamParts parts;
    private final Policy policy;
    private final Counters counters;
    private final Upcoming upcoming;
    private final StreamBuffers buffers;
    private final Dispatcher dispatcher;
    private final Window window;
    private final Shortcut shortcut;

    private @Nullable Slot current;
    private @Nullable MemorySegment data;
    private boolean currentIsInWindow;
    private boolean closed;

    /** Held by the owner while it works with more than one chunk of buffers, and by another thread that takes them back. */
    private final ReentrantLock lock = new ReentrantLock();

    /** The owner's own note that another thread may have an eye on its buffers. */
    private boolean hasGrown;

    private long lockedCalls;

    public OrderedStream(SegmentedFile file, BlockSource source, StreamParts parts) throws IOException {
        this.file = file;
        this.parts = parts;
        policy = parts.policy();
        counters = new Counters(parts.method(), parts.clock());
        upcoming = new Upcoming(source, file);
        buffers = new StreamBuffers(parts.pool(), new AsBorrower());
        dispatcher = new Dispatcher(file, buffers, parts, counters);
        window = new Window(file, upcoming, buffers, dispatcher);
        shortcut = new Shortcut(file, upcoming, buffers, counters);
    }

    @Override
    public boolean next() throws IOException {
        checkOwner();
        if (closed) {
            throw new IllegalStateException("the stream is closed");
        }
        data = null;
        if (!hasGrown && takeShortcut()) {
            return true;
        }
        return nextWithLock();
    }

    private boolean nextWithLock() throws IOException {
        lock.lock();
        try {
            lockedCalls++;
            if (hasGrown && takeShortcut()) {
                // Nothing is looked ahead at any more.
                shrink();
                return true;
            }
            return nextFromWindow();
        } finally {
            hasGrown = buffers.chunks() > 1;
            lock.unlock();
        }
    }

    private boolean takeShortcut() {
        if (currentIsInWindow) {
            window.recycle(currentSlot());
            currentIsInWindow = false;
        }
        if (!policy.isIdle() || !window.isEmpty() || !shortcut.deliver(policy, window)) {
            return false;
        }
        current = shortcut.slot;
        data = current.data;
        counters.countBlock(0);
        return true;
    }

    /** Gives up all that was read ahead, and keeps only the chunk with the block that the consumer has. */
    private void shrink() throws IOException {
        if (closed || buffers.chunks() == 1 || !policy.canStartOver() || !dispatcher.settle(SETTLING_NANOS)) {
            return;
        }
        counters.wastedBytes += window.blocksReadInVain() * file.blockBytes();
        window.startOver();
        policy.startedOver();
        Slot kept = currentIsInWindow ? currentSlot() : shortcut.slot;
        int buffer = buffers.keepOnly(kept.buffer);
        shortcut.slot.buffer = BufferPool.NONE;
        kept.buffer = buffer;
        if (currentIsInWindow) {
            kept.read = null;
        }
    }

    private boolean nextFromWindow() throws IOException {
        current = null;
        policy.blockWanted(window);
        if (window.startedBlocks() == 0 && !begin()) {
            upcoming.throwIfSourceFailed();
            return false;
        }
        Slot slot = advance();
        current = slot;
        currentIsInWindow = true;
        counters.countBlock(window.startedBlocks());
        policy.blockDelivered(window);
        dispatcher.submit();
        data = contentOf(slot);
        return true;
    }

    @Override
    public long block() {
        return currentSlot().block;
    }

    @Override
    public long tag() {
        return currentSlot().tag;
    }

    @Override
    public MemorySegment data() {
        if (data == null) {
            throw new IllegalStateException("there is no current block; call next() first");
        }
        return data;
    }

    @Override
    public StreamStatistics statistics() {
        return counters;
    }

    @Override
    public void close() throws IOException {
        checkOwner();
        if (closed) {
            return;
        }
        lock.lock();
        try {
            closed = true;
        } finally {
            lock.unlock();
        }
        current = null;
        data = null;
        counters.wastedBytes += window.blocksReadInVain() * file.blockBytes();
        // If draining fails, everything below is leaked on purpose: the kernel may yet write to the buffers.
        dispatcher.drain();
        counters.stopClock();
        buffers.close();
        parts.onClose().run();
    }

    private boolean begin() throws IOException {
        policy.begin(window);
        dispatcher.submit();
        if (window.startedBlocks() == 0 && (window.pendingBlocks() > 0 || window.peek())) {
            throw new IllegalStateException(policy.getClass().getSimpleName() + " started no block");
        }
        return window.startedBlocks() > 0;
    }

    private Slot advance() throws IOException {
        Slot slot = window.head();
        Read read = slot.read;
        if (read != null && read.firstBlock() == slot.block) {
            dispatcher.collect(false);
            dispatcher.reach(read, window);
        }
        window.removeHead();
        // A gap always has a wanted block on either side.
        while (slot.kind == Slot.Kind.GAP) {
            window.recycle(slot);
            slot = window.head();
            window.removeHead();
        }
        return slot;
    }

    private MemorySegment contentOf(Slot slot) throws IOException {
        Read read = slot.read;
        if (read == null) {
            return slot.data;
        }
        if (read.errno != 0 && read.blocks() > 1 && read.bytesOf(slot.block) < file.blockBytes()) {
            read = dispatcher.retryAlone(slot);
        }
        long bytes = read.bytesOf(slot.block);
        if (bytes < file.blockBytes() && read.errno != 0) {
            String reason = read.cause == null ? Errno.describe(read.errno) : read.cause.getMessage();
            throw new IOException(
                    "cannot read block " + slot.block + " of " + read.file().name() + ": " + reason, read.cause);
        }
        if (bytes == 0) {
            throw new EOFException(
                    "block " + slot.block + " is past the end of " + read.file().name());
        }
        if (file.onlyFillsCache()) {
            return MemorySegment.NULL;
        }
        return bytes == slot.data.byteSize() ? slot.data : slot.data.asSlice(0, bytes);
    }

    private Slot currentSlot() {
        if (current == null) {
            throw new IllegalStateException("there is no current block; call next() first");
        }
        return current;
    }

    private void checkOwner() {
        if (!owner.equals(Thread.currentThread())) {
            throw new WrongThreadException("a stream belongs to the thread that opened it");
        }
    }

    /** Its counts are read without the lock, since they only choose whom to ask. */
    private final class AsBorrower implements BufferPool.Borrower {
        @Override
        public int chunks() {
            return lockedCalls == 0 ? 1 : buffers.chunks();
        }

        @Override
        public long uses() {
            return lockedCalls;
        }

        @Override
        public void shrink() {
            // A source may open another stream from within this one.
            if (lock.isHeldByCurrentThread() || !lock.tryLock()) {
                return;
            }
            try {
                OrderedStream.this.shrink();
            } catch (IOException failure) {
                // The stream is as it was, and its owner will meet the same failure.
            } finally {
                lock.unlock();
            }
        }
    }
}
