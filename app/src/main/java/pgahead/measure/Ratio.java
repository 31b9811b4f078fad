package pgahead.measure;

import com.fasterxml.jackson.annotation.JsonProperty;
import pgahead.util.Units;

/** One time over another, with the interval that {@link Difference} gives it. Below 1 is faster. */
public record Ratio(
        @JsonProperty("ratio") double ratio,
        @JsonProperty("low") double low,
        @JsonProperty("high") double high) {
    /** From here on, a slowdown is named even if the noise could explain it. */
    private static final double PERHAPS_SLOWER = 1.5;

    /** An interval whose ends are this far apart shows no difference, and no likeness either. */
    private static final double WIDE = 2;

    /** Whether the interval leaves out "no difference". */
    public boolean differs() {
        return low > 1 || high < 1;
    }

    public boolean faster() {
        return high < 1;
    }

    public boolean slower() {
        return low > 1;
    }

    /** Whether it is slower, or looks much slower within the noise. */
    public boolean mayBeALoss() {
        return slower() || mayBeMuchSlower();
    }

    /** Whether the interval leaves out a gain of this factor. */
    public boolean rulesOutGain(double factor) {
        return low * factor >= 1;
    }

    private boolean mayBeMuchSlower() {
        return ratio > PERHAPS_SLOWER;
    }

    /** The verdict, the reasons and the tables all use these words, so that their figures agree. */
    public String inWords() {
        if (differs()) {
            return factor(ratio);
        }
        return mayBeMuchSlower() ? "perhaps " + factor(ratio) : high / low > WIDE ? "not clearly different" : "no different";
    }

    public String withInterval() {
        return differs()
                ? inWords() + " (" + Units.number(faster() ? 1 / high : low) + " to "
                        + Units.number(faster() ? 1 / low : high) + ")"
                : inWords();
    }

    /** With its interval, if it has one, even where that includes "no difference". */
    public String inFull() {
        return low == high
                ? factor(ratio)
                : differs() ? withInterval() : inWords() + " (" + factor(low) + " to " + factor(high) + ")";
    }

    /** One time over another, as "N× faster" or "N× slower". */
    public static String factor(double ratio) {
        String times = Units.number(Math.max(ratio, 1 / ratio));
        return times.equals(Units.number(1)) ? "as fast" : times + (ratio < 1 ? "× faster" : "× slower");
    }
}
