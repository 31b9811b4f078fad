package pgahead.cli;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.function.Supplier;
import pgahead.linux.Linux;
import pgahead.util.Printable;
import pgahead.util.Progress;
import pgahead.util.Units;

/** Progress on standard error: one line that is redrawn on a terminal, and elsewhere a line every few seconds. */
final class ConsoleProgress implements Progress, AutoCloseable {
    private static final int COLUMNS = 79;
    private static final Duration REDRAW_INTERVAL = Duration.ofMillis(250);
    private static final Duration LINE_INTERVAL = Duration.ofSeconds(5);
    private static final int STANDARD_ERROR = 2;

    /** Until then, the time so far is mostly that of starting, and foretells nothing. */
    private static final double STARTING_SECONDS = 3;

    private static final String ENTER_OWN_SCREEN = "\033[?1049h";
    private static final String LEAVE_OWN_SCREEN = "\033[?1049l";
    private static final String CLEAR_SCREEN = "\033[H\033[J";

    private final PrintWriter err;
    private final boolean terminal = Linux.isSupported() && Linux.isTerminal(STANDARD_ERROR);
    private final long startNanos = System.nanoTime();
    private long nextNanos = startNanos;
    private boolean drawn;
    private boolean onOwnScreen;

    ConsoleProgress(PrintWriter err) {
        this.err = err;
    }

    @Override
    public void update(String activity, double shareDone) {
        show(activity, shareDone, "");
    }

    @Override
    public void updateWithinLimit(String activity, double shareOfLimit) {
        show(activity, shareOfLimit, "at most ");
    }

    private void show(String activity, double shareDone, String bound) {
        long nowNanos = System.nanoTime();
        if (nowNanos - nextNanos < 0) {
            return;
        }
        nextNanos = nowNanos + (terminal ? REDRAW_INTERVAL : LINE_INTERVAL).toNanos();
        double seconds = (nowNanos - startNanos) / 1e9;
        String left = seconds > STARTING_SECONDS && shareDone > 0
                ? Units.format(", %s%.0f s left", bound, seconds * (1 - shareDone) / shareDone)
                : "";
        String line = "pgahead: " + activity + " (" + Units.percent(shareDone) + left + ")";
        drawn = terminal;
        err.print(terminal ? Units.format("\r%-" + COLUMNS + "." + COLUMNS + "s", line) : line + "\n");
        err.flush();
    }

    /** Shows the text on a screen of its own, which {@link #finish} takes away. Returns false if there is no terminal. */
    boolean redraw(Supplier<String> text) {
        if (terminal && !"dumb".equals(System.getenv("TERM"))) {
            err.print((onOwnScreen ? "" : ENTER_OWN_SCREEN) + CLEAR_SCREEN + text.get());
            err.flush();
            onOwnScreen = true;
        }
        return onOwnScreen;
    }

    @Override
    public void note(String message) {
        finish();
        err.println("pgahead: " + Printable.of(message));
    }

    @Override
    public void close() {
        finish();
    }

    /** Takes the line away, so that something else can be printed. */
    void finish() {
        if (onOwnScreen) {
            err.print(LEAVE_OWN_SCREEN);
            onOwnScreen = false;
        }
        if (drawn) {
            err.print("\r" + " ".repeat(COLUMNS) + "\r");
            drawn = false;
        }
        err.flush();
    }
}
