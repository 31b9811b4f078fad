package pgahead.tune.advice;

import pgahead.util.Units;

/** Phrases that the reasons share. */
final class Wording {
    private static final double LEAST_DIFFERENCE = 1.05;

    private Wording() {}

    static boolean isSame(double ratio) {
        return Math.max(ratio, 1 / ratio) < LEAST_DIFFERENCE;
    }

    /** Such as "4.1× faster", to follow "is". */
    static String speedup(double ratio) {
        if (isSame(ratio)) {
            return "about as fast";
        }
        return ratio > 1 ? Units.times(ratio) + " faster" : Units.times(1 / ratio) + " slower";
    }

    /** For a risk, where a gain would only confuse. */
    static String loss(double ratio) {
        return ratio * LEAST_DIFFERENCE > 1 ? "no slower" : speedup(ratio);
    }

    /** To two digits, since a model supports no more. */
    static String duration(double us) {
        double seconds = us / 1e6;
        if (seconds < 0.095) {
            return Units.format("%.0f ms", Math.max(1, us / 1e3));
        }
        return Units.format(seconds < 9.95 ? "%.1f s" : "%.0f s", seconds);
    }

    /** To one digit, such as "30,000". */
    static String roughly(double count) {
        double unit = Math.pow(10, Math.floor(Math.log10(count)));
        return Units.format("%,.0f", Math.round(count / unit) * unit);
    }

    static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
