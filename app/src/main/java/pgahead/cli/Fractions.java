package pgahead.cli;

import java.math.BigDecimal;
import java.util.List;
import pgahead.util.BadInputException;

/** Reads {@code --fraction}: 0.05, 5%, or a list such as 1,5,25, in which a number past 1 makes them all percentages. */
final class Fractions {
    private Fractions() {}

    static List<Double> parse(List<String> texts) {
        List<String> stripped = texts.stream().map(String::strip).toList();
        boolean allPercent = stripped.stream()
                .anyMatch(text -> !text.endsWith("%") && number(text).compareTo(BigDecimal.ONE) > 0);
        return stripped.stream()
                .map(text -> {
                    double share = number(text)
                            .movePointLeft(allPercent || text.endsWith("%") ? 2 : 0)
                            .doubleValue();
                    if (share <= 0 || share > 1) {
                        throw notAFraction(text);
                    }
                    return share;
                })
                .distinct()
                .toList();
    }

    private static BigDecimal number(String text) {
        if (!text.matches(Values.SHARE)) {
            throw notAFraction(text);
        }
        return new BigDecimal(text.replace("%", ""));
    }

    private static BadInputException notAFraction(String text) {
        return new BadInputException(
                "--fraction '" + text + "' is not a share above 0 and up to 100%, such as 0.05 or 5%");
    }
}
