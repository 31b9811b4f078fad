package pgahead.stream;

import java.lang.foreign.MemorySegment;

/** What a {@link BlockSource} fills in for one block. Valid only during that call. Not meant to be implemented. */
public interface BlockRequest {
    /** The block's number, from 0. Required. */
    BlockRequest block(long number);

    /** Any value, such as an index into the caller's own table, to come back with the block; 0 unless set. */
    BlockRequest tag(long tag);

    /**
     * Reads into the caller's memory instead of the stream's. The memory must be native, writable, at least a block
     * long, aligned to 4,096 bytes for direct reads, and left alone until the block is delivered or the stream is
     * closed. The kernel writes to it by address, so closing its arena earlier corrupts memory.
     */
    BlockRequest into(MemorySegment target);

    /** Says that the caller already has the block. Nothing is read, and {@code content} comes back in its turn. */
    BlockRequest held(MemorySegment content);
}
