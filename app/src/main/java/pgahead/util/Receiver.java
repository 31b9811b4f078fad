package pgahead.util;

import java.io.IOException;

/** Takes a job's result while signals are still held off, and before any failure that cut the job short is thrown. */
@FunctionalInterface
public interface Receiver<T> {
    void receive(T result) throws IOException;
}
