package pgahead.stream.engine;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A reader's buffer memory, lent to its streams in chunks. Low chunks go first, so that high ones stay untouched. */
public final class BufferPool {
    public static final int CHUNK_BLOCKS = 16;

    static final int NONE = -1;
    private static final long WAIT_SECONDS = 30;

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

    /** Admits a stream and lends it its first chunk, waiting if there is none. */
    synchronized int join() throws IOException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(WAIT_SECONDS);
        while (lentCount == chunks) {
            long leftNanos = deadline - System.nanoTime();
            if (leftNanos <= 0) {
                throw new IOException("the " + streams + " open streams hold all " + memory.byteSize()
                        + " bytes that this reader may use; close some, or raise the memory limit");
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, leftNanos);
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("interrupted while waiting for buffer memory");
            }
        }
        streams++;
        return lend();
    }

    synchronized void leave() {
        streams--;
    }

    /** Lends a further chunk, or returns {@link #NONE}. */
    synchronized int grow() {
        return lentCount < chunksForGrowth ? lend() : NONE;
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
