package pgahead.util;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;

/** Work that several threads do at once. */
public final class Threads {
    private Threads() {}

    /** Waits for all, and returns their results in order or throws the first one's failure. */
    public static <T> List<T> all(ExecutorService threads, List<Callable<T>> tasks) throws IOException {
        List<T> results = new ArrayList<>();
        try {
            for (Future<T> finished : threads.invokeAll(tasks)) {
                results.add(resultOf(finished));
            }
        } catch (InterruptedException interrupted) {
            throw restore();
        }
        return results;
    }

    /** Waits for it, and throws its failure. */
    public static <T> T resultOf(Future<T> task) throws IOException {
        try {
            return task.get();
        } catch (ExecutionException failed) {
            throw failed.getCause() instanceof IOException failure ? failure : new IOException(failed);
        } catch (InterruptedException interrupted) {
            throw restore();
        }
    }

    private static InterruptedIOException restore() {
        Thread.currentThread().interrupt();
        return new InterruptedIOException("interrupted");
    }
}
