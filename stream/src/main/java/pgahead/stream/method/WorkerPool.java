package pgahead.stream.method;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import pgahead.linux.IoVector;

/**
 * Threads that take jobs from one queue. An executor would allocate for every job and every wait; this does not, and it
 * wakes the thread that idled last, whose caches are warmest.
 */
public final class WorkerPool implements AutoCloseable {
    /** Work for one thread. It must not throw. */
    @SuppressWarnings("exports") // This package and pgahead.linux go to the same modules.
    public interface Job {
        void run(IoVector scratch);
    }

    private final int size;
    private final ArrayDeque<Job> jobs = new ArrayDeque<>();
    private final ArrayDeque<Worker> idle = new ArrayDeque<>();
    private final List<Thread> threads = new ArrayList<>();
    private boolean closed;

    /** Threads start when there is first work for them, or on {@link #startAll}. */
    public WorkerPool(int size) {
        this.size = size;
    }

    public int size() {
        return size;
    }

    public synchronized void startAll() {
        while (threads.size() < size) {
            startOne();
        }
    }

    public void execute(Job job) {
        Worker sleeper;
        synchronized (this) {
            jobs.addLast(job);
            sleeper = idle.pollLast();
            if (sleeper == null && threads.size() < size) {
                startOne();
            }
        }
        if (sleeper != null) {
            sleeper.wake();
        }
    }

    /** Returns once the queued jobs are done and the threads have ended. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
            idle.forEach(Worker::wake);
            idle.clear();
        }
        try {
            for (Thread thread : threads) {
                thread.join();
            }
        } catch (InterruptedException interrupted) {
            // They end by themselves.
            Thread.currentThread().interrupt();
        }
    }

    private void startOne() {
        threads.add(Thread.ofPlatform()
                .name("pgahead-worker-" + threads.size())
                .daemon()
                .start(() -> new Worker().work()));
    }

    private final class Worker {
        private final Thread thread = Thread.currentThread();
        private volatile boolean asleep;

        void work() {
            IoVector scratch = new IoVector();
            for (Job job = take(); job != null; job = take()) {
                job.run(scratch);
            }
        }

        void wake() {
            asleep = false;
            LockSupport.unpark(thread);
        }

        private @Nullable Job take() {
            while (true) {
                synchronized (WorkerPool.this) {
                    Job job = jobs.pollFirst();
                    if (job != null || closed) {
                        return job;
                    }
                    asleep = true;
                    idle.addLast(this);
                }
                while (asleep) {
                    LockSupport.park();
                    // Nothing here waits interruptibly, and a set flag would turn parking into spinning.
                    Thread.interrupted();
                }
            }
        }
    }
}
