package pgahead.measure;

/** Visits 0 to size − 1 in a scattered order, each once before any repeats, in constant memory. */
public final class Shuffle {
    private static final long MULTIPLIER = 0x9E3779B97F4A7C15L;

    private final long size;
    private final long mask;
    private final int shift;
    private long counter;

    public Shuffle(long size, long seed) {
        int bits = Math.max(2, Long.SIZE - Long.numberOfLeadingZeros(size - 1));
        this.size = size;
        mask = (1L << bits) - 1;
        shift = bits / 2;
        counter = seed;
    }

    public long next() {
        long value;
        do {
            // Multiplying by an odd number and folding in the high half each map the range onto itself.
            value = counter++ & mask;
            for (int pass = 0; pass < 3; pass++) {
                value = (value * MULTIPLIER + 1) & mask;
                value ^= value >>> shift;
            }
        } while (value >= size);
        return value;
    }
}
