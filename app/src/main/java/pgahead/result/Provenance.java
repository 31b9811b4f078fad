package pgahead.result;

import java.util.Objects;

/**
 * How a result came to be; its {@code run} field.
 *
 * @param commandLine for a shell, without the options for output, and with placeholders for the connection and for files
 */
public record Provenance(String commandLine, String pgaheadVersion, String date) {
    public static String version() {
        return Objects.requireNonNullElse(Provenance.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }

    /** As one word for a shell. */
    public static String quoted(String word) {
        return word.matches("[\\w%+,./:=@-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
