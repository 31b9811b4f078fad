package pgahead.util;

/** The user gave something that cannot be used. The message names the cause and, where there is one, the remedy. */
public final class BadInputException extends RuntimeException {
    public BadInputException(String message) {
        super(message);
    }

    public BadInputException(String message, Throwable cause) {
        super(message, cause);
    }
}
