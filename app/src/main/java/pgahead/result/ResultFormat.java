package pgahead.result;

/** The version of the JSON that commands print and save. */
public final class ResultFormat {
    /** Adding a field keeps the format. {@link Migrations} gives it to the results that were saved without it. */
    public static final int CURRENT = 1;

    private ResultFormat() {}
}
