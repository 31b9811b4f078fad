package pgahead.postgres.settings;

/**
 * A setting's value, as SHOW gives it.
 *
 * @param source {@code default}, {@code file:line}, or the server's own word for where the value comes from
 */
public record InForce(String value, String source) {
    public static final String DEFAULT = "default";
}
