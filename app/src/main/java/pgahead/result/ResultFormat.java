package pgahead.result;

/** The version of the JSON that commands print and save. */
public final class ResultFormat {
    /** Adding a field keeps the format, so a new field of a result that is read back must be an {@code Optional}. */
    public static final int CURRENT = 1;

    private ResultFormat() {}
}
