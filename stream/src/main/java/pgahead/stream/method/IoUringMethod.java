package pgahead.stream.method;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import pgahead.linux.ErrnoException;
import pgahead.linux.IoUring;
import pgahead.linux.IoVector;
import pgahead.stream.ReadMethod;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Read;

/** Reads through a ring that the stream's own thread drives, since a hand-off would cost half a fast read. */
public final class IoUringMethod implements IoMethod {
    /** The kernel holds a batch back until it has prepared all of it, and a fast device idles behind a long one. */
    private static final int MAX_BATCH = 4;

    private final IoUring ring;
    private final IoVector scratch = new IoVector();
    private final @Nullable Read[] readsById;
    /** A stack of the ids not in use, below {@code freeCount}. */
    private final int[] freeIds;

    private int freeCount;
    private int unsubmitted;

    @SuppressWarnings("exports") // This package and pgahead.linux go to the same modules.
    public IoUringMethod(int maxDepth) throws ErrnoException {
        int depth = Math.max(1, maxDepth);
        ring = IoUring.open(depth);
        readsById = new Read[depth];
        freeIds = new int[depth];
        for (; freeCount < depth; freeCount++) {
            freeIds[freeCount] = freeCount;
        }
    }

    @Override
    public ReadMethod kind() {
        return ReadMethod.IO_URING;
    }

    @Override
    public Reach reach() {
        return Reach.BUFFERS;
    }

    @Override
    public void start(Read read) throws IOException {
        int id = freeIds[--freeCount];
        readsById[id] = read;
        ring.queueRead(
                ((NativeFile) read.file()).descriptorFor(read),
                read.describeRemaining(scratch),
                read.positionBytes(),
                read.issue() == Issue.AHEAD_OFFLOADED,
                id);
        if (++unsubmitted == MAX_BATCH) {
            submit();
        }
    }

    @Override
    public void submit() throws IOException {
        unsubmitted = 0;
        ring.submit();
    }

    @Override
    public @Nullable Read reap(boolean wait) throws IOException {
        int id = ring.reap(wait);
        Read read = id < 0 ? null : readsById[id];
        if (read != null) {
            freeIds[freeCount++] = id;
            read.setResult(ring.lastResult());
        }
        return read;
    }

    @Override
    public void close() {
        ring.close();
    }
}
