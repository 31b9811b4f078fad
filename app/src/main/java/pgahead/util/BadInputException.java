package pgahead.util;

/** The user gave something that cannot be used. The message names the cause and, where there is one, the remedy. */
public final class BadInputException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public BadInputException(String message) {
        super(message);
    }

    public BadInputException(String message, Throwable cause) {
        super(message, cause);
    }
}
