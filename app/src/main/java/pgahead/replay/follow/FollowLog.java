package pgahead.replay.follow;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgahead.stream.engine.Clock;

/** What {@code wal follow} says: changes as they happen, each problem once, and a status line while anything moves. */
final class FollowLog {
    /** Enough references to judge a workload by. */
    private static final long REFERENCES_PER_VERDICT = 20_000;

    private static final int MAX_REMEMBERED = 64;

    private final Consumer<String> lines;
    private final Clock clock;
    private final long intervalNanos;
    private final Set<String> said = new HashSet<>();
    private long nextNanos;
    private @Nullable FollowState state;
    private String lastLine = "";
    private FollowStatus judged = FollowStatus.NONE;

    FollowLog(Consumer<String> lines, Duration interval, Clock clock) {
        this.clock = clock;
        this.lines = lines;
        intervalNanos = interval.toNanos();
        nextNanos = clock.nanos() + intervalNanos;
    }

    void say(String line) {
        lines.accept(line);
    }

    void once(String line) {
        if (said.size() > MAX_REMEMBERED) {
            said.clear();
        }
        if (said.add(line)) {
            say(line);
        }
    }

    void update(FollowStatus status) {
        if (status.state() != state) {
            state = status.state();
            say(state.description()
                    + (state == FollowState.DIRECT_IO
                            ? " (debug_io_direct), which bypasses the page cache, so prefetching cannot help"
                            : ""));
        }
        judge(status);
        if (clock.nanos() - nextNanos >= 0) {
            nextNanos = clock.nanos() + intervalNanos;
            if (!status.line().equals(lastLine)) {
                lastLine = status.line();
                say(lastLine);
            }
        }
    }

    private void judge(FollowStatus status) {
        long images = status.images() - judged.images();
        long prefetched = status.prefetched() - judged.prefetched();
        if (images + status.repeats() - judged.repeats() + prefetched >= REFERENCES_PER_VERDICT) {
            if (images > 100 * (prefetched + 1)) {
                once(
                        "full-page images cover what replay needs, and the rest is cached, so prefetching blocks cannot help with this WAL");
            }
            judged = status;
        }
    }
}
