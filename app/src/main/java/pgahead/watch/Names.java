package pgahead.watch;

import java.util.Locale;

/** How results and metrics spell the constants of this package's enums. */
final class Names {
    private Names() {}

    static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
