package pgahead.linux;

/** Signals that Java's process API cannot send. */
public final class Signals {
    private static final int SIGINT = 2;
    private static final int SIGQUIT = 3;

    private Signals() {}

    /** Sends SIGQUIT to one process, if it is still there. */
    public static void quit(int processId) {
        send(processId, SIGQUIT);
    }

    /** Sends SIGINT to one process, if it is still there. */
    public static void interrupt(int processId) {
        send(processId, SIGINT);
    }

    private static void send(int processId, int signal) {
        if (processId <= 0) {
            throw new IllegalArgumentException("not the id of one process: " + processId);
        }
        Syscall.call(Syscall.KILL, processId, signal, 0, 0, 0, 0);
    }
}
