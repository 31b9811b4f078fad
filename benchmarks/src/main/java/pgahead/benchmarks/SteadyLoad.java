package pgahead.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.ScratchCluster;

/** Clients that run queries without a pause, until it is closed. */
final class SteadyLoad implements AutoCloseable {
    private final LongAdder runs = new LongAdder();
    private final List<FutureTask<Void>> clients = new ArrayList<>();
    private volatile boolean closed;

    SteadyLoad(ScratchCluster cluster, int count, String settings, Function<SplittableRandom, String> query) {
        for (int client = 0; client < count; client++) {
            SplittableRandom random = new SplittableRandom(client);
            clients.add(new FutureTask<>(() -> {
                try (Session session = cluster.connect()) {
                    session.execute(settings);
                    while (!closed) {
                        session.execute(query.apply(random));
                        runs.increment();
                    }
                }
                return null;
            }));
            Thread.ofPlatform().start(clients.getLast());
        }
    }

    long runs() {
        return runs.sum();
    }

    @Override
    public void close() {
        closed = true;
        try {
            for (FutureTask<Void> client : clients) {
                client.get();
            }
        } catch (InterruptedException | ExecutionException failure) {
            throw new IllegalStateException("a client failed", failure);
        }
    }
}
