package pgahead.prefetch.budget;

/** Among pgahead's own reads. The server's come before both. */
public enum Priority {
    /** For a backend or replay that is waiting. */
    AWAITED(1.0 / 3),
    /** Warming and learning. */
    BACKGROUND(1.0 / 4);

    /** How many reads others may lose for each of these. The lower gives way first, also to another pgahead process. */
    final double toleratedLossPerRead;

    Priority(double toleratedLossPerRead) {
        this.toleratedLossPerRead = toleratedLossPerRead;
    }
}
