package pgahead.util;

/** Paths and saved files may hold control characters, which must neither steer a terminal nor end a comment. */
public final class Printable {
    private Printable() {}

    public static String of(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
    }
}
