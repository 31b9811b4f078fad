package pgahead.stream.engine;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One block's place in the window. Slots are recycled, so a running stream allocates none. */
final class Slot {
    enum Kind {
        /** Read into one of the stream's buffers. */
        BUFFERED,
        /** Read into the caller's memory. */
        SUPPLIED,
        /** Not read: the caller has it. */
        HELD,
        /**
         * Read only to join its neighbours. It still gets a buffer of its own: where the file system checks a direct
         * read's checksum, two reads into one page would be logged as corruption.
         */
        GAP
    }

    Kind kind = Kind.BUFFERED;
    long block;
    long tag;
    int buffer = BufferPool.NONE;
    MemorySegment data = MemorySegment.NULL;

    @Nullable
    Read read;

    @Nullable
    Slot next;

    boolean needsBuffer() {
        return kind == Kind.BUFFERED || kind == Kind.GAP;
    }

    /** The slot after this one, for callers that know there is one. */
    Slot following() {
        return Objects.requireNonNull(next);
    }
}
