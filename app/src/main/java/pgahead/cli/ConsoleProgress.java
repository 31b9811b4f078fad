package pgahead.cli;

import java.io.PrintWriter;
import java.time.Duration;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;
import pgahead.common.Progress;
import pgahead.common.Units;
import pgahead.linux.Linux;
import pgahead.report.Text;

/** Progress on standard error: a bar on a terminal, and elsewhere a line every few seconds. */
final class ConsoleProgress implements Progress, AutoCloseable {
    private static final int STEPS = 100;
    private static final int BAR_COLUMNS = 79;
    private static final Duration BAR_INTERVAL = Duration.ofMillis(250);
    private static final Duration LINE_INTERVAL = Duration.ofSeconds(5);
    private static final int STANDARD_ERROR = 2;

    private final PrintWriter err;
    private final boolean terminal = Linux.isSupported() && Linux.isTerminal(STANDARD_ERROR);
    private final long startNanos = System.nanoTime();
    private long nextNanos = startNanos;
    private @Nullable ProgressBar bar;

    ConsoleProgress(PrintWriter err) {
        this.err = err;
    }

    @Override
    public void update(String activity, double shareDone) {
        long nowNanos = System.nanoTime();
        if (nowNanos - nextNanos < 0) {
            return;
        }
        nextNanos = nowNanos + (terminal ? BAR_INTERVAL : LINE_INTERVAL).toNanos();
        if (terminal) {
            bar().stepTo(Math.round(STEPS * shareDone))
                    .setExtraMessage(activity)
                    .refresh();
        } else {
            double seconds = (nowNanos - startNanos) / 1e9;
            String left = seconds > 1 && shareDone > 0
                    ? Units.format(", %.0f s left", seconds * (1 - shareDone) / shareDone)
                    : "";
            err.println("pgahead: " + activity + " (" + Units.percent(shareDone) + left + ")");
        }
    }

    @Override
    public void note(String message) {
        erase();
        err.println("pgahead: " + Text.printable(message));
    }

    @Override
    public void close() {
        finish();
    }

    /** Takes the bar away, so that a result can be printed. */
    void finish() {
        if (bar != null) {
            bar.close();
            erase();
            bar = null;
        }
    }

    private ProgressBar bar() {
        if (bar == null) {
            bar = new ProgressBarBuilder()
                    .setInitialMax(STEPS)
                    .setStyle(ProgressBarStyle.ASCII)
                    // Drawn between trials instead: its own thread would wake in the middle of one.
                    .setUpdateIntervalMillis(Integer.MAX_VALUE)
                    .setConsumer(new DelegatingProgressBarConsumer(this::draw, BAR_COLUMNS))
                    .build();
        }
        return bar;
    }

    private void draw(String line) {
        err.print("\r" + line);
        err.flush();
    }

    private void erase() {
        if (bar != null) {
            draw(" ".repeat(BAR_COLUMNS) + "\r");
        }
    }
}
