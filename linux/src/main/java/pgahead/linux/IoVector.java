package pgahead.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Where a read puts its bytes: a reusable array of {@code struct iovec}. Pieces that touch are joined, and a single
 * piece never reaches native memory, since a plain read serves it. For one thread at a time.
 */
public final class IoVector {
    /** The kernel's limit for one read. */
    public static final int MAX_PIECES = 1024;

    static final long PIECE_BYTES = 16;
    private static final int FIRST_CAPACITY = 16;

    private MemorySegment pieces = MemorySegment.NULL;
    private int count;
    private long lastAddress;
    private long lastBytes;

    public void clear() {
        count = 0;
    }

    public void add(long address, long bytes) {
        if (count > 0 && lastAddress + lastBytes == address) {
            lastBytes += bytes;
            return;
        }
        if (count > 0) {
            storeLast();
        }
        count++;
        lastAddress = address;
        lastBytes = bytes;
    }

    int count() {
        return count;
    }

    long lastAddress() {
        return lastAddress;
    }

    long lastBytes() {
        return lastBytes;
    }

    /** The array as the kernel reads it. */
    MemorySegment toNative() {
        storeLast();
        return pieces;
    }

    private void storeLast() {
        long offset = (count - 1) * PIECE_BYTES;
        if (offset == pieces.byteSize()) {
            MemorySegment larger = Arena.ofAuto().allocate(Math.max(FIRST_CAPACITY * PIECE_BYTES, 4 * offset), 8);
            pieces = larger.copyFrom(pieces);
        }
        pieces.set(JAVA_LONG, offset, lastAddress);
        pieces.set(JAVA_LONG, offset + 8, lastBytes);
    }
}
