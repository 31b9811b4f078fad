package pgahead.stream.reader;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.linux.ErrnoException;
import pgahead.linux.IoUringRefusal;
import pgahead.stream.ReadMethod;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.method.FadviseMethod;
import pgahead.stream.method.IoUringMethod;
import pgahead.stream.method.PreadMethod;
import pgahead.stream.method.SharedFadviseMethod;
import pgahead.stream.method.TwoCoreMethod;
import pgahead.stream.method.WorkerMethod;
import pgahead.stream.method.WorkerPool;

/** Gives each stream its method, and falls back to workers where the one asked for cannot be had. */
final class Methods implements AutoCloseable {
    /** Advice blocks while the device's queue is full, so a few threads do better than one. */
    private static final int ADVISERS = 4;

    private final ReadMethod wanted;
    private final boolean nativeCalls;
    private final WorkerPool workers;
    private final WorkerPool advisers = new WorkerPool(ADVISERS);
    private volatile boolean hadRing;
    private volatile @Nullable String fallbackReason;

    Methods(ReaderBuilder settings) {
        wanted = settings.method;
        nativeCalls = settings.nativeCalls;
        workers = new WorkerPool(settings.workers);
        if (wanted == ReadMethod.WORKER) {
            workers.startAll();
        }
    }

    IoMethod open(int maxDepth) {
        return switch (wanted) {
            case PREAD -> new PreadMethod();
            case WORKER -> new WorkerMethod(workers);
            case FADVISE -> nativeCalls ? new FadviseMethod() : fallBack("fadvise needs Linux on x86-64 or aarch64");
            case IO_URING -> openRing(maxDepth);
            case AUTO -> {
                IoMethod method = openRing(maxDepth);
                yield method.kind() == ReadMethod.IO_URING
                        ? new TwoCoreMethod(method, new SharedFadviseMethod(advisers))
                        : method;
            }
        };
    }

    /** A ring can only read into memory. */
    IoMethod openForPrefetch() {
        if (wanted == ReadMethod.PREAD) {
            return new PreadMethod();
        }
        return nativeCalls && wanted != ReadMethod.WORKER
                ? new SharedFadviseMethod(advisers)
                : new WorkerMethod(workers);
    }

    Optional<String> fallbackReason() {
        return Optional.ofNullable(fallbackReason);
    }

    @Override
    public void close() {
        workers.close();
        advisers.close();
    }

    private IoMethod openRing(int maxDepth) {
        if (!nativeCalls) {
            return fallBack("io_uring needs Linux on x86-64 or aarch64");
        }
        // A ring is tied to the kernel thread that submits to it, and a virtual thread moves between those.
        if (Thread.currentThread().isVirtual()) {
            return fallBack("a virtual thread cannot drive an io_uring");
        }
        // The first stream finds out at once, so that a refusal can be reported before anything is read.
        return hadRing ? new LazyRing(() -> tryRing(maxDepth)) : tryRing(maxDepth);
    }

    private IoMethod tryRing(int maxDepth) {
        try {
            IoMethod ring = new IoUringMethod(maxDepth);
            hadRing = true;
            return ring;
        } catch (ErrnoException refused) {
            return fallBack(IoUringRefusal.explain(refused));
        }
    }

    private IoMethod fallBack(String reason) {
        fallbackReason = reason;
        return new WorkerMethod(workers);
    }
}
