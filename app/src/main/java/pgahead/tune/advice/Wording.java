package pgahead.tune.advice;

import java.util.ArrayList;
import java.util.List;
import pgahead.common.Units;
import pgahead.tune.profile.Scan;

/** Phrases that the reasons share. */
final class Wording {
    private Wording() {}

    /** Such as "sparse 4.1x faster, dense the same". */
    static String compare(ScanTable advised, ScanTable other, Scan.Pattern... patterns) {
        List<String> parts = new ArrayList<>();
        for (Scan.Pattern pattern : patterns) {
            advised.speedupOver(other, pattern).ifPresent(speedup -> parts.add(pattern + " " + speedup(speedup)));
        }
        return parts.isEmpty() ? "not measured" : String.join(", ", parts);
    }

    static String speedup(double ratio) {
        if (Math.max(ratio, 1 / ratio) < 1.05) {
            return "the same";
        }
        return ratio > 1 ? Units.times(ratio) + " faster" : Units.times(1 / ratio) + " slower";
    }
}
