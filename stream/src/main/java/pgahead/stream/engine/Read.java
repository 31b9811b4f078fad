package pgahead.stream.engine;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgahead.linux.IoVector;

/** One request for adjacent blocks of one file. Reads are recycled, so keep none past the call that passed it. */
@SuppressWarnings("exports") // This package and pgahead.linux go to the same modules.
public final class Read {
    enum State {
        /** Waits for the consumer to make it. */
        DEFERRED,
        /** As deferred, but the kernel has been told to fetch it. */
        ADVISED,
        /** The method has it. */
        IN_FLIGHT,
        /** The method has made one attempt, which may have fallen short. */
        ATTEMPTED,
        /** Read in full, or as far as it can be. */
        FINISHED
    }

    private final int blockBytes;
    private FileHandle file;
    private Slot first;
    private long firstBlock;
    private long offsetBytes;
    private int blocks;

    Issue issue = Issue.ON_ARRIVAL;
    State state = State.DEFERRED;
    boolean hasBuffers;
    boolean cached;
    long doneBytes;
    long result;
    int errno;
    long startedNanos;
    int depth;
    long finishedNanos;

    @Nullable
    IOException cause;

    @Nullable
    Read nextFree;

    Read(FileHandle file, Slot first, int blockBytes) {
        this.file = file;
        this.first = first;
        this.blockBytes = blockBytes;
    }

    void cover(FileHandle file, long offsetBytes, Slot first, int blocks, Issue issue) {
        this.file = file;
        this.offsetBytes = offsetBytes;
        this.first = first;
        this.blocks = blocks;
        this.issue = issue;
        firstBlock = first.block;
        state = State.DEFERRED;
        hasBuffers = false;
        cached = false;
        doneBytes = 0;
        errno = 0;
        cause = null;
    }

    /**
     * A blocking read does not say whether it waited for the disk. One that is over within this time is taken to have
     * been copied from the page cache: 15 µs, and a further 1 ns for each 2 bytes.
     */
    public static long copyAllowanceNanos(long bytes) {
        return 15_000 + bytes / 2;
    }

    public FileHandle file() {
        return file;
    }

    public long firstBlock() {
        return firstBlock;
    }

    /** Its length, gaps included. */
    public int blocks() {
        return blocks;
    }

    public long bytes() {
        return (long) blocks * blockBytes;
    }

    public Issue issue() {
        return issue;
    }

    /** Whether {@link Issue#AHEAD_UNLESS_CACHED} found all of it. Such a read has no latency, and no depth. */
    public boolean wasCached() {
        return cached;
    }

    /** Where the next attempt starts. */
    public long positionBytes() {
        return offsetBytes + doneBytes;
    }

    public long remainingBytes() {
        return bytes() - doneBytes;
    }

    /** From being issued until the stream saw it finish. */
    public long latencyNanos() {
        return finishedNanos - startedNanos;
    }

    /** The reads in flight once it was started; 0 if it was made on arrival. */
    public int depth() {
        return depth;
    }

    public long startedNanos() {
        return startedNanos;
    }

    public long finishedNanos() {
        return finishedNanos;
    }

    /** The outcome of a method's attempt, as {@link FileHandle#read} returns it. */
    public long result() {
        return result;
    }

    public void setResult(long result) {
        this.result = result;
    }

    /** Keeps the reason for an error that has no number of its own. */
    public void setCause(IOException cause) {
        this.cause = cause;
    }

    /** Fills {@code vector} with the memory that is still to be read into. */
    public IoVector describeRemaining(IoVector vector) {
        vector.clear();
        long skipBytes = doneBytes;
        Slot slot = first;
        for (int left = blocks; ; slot = slot.following()) {
            if (skipBytes < blockBytes) {
                vector.add(slot.data.address() + skipBytes, blockBytes - skipBytes);
            }
            skipBytes = Math.max(0, skipBytes - blockBytes);
            if (--left == 0) {
                return vector;
            }
        }
    }

    /** As {@link #describeRemaining}, for files that are not read by address. */
    public void forEachRemaining(Consumer<MemorySegment> action) {
        Slot slot = first;
        for (int index = 0; index < blocks; index++) {
            slot = index == 0 ? slot : slot.following();
            long skipBytes = Math.max(0, doneBytes - (long) index * blockBytes);
            if (skipBytes < blockBytes) {
                action.accept(slot.data.asSlice(skipBytes, blockBytes - skipBytes));
            }
        }
    }

    Slot first() {
        return first;
    }

    /** How many bytes of one of its blocks arrived. */
    long bytesOf(long block) {
        return Math.clamp(doneBytes - (block - firstBlock) * blockBytes, 0, blockBytes);
    }
}
