package pgahead.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Makes the calling platform thread receive SIGURG, the signal with which PostgreSQL's processes wake each other, by
 * asking for it instead of through a handler. Java's own handlers start a thread for each signal, which would be all
 * that a timing showed.
 */
public final class SignalBox {
    private static final int SIGURG = 23;
    private static final int SIG_BLOCK = 0;
    private static final int SET_BYTES = 8;

    private final MemorySegment signals = Arena.ofAuto().allocateFrom(JAVA_LONG, 1L << (SIGURG - 1));
    private final MemorySegment timeout = Arena.ofAuto().allocate(JAVA_LONG, 2);
    private final long threadId = Syscall.call(Syscall.GETTID, 0, 0, 0, 0, 0, 0);

    /** The signal stays blocked for the rest of the thread's life. */
    public SignalBox() throws ErrnoException {
        ErrnoException.check(
                Syscall.call(Syscall.SIGPROCMASK, SIG_BLOCK, signals.address(), 0, SET_BYTES, 0, 0),
                "cannot block SIGURG");
    }

    /** The kernel's id of this thread, for {@link #send}. */
    public long threadId() {
        return threadId;
    }

    /** Takes a signal, waiting this long for one; 0 only looks. */
    public boolean receive(int timeoutSeconds) {
        timeout.set(JAVA_LONG, 0, timeoutSeconds);
        return Syscall.callUninterrupted(Syscall.SIGTIMEDWAIT, signals.address(), 0, timeout.address(), SET_BYTES, 0, 0)
                == SIGURG;
    }

    public static void send(long processId, long threadId) throws ErrnoException {
        ErrnoException.check(
                Syscall.call(Syscall.TGKILL, processId, threadId, SIGURG, 0, 0, 0), "cannot send a signal");
    }
}
