package pgahead.stream.method;

import java.io.IOException;
import pgahead.linux.IoUring;
import pgahead.stream.ReadMethod;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Read;

/** A published experiment: gives advice through {@code IORING_OP_FADVISE}, so that many pieces cost one system call. */
public final class RingFadviseMethod implements IoMethod {
    private final IoUring ring;
    private final int capacity;
    private int unreaped;

    public RingFadviseMethod(int maxDepth) throws IOException {
        capacity = Math.max(1, maxDepth);
        ring = IoUring.open(capacity);
    }

    @Override
    public ReadMethod kind() {
        return ReadMethod.FADVISE;
    }

    @Override
    public Reach reach() {
        return Reach.PAGE_CACHE;
    }

    @Override
    public void start(Read read) throws IOException {
        // A completion says only that the advice was given, so it is of no use but to make room.
        while (unreaped > 0 && ring.reap(unreaped == capacity) >= 0) {
            unreaped--;
        }
        ring.queueAdvice(((NativeFile) read.file()).descriptor(), read.positionBytes(), (int) read.remainingBytes(), 0);
        unreaped++;
    }

    @Override
    public void submit() throws IOException {
        ring.submit();
    }

    /** Advice touches no buffer, so what is left need not be waited for. */
    @Override
    public void close() {
        ring.close();
    }
}
