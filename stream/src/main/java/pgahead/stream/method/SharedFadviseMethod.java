package pgahead.stream.method;

import java.util.IdentityHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import pgahead.stream.ReadMethod;
import pgahead.stream.engine.FileHandle;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Read;

/**
 * Advice for filling the page cache. The caller of {@code posix_fadvise} allocates every page, which for merged reads can
 * take longer than the device does, so those are handed to a few threads. They start when first needed.
 */
public final class SharedFadviseMethod implements IoMethod {
    /** For less, waking a thread costs about as much as it saves. */
    private static final long LEAST_HANDED_BYTES = 32 << 10;

    private static final int THREADS = 4;

    private final WorkerPool threads = new WorkerPool(THREADS);
    private final IdentityHashMap<Read, AtomicBoolean> advisedByRead = new IdentityHashMap<>();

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
        FileHandle file = read.file();
        long offsetBytes = read.positionBytes();
        long bytes = read.remainingBytes();
        if (bytes < LEAST_HANDED_BYTES) {
            file.advise(offsetBytes, bytes);
        } else {
            AtomicBoolean advised = new AtomicBoolean();
            advisedByRead.put(read, advised);
            threads.execute(_ -> {
                file.advise(offsetBytes, bytes);
                advised.set(true);
            });
        }
    }

    /** A read that came before its advice would set the kernel reading ahead, into blocks that nobody wants. */
    @Override
    public void arrive(Read read) {
        AtomicBoolean advised = advisedByRead.remove(read);
        if (advised != null && !advised.get()) {
            read.file().advise(read.positionBytes(), read.remainingBytes());
        }
    }

    @Override
    public void close() {
        threads.close();
    }
}
