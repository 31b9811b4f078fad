package pgahead.util;

import java.time.Duration;
import java.util.Collections;
import java.util.Set;
import java.util.function.Consumer;
import pgahead.stream.engine.Clock;

/** What a command that runs until it is stopped says: each problem once, and a status at intervals. For any thread. */
public final class FollowerLog {
    private static final int MAX_REMEMBERED = 64;

    private final Consumer<String> lines;
    private final Clock clock;
    private final long intervalNanos;
    private final Set<String> said = Collections.newSetFromMap(Caches.ofAtMost(MAX_REMEMBERED));
    private long nextStatusNanos;
    private String lastNews = "";

    public FollowerLog(Consumer<String> lines, Duration statusInterval, Clock clock) {
        this.lines = lines;
        this.clock = clock;
        intervalNanos = statusInterval.toNanos();
        nextStatusNanos = clock.nanos() + intervalNanos;
    }

    /** One with a memory of its own, whose lines begin with this. */
    public FollowerLog under(String prefix) {
        return new FollowerLog(line -> lines.accept(prefix + line), Duration.ofNanos(intervalNanos), clock);
    }

    public void say(String line) {
        lines.accept(line);
    }

    public void once(String line) {
        if (said.add(line)) {
            say(line);
        }
    }

    /** For news that may become true again after other news. */
    public synchronized void unlessLast(String line) {
        if (!line.equals(lastNews)) {
            lastNews = line;
            say(line);
        }
    }

    /** True once in each interval. */
    public synchronized boolean isStatusDue() {
        if (clock.nanos() - nextStatusNanos < 0) {
            return false;
        }
        nextStatusNanos = clock.nanos() + intervalNanos;
        return true;
    }
}
