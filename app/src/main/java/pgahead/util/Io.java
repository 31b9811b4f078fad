package pgahead.util;

import java.io.IOException;

/** The shapes of {@code java.util.function}, for lambdas that read or write. */
public interface Io {
    interface Action {
        void run() throws IOException;
    }

    interface Supplier<T> {
        T get() throws IOException;
    }

    interface Consumer<T> {
        void accept(T value) throws IOException;
    }

    interface Function<T, R> {
        R apply(T value) throws IOException;
    }
}
