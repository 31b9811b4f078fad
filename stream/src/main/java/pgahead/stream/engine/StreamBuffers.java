package pgahead.stream.engine;

import static pgahead.stream.engine.BufferPool.CHUNK_BLOCKS;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * One stream's buffers. A block reserves a buffer when it joins the window, but takes one only when its bytes are
 * about to be copied, and then the lowest that is free. So cached and advised reads keep reusing a few buffers that
 * are still in the processor's cache, and the buffers of a merged read usually touch.
 */
final class StreamBuffers {
    private final BufferPool pool;
    private final BufferPool.Borrower stream;
    private int[] chunks = new int[4];
    private MemorySegment[] buffers = new MemorySegment[4 * CHUNK_BLOCKS];
    private long[] takenBits = new long[1];
    private int lowestOpenWord;
    private int chunkCount;
    private int reserved;

    StreamBuffers(BufferPool pool, BufferPool.Borrower stream) throws IOException {
        this.pool = pool;
        this.stream = stream;
        add(pool.join(stream));
    }

    int chunks() {
        return chunkCount;
    }

    /** Ends every reservation but that of one buffer, which may be {@link BufferPool#NONE}. Returns that buffer's new number. */
    int keepOnly(int buffer) {
        int kept = chunks[Math.max(0, buffer) / CHUNK_BLOCKS];
        while (chunkCount > 0) {
            if (chunks[--chunkCount] != kept) {
                pool.giveBack(chunks[chunkCount]);
            }
        }
        add(kept);
        Arrays.fill(takenBits, 0);
        lowestOpenWord = 0;
        reserved = buffer == BufferPool.NONE ? 0 : 1;
        if (buffer == BufferPool.NONE) {
            return buffer;
        }
        takenBits[0] = 1L << (buffer % CHUNK_BLOCKS);
        return buffer % CHUNK_BLOCKS;
    }

    /** Returns false if memory is short. */
    boolean reserve(int count) {
        int wantedChunks = Math.ceilDiv(reserved + count, CHUNK_BLOCKS);
        if (wantedChunks > 1 && wantedChunks > pool.fairShareChunks()) {
            return false;
        }
        while (chunkCount < wantedChunks) {
            int chunk = pool.grow(stream);
            if (chunk == BufferPool.NONE) {
                return false;
            }
            add(chunk);
        }
        reserved += count;
        return true;
    }

    /** Turns a reservation into a buffer. */
    int take() {
        while (takenBits[lowestOpenWord] == -1) {
            lowestOpenWord++;
        }
        int bit = Long.numberOfTrailingZeros(~takenBits[lowestOpenWord]);
        takenBits[lowestOpenWord] |= 1L << bit;
        return lowestOpenWord * Long.SIZE + bit;
    }

    MemorySegment memoryOf(int buffer) {
        return buffers[buffer];
    }

    /** Ends a reservation, and frees its buffer unless that is {@link BufferPool#NONE}. */
    void release(int buffer) {
        reserved--;
        if (buffer != BufferPool.NONE) {
            takenBits[buffer / Long.SIZE] &= ~(1L << buffer);
            lowestOpenWord = Math.min(lowestOpenWord, buffer / Long.SIZE);
        }
        // Other streams have opened since this one grew.
        if (chunkCount > 1 && chunkCount > pool.fairShareChunks() && isLastChunkSpare()) {
            pool.giveBack(chunks[--chunkCount]);
        }
    }

    void close() {
        while (chunkCount > 0) {
            pool.giveBack(chunks[--chunkCount]);
        }
        pool.leave(stream);
    }

    private boolean isLastChunkSpare() {
        int first = (chunkCount - 1) * CHUNK_BLOCKS;
        return reserved <= first && takenBits[first / Long.SIZE] >>> first == 0;
    }

    private void add(int chunk) {
        if (chunkCount == chunks.length) {
            chunks = Arrays.copyOf(chunks, 2 * chunkCount);
            buffers = Arrays.copyOf(buffers, 2 * buffers.length);
            takenBits = Arrays.copyOf(takenBits, 2 * takenBits.length);
        }
        System.arraycopy(pool.blocksOf(chunk), 0, buffers, chunkCount * CHUNK_BLOCKS, CHUNK_BLOCKS);
        chunks[chunkCount++] = chunk;
    }
}
