package pgahead.util;

/** What would be measured cannot be trusted, so there is no result. The message names the cause and the remedy. */
public final class UntrustedException extends RuntimeException {
    public UntrustedException(String message) {
        super(message);
    }
}
