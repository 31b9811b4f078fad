package pgahead.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Processes that spin until this is closed, as other work on a host would. */
final class BusyCores implements AutoCloseable {
    private final List<Process> spinners = new ArrayList<>();

    BusyCores(int count) throws IOException {
        while (spinners.size() < count) {
            // It ends by itself if this program is killed.
            spinners.add(new ProcessBuilder("sh", "-c", "while kill -0 $PPID; do :; done").start());
        }
    }

    @Override
    public void close() {
        spinners.forEach(Process::destroyForcibly);
    }
}
