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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgahead.linux.Linux;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.Target;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.Versions;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;

/**
 * A stopped copy of a server that the user has handed over. It is started cut off from everything: it listens only on a private
 * socket, and does not archive, replicate, subscribe or run jobs. All of that is on its command line, so its files stay as they are.
 */
public final class CopiedCluster implements AutoCloseable {
    /** A copy of a running server has first to recover. */
    private static final Duration START_TIME = Duration.ofMinutes(30);

    private static final List<String> CUT_OFF = List.of("""
            listen_addresses= port=5432 unix_socket_group= ssl=off external_pid_file= huge_pages=try
            archive_mode=off archive_cleanup_command= recovery_end_command= restore_command= primary_conninfo= hot_standby=on
            synchronous_standby_names= max_logical_replication_workers=0 autovacuum=off shared_preload_libraries=
            default_transaction_read_only=on logging_collector=off log_destination=stderr
            log_min_duration_statement=-1 log_statement=none log_min_error_statement=panic""".split("\\s", -1));

    private final DataDirectory data;
    private final Installation installation;
    private final ServerAccount account;
    private final ScratchDirectory home;
    private final Path socketDirectory;
    private final Optional<byte[]> startOptions;
    private final Thread exitHook = new Thread(this::stop, "pgahead-copy-stop");
    private volatile @Nullable Process server;
    private volatile boolean closed;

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
        home = ScratchDirectory.create(Path.of("/tmp"), _ -> {});
        socketDirectory = home.createPrivate("socket", account);
        account.giveTo(Files.writeString(socketDirectory.resolve("hba.conf"), "local all all trust\n"));
        account.giveTo(Files.writeString(socketDirectory.resolve("ident.conf"), ""));
        Runtime.getRuntime().addShutdownHook(exitHook);
    }

    /** Refuses whatever could be, or could lead into, a server that is in use. */
    public static DataDirectory check(Path given) throws IOException {
        DataDirectory data = DataDirectory.at(given);
        if (!data.isAt(given)) {
            throw new BadInputException(given + " holds only a configuration, for the server in " + data.path()
                    + "; name the copy's own data directory");
        }
        Versions.requireKnown(data.version(), given.toString());
        // A server in a container or on another host cannot be seen from here, so the file alone decides.
        if (Files.exists(data.path().resolve("postmaster.pid"))) {
            throw new BadInputException(
                    data.isRunning()
                            ? "a server is running in " + given
                                    + ". prove -D restarts what it is given, so give it a stopped copy; for a running server, use -d"
                            : given
                                    + " has a postmaster.pid, so a server may be running there. If it is a copy that was taken from a running server, remove that file from it");
        }
        if (Files.exists(data.path().resolve("recovery.signal"))) {
            throw new BadInputException(given
                    + " has a recovery.signal, and the copy may not read an archive; let it finish its recovery first");
        }
        try (Stream<Path> tree = Files.find(data.path(), 2, (_, attributes) -> attributes.isSymbolicLink())) {
            for (Path link : tree.filter(Files::isDirectory).toList()) {
                if (!link.toRealPath().startsWith(data.path())
                        && !data.path().relativize(link).toString().matches("(pg_)?log")) {
                    throw new BadInputException(link + " leads out of the copy, to " + link.toRealPath()
                            + ", which the original may be using. Copy that into " + given
                            + " too, and point the link there");
                }
            }
        }
        return data;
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
        List<String> options = new ArrayList<>(CUT_OFF);
        options.add("log_line_prefix=[%p] ");
        // The configuration may be the original's, and name its directories.
        options.addAll(List.of(
                "data_directory=" + data.path(),
                "unix_socket_directories=" + socketDirectory,
                "hba_file=" + socketDirectory.resolve("hba.conf"),
                "ident_file=" + socketDirectory.resolve("ident.conf")));
        data.configFile().filter(Files::exists).ifPresent(file -> options.add("config_file=" + file));
        if (!Feature.STATISTICS_IN_MEMORY.isIn(data.version())) {
            options.add("stats_temp_directory=pg_stat_tmp");
        }
        if (Feature.SLOT_SYNCHRONISATION.isIn(data.version())) {
            options.add("sync_replication_slots=off");
        }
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
        Process started = account.command(command, Path.of("/"))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        server = started;
        if (!Postmaster.awaitReady(data.path(), started, START_TIME)) {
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
        if (!closed && server != null) {
            Postmaster.shutDown(data.path());
        }
        synchronized (this) {
            if (!closed) {
                closed = true;
                shutDown();
                try (home) {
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
            Postmaster.shutDown(data.path());
            Postmaster.quit(data.path());
            server.destroy();
            server.onExit().join();
            server = null;
        }
    }

    private Path optionsFile() {
        return data.path().resolve("postmaster.opts");
    }
}
