package pgahead.watch.memory;

import java.util.List;
import java.util.Optional;

/** What more memory would save. The curve ascends, and is empty unless it was measured. */
public record Savings(Memory memory, List<MemoryPoint> curve) {
    public static final Savings NOT_SEEN =
            new Savings(new Memory(Memory.State.NOT_SEEN, Optional.empty(), Optional.empty()), List.of());

    public static final Savings TOO_SHORT =
            new Savings(new Memory(Memory.State.TOO_SHORT, Optional.empty(), Optional.empty()), List.of());

    static final double MOST_OF_THE_READS = 0.85;

    /** Beyond three times the cache, it is another machine. */
    private static final int MOST_EXTRA_CACHES = 2;

    private static final double NEARLY_AS_MUCH = 0.9;

    /** The least memory that gains nearly as much as a cache of three times the size, or as the most that was judged. */
    public Optional<MemoryPoint> worthBuying() {
        long mostBytes = MOST_EXTRA_CACHES * memory.cachedBytes().orElse(0L);
        return curve.stream()
                .filter(point -> point.extraBytes() >= mostBytes || point.equals(curve.getLast()))
                .findFirst()
                .flatMap(most -> curve.stream()
                        .filter(point -> point.readsRemovedShare() >= NEARLY_AS_MUCH * most.readsRemovedShare())
                        .findFirst());
    }

    /** Whether a longer watch would tell of sizes that matter. */
    public boolean endsEarly() {
        return !curve.isEmpty()
                && curve.getLast().readsRemovedShare() < MOST_OF_THE_READS
                && curve.getLast().extraBytes() < memory.cachedBytes().orElse(0L);
    }
}
