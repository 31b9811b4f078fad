package pgahead.stream.engine;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A reader's buffer memory, lent to its streams in chunks. Low chunks go first, so that high ones stay untouched. */
public final class BufferPool {
    /** A stream, as other streams' threads see it. */
    interface Borrower {
        int chunks();

        /** Rises while its consumer takes blocks. */
        long uses();

        /** Gives back all chunks but one, unless it is being used at this moment. */
        void shrink();
    }

    public static final int CHUNK_BLOCKS = 16;

    static final int NONE = -1;
    private static final long WAIT_SECONDS = 30;

    /** A stream that has not been used from one look to the next, this far apart, is idle. */
    private static final long IDLE_NANOS = 20_000_000;

    private final MemorySegment memory;
    private final int blockBytes;
    private final int chunks;
    /** Streams may grow into this many chunks. The rest wait for streams yet to open, which would otherwise starve. */
    private final int chunksForGrowth;
    /** Made once for each chunk, so that handing out a block allocates nothing. */
    private final MemorySegment[] @Nullable [] blocksByChunk;

    private final BitSet lent = new BitSet();
    private int lentCount;
    private volatile int streams;

    /** With each one's uses at the last look. */
    private final IdentityHashMap<Borrower, Long> borrowers = new IdentityHashMap<>();

    private long lookedNanos = System.nanoTime() - IDLE_NANOS;

    public BufferPool(MemorySegment memory, int blockBytes) {
        this.memory = memory;
        this.blockBytes = blockBytes;
        chunks = Math.toIntExact(memory.byteSize() / ((long) CHUNK_BLOCKS * blockBytes));
        chunksForGrowth = chunks - chunks / 4;
        blocksByChunk = new MemorySegment[chunks][];
    }

    /** The memory with which one stream can look this far ahead. */
    public static long bytesFor(long blocks, int blockBytes) {
        return (blocks + 2L * CHUNK_BLOCKS) * blockBytes * 4 / 3;
    }

    /** Admits a stream and lends it its first chunk. If there is none, it takes some back from another, or waits. */
    int join(Borrower stream) throws IOException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(WAIT_SECONDS);
        while (true) {
            List<Borrower> grown;
            synchronized (this) {
                if (lentCount < chunks) {
                    borrowers.put(stream, -1L);
                    streams++;
                    return lend();
                }
                grown = borrowers.keySet().stream()
                        .filter(other -> other.chunks() > 1)
                        .toList();
            }
            // Outside the lock, which a stream may need before it can let go.
            grown.stream().filter(_ -> isExhausted()).forEach(Borrower::shrink);
            awaitChunk(deadline);
        }
    }

    synchronized void leave(Borrower stream) {
        borrowers.remove(stream);
        streams--;
    }

    /** Lends a further chunk, if need be out of what idle streams hold beyond their share, or returns {@link #NONE}. */
    int grow(Borrower stream) {
        List<Borrower> idle = new ArrayList<>();
        synchronized (this) {
            if (lentCount < chunksForGrowth) {
                return lend();
            }
            if (System.nanoTime() - lookedNanos < IDLE_NANOS) {
                return NONE;
            }
            lookedNanos = System.nanoTime();
            borrowers.replaceAll((other, uses) -> {
                long now = other.uses();
                if (now == uses && !other.equals(stream) && other.chunks() > fairShareChunks()) {
                    idle.add(other);
                }
                return now;
            });
        }
        idle.forEach(Borrower::shrink);
        synchronized (this) {
            return lentCount < chunksForGrowth ? lend() : NONE;
        }
    }

    private synchronized boolean isExhausted() {
        return lentCount == chunks;
    }

    private synchronized void awaitChunk(long deadline) throws IOException {
        if (lentCount < chunks) {
            return;
        }
        if (deadline - System.nanoTime() <= 0) {
            throw new IOException("the " + streams + " open streams hold all " + memory.byteSize()
                    + " bytes that this reader may use; close some, or raise the memory limit");
        }
        try {
            TimeUnit.NANOSECONDS.timedWait(this, IDLE_NANOS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for buffer memory");
        }
    }

    synchronized void giveBack(int chunk) {
        lent.clear(chunk);
        lentCount--;
        notifyAll();
    }

    int fairShareChunks() {
        return Math.max(1, chunksForGrowth / Math.max(1, streams));
    }

    synchronized MemorySegment[] blocksOf(int chunk) {
        MemorySegment[] blocks = blocksByChunk[chunk];
        if (blocks == null) {
            blocks = new MemorySegment[CHUNK_BLOCKS];
            for (int block = 0; block < CHUNK_BLOCKS; block++) {
                blocks[block] = memory.asSlice(((long) chunk * CHUNK_BLOCKS + block) * blockBytes, blockBytes);
            }
            blocksByChunk[chunk] = blocks;
        }
        return blocks;
    }

    private int lend() {
        int chunk = lent.nextClearBit(0);
        lent.set(chunk);
        lentCount++;
        return chunk;
    }
}
