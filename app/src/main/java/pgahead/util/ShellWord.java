package pgahead.util;

/** For commands that the user is invited to paste. */
public final class ShellWord {
    private ShellWord() {}

    public static String of(Object text) {
        String word = text.toString();
        return word.matches("[\\w%+,./:=@-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
