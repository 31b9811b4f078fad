package pgahead.stream.engine;

import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import pgahead.linux.Errno;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadStream;
import pgahead.stream.StreamStatistics;

/** The consumer's end of the {@link Window}: delivers blocks in order, and gives the policy its turns. */
public final class OrderedStream implements ReadStream {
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

    public OrderedStream(SegmentedFile file, BlockSource source, StreamParts parts) throws IOException {
        this.file = file;
        this.parts = parts;
        policy = parts.policy();
        counters = new Counters(parts.method(), parts.clock());
        upcoming = new Upcoming(source, file);
        buffers = new StreamBuffers(parts.pool());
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
        if (currentIsInWindow) {
            window.recycle(currentSlot());
            currentIsInWindow = false;
        }
        if (policy.isIdle() && window.isEmpty() && shortcut.deliver(policy, window)) {
            current = shortcut.slot;
            data = current.data;
            counters.countBlock(0);
            return true;
        }
        return nextFromWindow();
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
        closed = true;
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
}
