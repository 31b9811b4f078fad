package pgahead.index.chase;

/** A stretch of a scan's progress, in steps of its route. A row's look-ups share out its span, so that every read has a position. */
public record Span(double from, double to) {
    /** Keeps a part after the read that leads to it. */
    private static final double INSET = 1e-3;

    public static Span ofStep(long step) {
        return new Span((double) step, (double) step + 1);
    }

    Span part(int index, int count) {
        double width = (to - from) / count;
        return new Span(from + width * (index + INSET), from + width * (index + 1));
    }
}
