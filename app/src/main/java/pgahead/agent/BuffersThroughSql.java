package pgahead.agent;

import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import pgahead.experiment.sweep.Run;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.ServerRun;
import pgahead.util.Io;
import pgahead.util.Progress;
import pgahead.warm.Loading;
import pgahead.warm.Saving;
import pgahead.warm.Warm;

/** Shared buffers, where the server's files are out of reach. It stays connected, since that is how a restart shows. */
final class BuffersThroughSql implements Cache {
    private static final Duration PING_PAUSE = Duration.ofSeconds(2);

    private final Io.Supplier<Session> connect;
    private @Nullable Session session;
    private Optional<Run> run = Optional.empty();
    private long pingNanos = System.nanoTime();

    BuffersThroughSql(Io.Supplier<Session> connect) {
        this.connect = connect;
    }

    @Override
    public Optional<Run> run() throws IOException {
        try {
            if (session == null) {
                session = connect.get();
                session.markStatements(Look.OWN_MARK);
                session.awaitAnswersFor(Duration.ofMinutes(1));
                run = Optional.of(new Run(ServerRun.of(session).began(), true));
            } else if (System.nanoTime() - pingNanos >= 0) {
                pingNanos = System.nanoTime() + PING_PAUSE.toNanos();
                session.value("SELECT 1");
            }
            return run;
        } catch (IOException failure) {
            Optional.ofNullable(session).ifPresent(Session::close);
            session = null;
            throw failure;
        }
    }

    @Override
    public Saving.Result save(Saving.ToFile file) throws IOException {
        try (Session saving = connect.get()) {
            return Warm.saveThroughSql(saving, file);
        }
    }

    @Override
    public Loading.Result load(Loading.Request request, Progress progress, BooleanSupplier stopped) throws IOException {
        try (Session loading = connect.get()) {
            return Warm.loadThroughSql(loading, request, progress, stopped);
        }
    }

    @Override
    public boolean couldHold(long wantedBlocks, long blocks) throws IOException {
        return Long.parseLong(Objects.requireNonNull(session)
                        .value("SELECT setting FROM pg_catalog.pg_settings WHERE name = 'shared_buffers'"))
                >= wantedBlocks;
    }
}
