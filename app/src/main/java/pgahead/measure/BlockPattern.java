package pgahead.measure;

import java.util.List;

/** Which blocks are read. The first five are the layouts of the published bitmap-scan experiment. */
public enum BlockPattern {
    /** Blocks chosen one by one, ascending. */
    RANDOM,
    /** Aligned runs of 8 blocks, ascending. */
    RANDOM_8,
    RANDOM_32,
    /** One run. */
    SEQUENTIAL,
    /** Every second block of one stretch, and so at most half of the file. */
    ALTERNATING,
    /** Unsorted and with repeats, as an index scan visits a table. */
    INDEX,
    /** The user's own list. */
    TRACE;

    /** All but the trace. */
    public static final List<BlockPattern> GENERATED =
            List.of(RANDOM, RANDOM_8, RANDOM_32, SEQUENTIAL, ALTERNATING, INDEX);

    @Override
    public String toString() {
        return Named.withHyphens(this);
    }
}
