package pgahead.stream.method;

import java.util.IdentityHashMap;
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

    private final WorkerPool threads;
    private final IdentityHashMap<Read, Advice> adviceByRead = new IdentityHashMap<>();

    public SharedFadviseMethod(WorkerPool threads) {
        this.threads = threads;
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
        FileHandle file = read.file();
        long offsetBytes = read.positionBytes();
        long bytes = read.remainingBytes();
        if (bytes < LEAST_HANDED_BYTES) {
            file.advise(offsetBytes, bytes);
        } else {
            Advice advice = new Advice(file, offsetBytes, bytes);
            adviceByRead.put(read, advice);
            threads.execute(_ -> advice.giveOnce());
        }
    }

    /**
     * A read that came before its advice had ended would set the kernel reading ahead, into blocks that nobody wants. And two
     * threads that advise one range at once share its pages between them, so that it reaches the device as many small requests.
     */
    @Override
    public void arrive(Read read) {
        Advice advice = adviceByRead.remove(read);
        if (advice != null) {
            advice.giveOnce();
        }
    }

    /** The file may be closed next, so no thread may advise any more. */
    @Override
    public void close() {
        adviceByRead.values().forEach(Advice::cancel);
    }

    private static final class Advice {
        private final FileHandle file;
        private final long offsetBytes;
        private final long bytes;
        private boolean given;

        Advice(FileHandle file, long offsetBytes, long bytes) {
            this.file = file;
            this.offsetBytes = offsetBytes;
            this.bytes = bytes;
        }

        synchronized void cancel() {
            given = true;
        }

        /** Returns once it has been given, by this thread or another. */
        synchronized void giveOnce() {
            if (!given) {
                given = true;
                file.advise(offsetBytes, bytes);
            }
        }
    }
}
