package pgahead.stream.engine;

import java.util.concurrent.locks.LockSupport;

/** Time, replaceable so that a simulated disk can run on a virtual clock. */
public interface Clock {
    Clock SYSTEM = new Clock() {
        @Override
        public long nanos() {
            return System.nanoTime();
        }

        @Override
        public void sleepUntil(long deadlineNanos) {
            boolean interrupted = false;
            for (long left = deadlineNanos - nanos(); left > 0; left = deadlineNanos - nanos()) {
                LockSupport.parkNanos(left);
                interrupted |= Thread.interrupted();
            }
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    };

    long nanos();

    void sleepUntil(long deadlineNanos);
}
