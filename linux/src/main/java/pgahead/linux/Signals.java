package pgahead.linux;

/** Signals that Java's process API cannot send. */
public final class Signals {
    private static final int SIGQUIT = 3;

    private Signals() {}

    /** Sends SIGQUIT to one process, if it is still there. */
    public static void quit(int processId) {
        if (processId <= 0) {
            throw new IllegalArgumentException("not the id of one process: " + processId);
        }
        Syscall.call(Syscall.KILL, processId, SIGQUIT, 0, 0, 0, 0);
    }
}
