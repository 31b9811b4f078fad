package pgahead.experiment.sweep;

import pgahead.measure.Named;

/** Ways of giving advice that were proposed for PostgreSQL. They vary the fixed policy on the fadvise method. */
public enum Variant {
    /** One call for each read, as soon as there is room. Reads merge up to the combine limit. */
    PLAIN,
    /** Waits until there is room for a batch of reads. */
    BATCH,
    /** In batches too, through {@code IORING_OP_FADVISE}. */
    RING,
    /** Threads give the advice. */
    ADVICE_THREADS,
    /** Threads read the blocks and throw them away. */
    PREAD_THREADS;

    boolean usesThreads() {
        return this == ADVICE_THREADS || this == PREAD_THREADS;
    }

    boolean usesBatches() {
        return this == BATCH || this == RING;
    }

    @Override
    public String toString() {
        return Named.withHyphens(this);
    }
}
