package pgahead.postgres.scratch;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgahead.linux.ConfinedProcess;
import pgahead.linux.Confinement;
import pgahead.linux.Linux;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.Target;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.settings.Feature;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;

/**
 * A stopped copy of a server that the user has handed over. Three guards keep it from reaching anything else: {@link CopyCheck}
 * refuses one that shares files, {@link CopySettings} switches off what reaches out, and the kernel confines its server, for the
 * routes that those two miss.
 */
public final class CopiedCluster implements AutoCloseable {
    /** A setting of the copy's server: the libraries that its configuration would have preloaded, with commas between. */
    public static final String UNLOADED_LIBRARIES = "pgahead.unloaded_libraries";

    /** A copy of a running server has first to recover. */
    private static final Duration START_TIME = Duration.ofMinutes(30);

    private final DataDirectory data;
    private final Installation installation;
    private final ServerAccount account;
    private final ScratchDirectory home;
    private final Path socketDirectory;
    private final List<String> cutOff;
    private final Optional<byte[]> startOptions;
    private final Thread exitHook = new Thread(this::stop, "pgahead-copy-stop");
    private volatile @Nullable ConfinedProcess server;
    private volatile Set<Confinement.Gap> gaps = Set.of();
    private volatile boolean closed;
    private boolean hasRun;

    /** Nothing is started yet. */
    public CopiedCluster(DataDirectory data, Installation installation) throws IOException {
        this.data = data;
        this.installation = installation;
        int owner = (int) Files.getAttribute(data.path(), "unix:uid");
        account = new ServerAccount(owner, (int) Files.getAttribute(data.path(), "unix:gid"), List.of());
        if (owner == 0 || (Linux.userId() != 0 && Linux.userId() != owner)) {
            throw new BadInputException(data.path()
                    + (owner == 0
                            ? " belongs to root, as whom PostgreSQL does not run; give it to another user with chown -R"
                            : " belongs to another user; run this as that user"));
        }
        startOptions = Files.exists(optionsFile()) ? Optional.of(Files.readAllBytes(optionsFile())) : Optional.empty();
        List<String> unloaded = CopySettings.preloadedLibraries(data);
        home = ScratchDirectory.create(Path.of("/tmp"), _ -> {});
        socketDirectory = home.createPrivate("socket", account);
        account.giveTo(Files.writeString(socketDirectory.resolve("hba.conf"), "local all all trust\n"));
        account.giveTo(Files.writeString(socketDirectory.resolve("ident.conf"), ""));
        cutOff = CopySettings.of(data, socketDirectory, unloaded);
        Runtime.getRuntime().addShutdownHook(exitHook);
    }

    /** Refuses whatever could be, or could lead into, a server that is in use. */
    public static DataDirectory check(Path given) throws IOException {
        return CopyCheck.require(given);
    }

    /** What the kernel could not forbid its server, once that has been started. */
    public List<String> warnings() {
        return gaps.isEmpty() ? List.of() : List.of(warningOf(gaps));
    }

    static String warningOf(Set<Confinement.Gap> gaps) {
        return gaps.stream()
                .sorted()
                .map(gap -> switch (gap) {
                    case WRITES -> "writing outside the copy (that takes Landlock, from Linux 5.13)";
                    case TRUNCATION -> "truncating files outside the copy (that takes Linux 6.2)";
                    case CONNECTIONS -> "opening connections (that takes seccomp)";
                    case SIGNALS -> "signalling other processes (that takes Landlock, from Linux 6.12)";
                })
                .collect(Collectors.joining(
                        ", or from ",
                        "This kernel could not keep the copy's server from ",
                        ". There, only pgahead's checks of the copy and of the queries stood guard."));
    }

    public DataDirectory data() {
        return data;
    }

    /** Starts it, or restarts it, with these settings in place of those of any earlier start. */
    public synchronized void start(Map<String, String> settings) throws IOException {
        if (closed) {
            throw new InterruptedIOException("the copy has been stopped");
        }
        shutDown();
        List<String> options = new ArrayList<>(cutOff);
        settings.forEach((name, value) -> options.add(name + "=" + value));
        // The kernel tells it to shut down if pgahead is killed.
        List<String> command = new ArrayList<>(List.of(
                "setpriv",
                "--pdeathsig",
                "INT",
                "--",
                installation.program("postgres").toString(),
                "-D",
                data.path().toString()));
        options.forEach(option -> command.addAll(List.of("-c", option)));
        Path log = home.path().resolve("server.log");
        ConfinedProcess started = account.startConfined(
                command,
                log,
                new Confinement(
                        List.of(data.path(), socketDirectory, Path.of("/dev/null")),
                        // The statistics collector talks to itself by UDP, and without it a look at its views takes ten
                        // seconds.
                        !Feature.STATISTICS_IN_MEMORY.isIn(data.version()),
                        Confinement.kernelsLandlockAbi()));
        server = started;
        hasRun = true;
        gaps = started.gaps();
        if (!Postmaster.awaitReady(data.path(), pid -> pid == started.processId(), started::isAlive, START_TIME)) {
            shutDown();
            throw Postmaster.notStarted(installation, Files.readString(log, StandardCharsets.ISO_8859_1));
        }
    }

    /** Without a role, the one that initdb is likely to have made; without a database, the largest. It has to be running. */
    public Connector connector(Optional<String> role, Optional<String> database) throws IOException {
        BadInputException refusal = new BadInputException("name one of the copy's roles with -U");
        for (String name : role.map(List::of)
                .orElse(List.of("postgres", Files.getOwner(data.path()).getName()))) {
            try (Session session = connector(name, database.orElse("template1")).open()) {
                return connector(
                        name,
                        database.isPresent()
                                ? database.get()
                                : session.value(
                                        "SELECT datname FROM pg_catalog.pg_database WHERE NOT datistemplate AND pg_catalog.has_database_privilege(oid, 'CONNECT') ORDER BY pg_catalog.pg_database_size(oid) DESC LIMIT 1"));
            } catch (BadInputException refused) {
                refusal = new BadInputException(
                        String.valueOf(refused.getMessage())
                                        .replaceFirst("^cannot connect to \\S+", "cannot connect to the copy:")
                                + "; name a role with -U, and a database with -d",
                        refused);
            }
        }
        throw refusal;
    }

    private Connector connector(String role, String database) {
        return new Connector(Target.privateSocket(socketDirectory, role, database), Connector.PasswordPrompt.NONE);
    }

    @Override
    public void close() {
        stop();
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException exiting) {
            // It will find nothing left to do.
        }
    }

    private void stop() {
        // A start that is still waiting holds the lock, and ends when its server does.
        ConfinedProcess starting = server;
        if (starting != null) {
            starting.end(Postmaster.QUIT_TIME);
        }
        synchronized (this) {
            if (!closed) {
                closed = true;
                shutDown();
                try (home) {
                    if (!hasRun) {
                        return;
                    }
                    // Or pg_ctl restart would take over pgahead's command line.
                    if (startOptions.isPresent()) {
                        Files.write(optionsFile(), startOptions.get());
                    } else {
                        Files.deleteIfExists(optionsFile());
                    }
                } catch (IOException failure) {
                    System.err.println("pgahead: could not tidy up after the copy: " + InputFiles.describe(failure));
                }
            }
        }
    }

    private void shutDown() {
        if (server != null) {
            // By its own id, and not by postmaster.pid, which may be that of a server that somebody has started since
            // the check.
            server.end(Postmaster.QUIT_TIME);
            server = null;
        }
    }

    private Path optionsFile() {
        return data.path().resolve("postmaster.opts");
    }
}
