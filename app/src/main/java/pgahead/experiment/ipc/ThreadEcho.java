package pgahead.experiment.ipc;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** Another thread of this process, woken as the worker method wakes its threads. */
final class ThreadEcho implements Echo {
    private final Thread caller = Thread.currentThread();
    private final AtomicBoolean asked = new AtomicBoolean();
    private final Thread answerer;
    private volatile boolean spinning;
    private volatile boolean closed;

    ThreadEcho() {
        answerer = Thread.ofPlatform().name("pgahead-echo").daemon().start(this::answer);
    }

    @Override
    public void setSpinning(boolean spin) {
        spinning = spin;
        LockSupport.unpark(answerer);
    }

    @Override
    public void roundTrip() {
        asked.set(true);
        wake(answerer);
        while (asked.get()) {
            pause();
        }
    }

    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(answerer);
    }

    private void answer() {
        while (!closed) {
            if (asked.get()) {
                asked.set(false);
                wake(caller);
            } else {
                pause();
            }
        }
    }

    private void wake(Thread other) {
        if (!spinning) {
            LockSupport.unpark(other);
        }
    }

    private void pause() {
        if (spinning) {
            Thread.onSpinWait();
        } else {
            LockSupport.park();
        }
    }
}
