package pgahead.stream.method;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import pgahead.linux.Errno;
import pgahead.linux.IoVector;
import pgahead.stream.ReadMethod;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Read;

/** Hands one stream's reads to its reader's pool. The pool's size, not the stream's depth, bounds the device's queue. */
public final class WorkerMethod implements IoMethod {
    private final WorkerPool pool;
    private final Thread consumer = Thread.currentThread();
    private final ArrayDeque<ReadTask> spare = new ArrayDeque<>();
    /** Guarded by itself. */
    private final ArrayDeque<ReadTask> done = new ArrayDeque<>();

    private volatile boolean consumerWaits;
    private volatile boolean abandoned;
    private long queueWaitNanos;
    private long busyNanos;

    public WorkerMethod(WorkerPool pool) {
        this.pool = pool;
    }

    @Override
    public ReadMethod kind() {
        return ReadMethod.WORKER;
    }

    @Override
    public Reach reach() {
        return Reach.BUFFERS;
    }

    @Override
    public void start(Read read) {
        ReadTask task = spare.isEmpty() ? new ReadTask(read) : spare.removeLast();
        task.read = read;
        task.queuedNanos = System.nanoTime();
        pool.execute(task);
    }

    @Override
    public @Nullable Read reap(boolean wait) {
        ReadTask task = pollDone();
        if (task == null && wait) {
            task = awaitDone();
        }
        if (task == null) {
            return null;
        }
        queueWaitNanos += task.begunNanos - task.queuedNanos;
        busyNanos += task.endedNanos - task.begunNanos;
        spare.addLast(task);
        return task.read;
    }

    @Override
    public void abandon() {
        abandoned = true;
    }

    @Override
    public long queueWaitNanos() {
        return queueWaitNanos;
    }

    @Override
    public long busyNanosPerThread() {
        return busyNanos / pool.size();
    }

    private @Nullable ReadTask pollDone() {
        synchronized (done) {
            return done.pollFirst();
        }
    }

    private ReadTask awaitDone() {
        boolean interrupted = false;
        consumerWaits = true;
        ReadTask task = pollDone();
        for (; task == null; task = pollDone()) {
            LockSupport.park(this);
            interrupted |= Thread.interrupted();
        }
        consumerWaits = false;
        if (interrupted) {
            consumer.interrupt();
        }
        return task;
    }

    private final class ReadTask implements WorkerPool.Job {
        Read read;
        long queuedNanos;
        long begunNanos;
        long endedNanos;

        ReadTask(Read read) {
            this.read = read;
        }

        @Override
        public void run(IoVector scratch) {
            begunNanos = System.nanoTime();
            try {
                read.setResult(abandoned ? 0 : read.file().read(read, scratch));
            } catch (RuntimeException | Error failure) {
                // The consumer would otherwise wait for ever.
                read.setCause(new IOException(failure));
                read.setResult(-Errno.EIO);
            }
            endedNanos = System.nanoTime();
            synchronized (done) {
                done.addLast(this);
            }
            if (consumerWaits) {
                LockSupport.unpark(consumer);
            }
        }
    }
}
