package pgahead.watch;

import java.util.Locale;

/** Why a server waits. Scripts rely on these names. */
public enum Cause {
    SINGLE_READS,
    IO_WORKERS,
    LOW_CONCURRENCY,
    DISK_LIMIT,
    REPLAY_PAUSED,
    REPLAY_CONFLICT,
    REPLAY_WAITS_FOR_WAL,
    REPLAY_READS,
    REPLAY_CPU;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
