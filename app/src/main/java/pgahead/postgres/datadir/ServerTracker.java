package pgahead.postgres.datadir;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import pgahead.host.SystemFiles;
import pgahead.stream.engine.Clock;
import pgahead.util.BadInputException;

/** Follows a data directory's server through starts, crashes and promotion, by its files and its processes. For one thread. */
public final class ServerTracker {
    /** What the server is doing. */
    public enum Phase {
        /** Stopped, or seen to die. */
        DOWN,
        /** It has left a lock file, and no sign of life has been seen since: it has crashed, or runs in another container. */
        OUT_OF_SIGHT,
        /** It has yet to replay its WAL, or is a standby. */
        RECOVERING,
        PRIMARY
    }

    private static final long FILES_INTERVAL_NANOS = Duration.ofMillis(100).toNanos();

    /** Going through /proc is dear on a busy host, so it is done often only just after something has changed. */
    private static final long FIRST_SEARCH_NANOS = Duration.ofMillis(10).toNanos();

    private static final long LAST_SEARCH_NANOS = Duration.ofSeconds(10).toNanos();
    private static final long PATIENCE_NANOS = Duration.ofSeconds(2).toNanos();

    private final DataDirectory data;
    private final SystemFiles system;
    private final Clock clock;
    private final Consumer<String> notes;
    private ControlFile control;
    private Optional<PostmasterPid> lock;
    private Optional<ServerProcess> postmaster = Optional.empty();
    private Optional<ServerProcess> startup = Optional.empty();
    private boolean directIo;
    private long filesReadNanos;
    private long changedNanos;
    private long nextSearchNanos;

    /** A server out of sight still shows that it runs, by changing its files. */
    private boolean filesHaveChanged;

    /** Its backends may outlive it for a while, and its lock file until the next start. */
    private boolean hasDied;

    public ServerTracker(DataDirectory data, SystemFiles system, Clock clock, Consumer<String> notes)
            throws IOException {
        this.data = data;
        this.system = system;
        this.clock = clock;
        this.notes = notes;
        control = data.control();
        lock = PostmasterPid.in(data.path());
        directIo = findDirectIo();
        filesReadNanos = changedNanos = nextSearchNanos = clock.nanos();
    }

    /** Brings all else up to date. Returns whether it has read the files, which it does only so often. */
    public boolean look() throws IOException {
        long now = clock.nanos();
        boolean due = now - filesReadNanos >= FILES_INTERVAL_NANOS;
        if (due) {
            readFiles(now);
        }
        if (now - nextSearchNanos >= 0) {
            search(now);
        }
        return due;
    }

    /** While a crashed server syncs its directory, the control file still says that it is in production. */
    public Phase phase() {
        if (lock.isEmpty() || hasDied) {
            return Phase.DOWN;
        }
        if (postmaster.isEmpty() && !filesHaveChanged) {
            return Phase.OUT_OF_SIGHT;
        }
        return !control.state().isRecovery() && hasStatus("ready", "stopping") ? Phase.PRIMARY : Phase.RECOVERING;
    }

    /** By its lock file, so also if it is out of sight. */
    public boolean takesQueries() {
        return !hasDied && lock.filter(PostmasterPid::takesQueries).isPresent();
    }

    /** Changes when the server starts, and its settings may have. 0 without a lock file. */
    public long start() {
        return lock.map(held -> 31 * held.startEpochSeconds() + held.pid()).orElse(0L);
    }

    /** Whether something has just happened, and more is about to. */
    public boolean expectsChange() {
        return clock.nanos() - changedNanos < PATIENCE_NANOS;
    }

    /** Then it bypasses the page cache, until its next start at least. */
    public boolean usesDirectIo() {
        return directIo;
    }

    public ControlFile control() {
        return control;
    }

    public Optional<ServerProcess> postmaster() {
        return postmaster;
    }

    public Optional<ServerProcess> startup() {
        return startup;
    }

    private boolean hasStatus(String... any) {
        return lock.filter(held -> List.of(any).contains(held.status())).isPresent();
    }

    private void readFiles(long now) throws IOException {
        filesReadNanos = now;
        ControlFile controlNow = data.control();
        Optional<PostmasterPid> lockNow = PostmasterPid.in(data.path());
        boolean died = postmaster.filter(process -> !process.isAlive()).isPresent();
        boolean ended = died || startup.filter(process -> !process.isAlive()).isPresent();
        if (ended || controlNow.state() != control.state() || !lockNow.equals(lock)) {
            changedNanos = now;
            nextSearchNanos = now;
        }
        filesHaveChanged = !ended && (filesHaveChanged || !controlNow.equals(control) || !lockNow.equals(lock));
        postmaster = postmaster.filter(_ -> !died);
        startup = startup.filter(_ -> !ended);
        long startBefore = start();
        control = controlNow;
        lock = lockNow;
        hasDied = start() == startBefore && (hasDied || died);
        directIo = start() == startBefore ? directIo : findDirectIo();
    }

    private void search(long now) {
        nextSearchNanos = now + Math.clamp((now - changedNanos) / 2, FIRST_SEARCH_NANOS, LAST_SEARCH_NANOS);
        if (phase() != Phase.DOWN && postmaster.isEmpty()) {
            postmaster = ServerProcesses.postmaster(data.path(), system);
        }
        if (phase() == Phase.RECOVERING && postmaster.isPresent() && startup.isEmpty()) {
            startup = ServerProcesses.startup(data.path(), lock.orElseThrow().pid(), system);
        }
    }

    private boolean findDirectIo() {
        try {
            return data.usesDirectIo();
        } catch (BadInputException unreadable) {
            notes.accept("assuming default settings, since " + unreadable.getMessage());
            return false;
        }
    }
}
