package pgahead.agent;

import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import pgahead.experiment.sweep.Run;
import pgahead.host.MemoryRoom;
import pgahead.host.SystemFiles;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.PostmasterPid;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.prefetch.budget.Budgets;
import pgahead.util.BadInputException;
import pgahead.util.Io;
import pgahead.util.Progress;
import pgahead.util.Units;
import pgahead.warm.Loading;
import pgahead.warm.Saving;
import pgahead.warm.Warm;

/** The kernel's cache of a data directory. It needs no connection, and uses one only to learn what is in shared buffers. */
final class PageCacheOfHost implements Cache {
    /** Going through /proc is dear, and in vain where the server is in another container. */
    private static final int SEARCHES_PER_RUN = 4;

    private final DataDirectory data;
    private final Io.Supplier<Session> connect;
    private final Budgets budgets;
    private long startEpochSeconds;
    private long pid;
    private Instant began = Instant.EPOCH;
    private Optional<ServerProcess> checkpointer = Optional.empty();
    private int searchesLeft;

    PageCacheOfHost(DataDirectory data, Io.Supplier<Session> connect, Budgets budgets) {
        this.data = data;
        this.connect = connect;
        this.budgets = budgets;
    }

    @Override
    public Optional<Run> run() {
        PostmasterPid lock = PostmasterPid.in(data.path())
                .filter(held -> held.startEpochSeconds() > 0 && !held.status().equals("stopping"))
                .orElse(null);
        if (lock == null) {
            return Optional.empty();
        }
        if (lock.pid() != pid || lock.startEpochSeconds() != startEpochSeconds) {
            pid = lock.pid();
            startEpochSeconds = lock.startEpochSeconds();
            // Two starts may fall in one second, and the first is taken to be as late in it as can be.
            begin(began.equals(Instant.EPOCH) ? Instant.ofEpochSecond(startEpochSeconds + 1) : Instant.now());
        } else if (checkpointer.filter(process -> !process.isAlive()).isPresent()) {
            if (checkpointerNow().isEmpty()) {
                return Optional.empty();
            }
            begin(Instant.now());
        }
        if (checkpointer.isEmpty() && lock.takesQueries() && searchesLeft > 0) {
            searchesLeft--;
            checkpointer = checkpointerNow();
        }
        return Optional.of(new Run(began, lock.takesQueries()));
    }

    @Override
    public Saving.Result save(Saving.ToFile file) throws IOException {
        requirePageCache();
        Warm warm = new Warm(data, connect);
        try {
            connect.get().close();
        } catch (IOException | BadInputException unreachable) {
            return warm.save(file, false);
        }
        return warm.save(file, true);
    }

    @Override
    public Loading.Result load(Loading.Request request, Progress progress, BooleanSupplier stopped) throws IOException {
        requirePageCache();
        return new Warm(data, connect).load(request, budgets, progress, stopped);
    }

    @Override
    public boolean couldHold(long wantedBlocks, long blocks) {
        return MemoryRoom.find(MemoryRoom.Kind.FREE, SystemFiles.REAL, checkpointer.map(ServerProcess::pid))
                        .bytes()
                >= (wantedBlocks - blocks) * Units.BLOCK_BYTES;
    }

    private void begin(Instant when) {
        began = when;
        checkpointer = Optional.empty();
        searchesLeft = SEARCHES_PER_RUN;
    }

    private Optional<ServerProcess> checkpointerNow() {
        return ServerProcesses.checkpointer(data.path(), SystemFiles.REAL);
    }

    private void requirePageCache() {
        if (data.configFile().isPresent() && data.usesDirectIo()) {
            throw new BadInputException(
                    "the server uses direct I/O (debug_io_direct), so it has no page cache to keep");
        }
    }
}
