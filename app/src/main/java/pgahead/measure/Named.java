package pgahead.measure;

import java.util.Locale;

/** The spelling of enum constants on the command line and in results. */
public final class Named {
    private Named() {}

    public static String withHyphens(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
