package pgahead.util;

import java.util.regex.Pattern;

/** Paths and saved files may hold control characters, which must neither steer a terminal nor end a comment. */
public final class Printable {
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");

    private Printable() {}

    public static String of(String text) {
        return CONTROL.matcher(text).replaceAll("?");
    }
}
