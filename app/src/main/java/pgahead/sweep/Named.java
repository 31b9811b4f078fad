package pgahead.sweep;

import java.util.Locale;

/** The spelling of enum constants on the command line and in results. */
final class Named {
    private Named() {}

    static String withHyphens(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
