package pgahead.measure;

import com.fasterxml.jackson.annotation.JsonProperty;

/** One time over another, with the interval that {@link Difference} gives it. Below 1 is faster. */
public record Ratio(
        @JsonProperty("ratio") double ratio,
        @JsonProperty("low") double low,
        @JsonProperty("high") double high) {
    /** From here on, a slowdown is named even if the noise could explain it. */
    private static final double PERHAPS_SLOWER = 1.5;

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
        return slower() || ratio > PERHAPS_SLOWER;
    }

    /** Whether the interval leaves out a gain of this factor. */
    public boolean rulesOutGain(double factor) {
        return low * factor >= 1;
    }
}
