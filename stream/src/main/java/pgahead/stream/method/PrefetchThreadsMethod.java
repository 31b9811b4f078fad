package pgahead.stream.method;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import pgahead.linux.IoVector;
import pgahead.stream.ReadMethod;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Read;

/** A published experiment: threads run ahead of the consumer and fill the page cache, by advice or by reading. */
public final class PrefetchThreadsMethod implements IoMethod {
    private static final long DISCARD_BYTES = 128 * 1024;
    private static final ThreadLocal<MemorySegment> DISCARD =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(DISCARD_BYTES));

    private final WorkerPool pool;
    private final boolean byReading;
    private volatile boolean abandoned;

    public PrefetchThreadsMethod(int threads, boolean byReading) {
        this.byReading = byReading;
        pool = new WorkerPool(threads);
        pool.startAll();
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
    public void start(Read read) {
        // The consumer may overtake the thread, and recycle the read before its job runs.
        NativeFile file = (NativeFile) read.file();
        long offsetBytes = read.positionBytes();
        long bytes = read.remainingBytes();
        pool.execute(scratch -> {
            if (!abandoned) {
                fetch(file, offsetBytes, bytes, scratch);
            }
        });
    }

    @Override
    public void close() {
        abandoned = true;
        pool.close();
    }

    private void fetch(NativeFile file, long offsetBytes, long bytes, IoVector scratch) {
        if (!byReading) {
            file.advise(offsetBytes, bytes);
            return;
        }
        scratch.clear();
        for (long done = 0; done < bytes; done += DISCARD_BYTES) {
            scratch.add(DISCARD.get().address(), Math.min(DISCARD_BYTES, bytes - done));
        }
        // The consumer's own read will meet any error.
        file.descriptor().read(scratch, offsetBytes);
    }
}
