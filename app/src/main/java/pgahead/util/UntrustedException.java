package pgahead.util;

/** What would be measured cannot be trusted, so there is no result. The message names the cause and the remedy. */
public final class UntrustedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public UntrustedException(String message) {
        super(message);
    }
}
