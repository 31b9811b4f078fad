package pgahead.prove.trial;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgahead.postgres.workload.Query;
import pgahead.stream.engine.Clock;

/** A proof's time, and the deadline of the phase that it is in. */
public final class Budget {
    /** Two rounds of four candidates. */
    private static final int FRESH_TURNS = 8;

    private final Clock clock;
    private final long startNanos;
    private final long allNanos;
    private final Map<String, Long> quickestTurnNanos = new HashMap<>();
    private double endShare = 1;
    private List<Query> reservedFor = List.of();

    public Budget(Duration time, Clock clock) {
        this.clock = clock;
        startNanos = clock.nanos();
        allNanos = time.toNanos();
    }

    /** The phase ends at this share of the time, or sooner if fresh runs of {@code reserved} would then not fit. */
    public void startPhase(double untilShare, List<Query> reserved) {
        endShare = untilShare;
        reservedFor = reserved;
    }

    public Duration all() {
        return Duration.ofNanos(allNanos);
    }

    public long usedNanos() {
        return clock.nanos() - startNanos;
    }

    public double shareUsed() {
        return (double) usedNanos() / allNanos;
    }

    public void recordTurn(Query query, long nanos) {
        quickestTurnNanos.merge(query.name(), nanos, Math::min);
    }

    /** Until the phase's deadline; negative after it. A query not yet run is taken to last as long as the others. */
    public Duration left() {
        double usualNanos = quickestTurnNanos.values().stream()
                .mapToLong(Long::longValue)
                .average()
                .orElse(0);
        double freshNanos = FRESH_TURNS
                * reservedFor.stream()
                        .mapToDouble(query -> quickestTurnNanos.getOrDefault(query.name(), (long) usualNanos))
                        .sum();
        double endNanos = endShare * allNanos;
        return Duration.ofNanos(
                (long) (reservedFor.isEmpty() ? endNanos : Math.min(endNanos, allNanos - freshNanos)) - usedNanos());
    }
}
