package pgahead.output;

import pgahead.measure.Ratio;
import pgahead.util.Units;

/** A ratio in words. The verdicts, the reasons and the tables all use these, so that their figures agree. */
public final class RatioText {
    /** An interval whose ends are this far apart shows no difference, and no likeness either. */
    private static final double WIDE = 2;

    /** And from here on its ends say nothing at all. */
    private static final double BOUNDLESS = 100;

    private RatioText() {}

    static String inWords(Ratio ratio) {
        if (ratio.differs()) {
            return factor(ratio.ratio());
        }
        if (ratio.mayBeALoss()) {
            return "perhaps " + factor(ratio.ratio());
        }
        return ratio.high() / ratio.low() > WIDE ? "not clearly different" : "no different";
    }

    public static String withInterval(Ratio ratio) {
        return ratio.differs()
                ? inWords(ratio) + " (" + Units.number(ratio.faster() ? 1 / ratio.high() : ratio.low()) + " to "
                        + Units.number(ratio.faster() ? 1 / ratio.low() : ratio.high()) + ")"
                : inWords(ratio);
    }

    /** With its interval, if it has one, even where that includes "no difference". */
    static String inFull(Ratio ratio) {
        if (ratio.low() == ratio.high()) {
            return factor(ratio.ratio());
        }
        if (ratio.differs()) {
            return withInterval(ratio);
        }
        return inWords(ratio)
                + (ratio.high() / ratio.low() > BOUNDLESS
                        ? " (too few runs to tell)"
                        : " (" + factor(ratio.low()) + " to " + factor(ratio.high()) + ")");
    }

    /** One time over another, as "N× faster" or "N× slower". */
    static String factor(double ratio) {
        String times = Units.number(Math.max(ratio, 1 / ratio));
        return times.equals(Units.number(1)) ? "as fast" : times + (ratio < 1 ? "× faster" : "× slower");
    }
}
