package pgahead.postgres.scratch;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.Target;
import pgahead.util.BadInputException;

/**
 * A throwaway PostgreSQL cluster, reachable only through a private socket. It is stopped and removed on closing or on
 * any catchable exit, and after {@code kill -9} by the next cluster made in the same place.
 */
public final class ScratchCluster implements AutoCloseable {
    public static final String USER = "pgahead";

    private static final String DATA = "data";
    private static final Duration COMMAND_TIME = Duration.ofMinutes(5);
    private static final Duration START_TIME = Duration.ofMinutes(2);

    private final Installation installation;
    private final ServerAccount account;
    private final ScratchDirectory home;
    /** Apart from the data, since a socket's path may have only about 100 bytes. */
    private final ScratchDirectory socketHome;

    private final Thread exitHook = new Thread(this::closeAtExit, "pgahead-scratch-cleanup");
    private @Nullable Process server;
    private boolean behindClosedDirectory;
    private boolean closed;

    private ScratchCluster(
            Installation installation, ServerAccount account, ScratchDirectory home, ScratchDirectory socketHome) {
        this.account = account;
        this.installation = installation;
        this.home = home;
        this.socketHome = socketHome;
    }

    /** Makes a stopped cluster in a new directory under {@code parent}. */
    public static ScratchCluster create(Installation installation, Path parent) throws IOException {
        return create(installation, parent, ServerAccount.NOBODY, List.of());
    }

    public static ScratchCluster create(
            Installation installation, Path parent, ServerAccount account, List<String> initdbOptions)
            throws IOException {
        if (!account.mayEnter(installation.bin())) {
            throw new BadInputException("PostgreSQL refuses to run as root, and an unprivileged user may not enter "
                    + installation.bin() + "; install it where all may read it, or run this as an ordinary user");
        }
        ScratchDirectory home = ScratchDirectory.create(parent, ScratchCluster::stopOrphan);
        ScratchCluster cluster;
        try {
            cluster = new ScratchCluster(
                    installation, account, home, ScratchDirectory.create(Path.of("/tmp"), ScratchCluster::stopOrphan));
        } catch (IOException failure) {
            home.close();
            throw failure;
        }
        try {
            cluster.initialise(initdbOptions);
            return cluster;
        } catch (IOException | RuntimeException failure) {
            cluster.close();
            throw failure;
        }
    }

    public Path dataDirectory() {
        return home.path().resolve(DATA);
    }

    public Path socketDirectory() {
        return socketHome.path().resolve("socket");
    }

    /** Starts the server, or restarts it, with these lines of configuration, in place of those of any earlier start. */
    public void start(String configuration) throws IOException {
        start(configuration, List.of());
    }

    /** Starts the server through a wrapping command, such as one that sets limits or traces it. */
    public synchronized void start(String configuration, List<String> wrapper) throws IOException {
        launch(configuration, wrapper);
        awaitReady(START_TIME);
    }

    /** As {@link #start}, without waiting for recovery. */
    public synchronized void launch(String configuration, List<String> wrapper) throws IOException {
        if (closed) {
            throw new InterruptedIOException("the scratch cluster has been removed");
        }
        stop();

        Path settings = home.path().resolve("settings.conf");
        Files.writeString(settings, configuration);
        account.giveTo(settings);
        List<String> command = new ArrayList<>(wrapper);
        command.addAll(List.of(installation.program("postgres").toString(), "-D", dataArgument()));
        // On the command line, where no configuration can open the server to others.
        command.addAll(
                List.of("-c", "listen_addresses=", "-k", socketDirectory().toString()));
        server = asServer(command)
                .redirectErrorStream(true)
                .redirectOutput(logFile().toFile())
                .start();
    }

    public synchronized void awaitReady(Duration patience) throws IOException {
        if (!Postmaster.awaitReady(dataDirectory(), _ -> true, Objects.requireNonNull(server)::isAlive, patience)) {
            kill();
            throw Postmaster.notStarted(installation, log());
        }
    }

    /** Of the latest start. */
    public String log() throws IOException {
        return Files.readString(logFile(), StandardCharsets.ISO_8859_1);
    }

    /** For other programs, and for a standby's {@code primary_conninfo}. */
    public String connectionString() {
        return "host=" + socketDirectory() + " user=" + USER + " dbname=postgres";
    }

    /** Replaces the stopped cluster with a copy of another's data directory. */
    public void copyFrom(Path otherData) throws IOException {
        Programs.run(new ProcessBuilder("rm", "-rf", "--", dataDirectory().toString()), COMMAND_TIME);
        Programs.run(
                new ProcessBuilder(
                        "cp", "-a", "--", otherData.toString(), dataDirectory().toString()),
                COMMAND_TIME);
    }

    /** Shuts down cleanly, so that the next start needs no recovery. */
    public synchronized void stop() {
        if (server != null) {
            Postmaster.shutDown(dataDirectory());
            // Only a server that would not stop is still there to be killed.
            Postmaster.quit(dataDirectory());
            server.onExit().join();
            server = null;
        }
    }

    /** A superuser's session. */
    public Session connect() throws IOException {
        return new Connector(Target.privateSocket(socketDirectory(), USER, "postgres"), Connector.PasswordPrompt.NONE)
                .open();
    }

    public int majorVersion() {
        return installation.majorVersion();
    }

    @Override
    public synchronized void close() throws IOException {
        if (closed) {
            return;
        }
        closed = true;
        try (home;
                socketHome) {
            kill();
        }
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException exiting) {
            // This is that hook, or it will find nothing left to do.
        }
    }

    private synchronized void initialise(List<String> options) throws IOException {
        Runtime.getRuntime().addShutdownHook(exitHook);
        home.createPrivate(DATA, account);
        socketHome.createPrivate("socket", account);
        behindClosedDirectory = !account.mayEnter(home.path());
        List<String> arguments = new ArrayList<>(List.of(
                "--pgdata",
                dataArgument(),
                "--username",
                USER,
                "--auth=trust",
                "--no-sync",
                "--locale=C",
                "-E",
                "UTF8"));
        arguments.addAll(options);
        run("initdb", arguments);
        Files.writeString(
                dataDirectory().resolve("postgresql.conf"),
                "\ninclude '../settings.conf'\n",
                StandardOpenOption.APPEND);
    }

    /** Runs one of the installation's programs as the server's user, and returns what it printed. */
    public String run(String program, List<String> arguments) throws IOException {
        List<String> command =
                new ArrayList<>(List.of(installation.program(program).toString()));
        command.addAll(arguments);
        return Programs.run(asServer(command), COMMAND_TIME);
    }

    private ProcessBuilder asServer(List<String> command) {
        return behindClosedDirectory
                ? account.commandWithDoorTo(home.path(), command)
                : account.command(command, home.path());
    }

    private String dataArgument() {
        return behindClosedDirectory ? ServerAccount.OPEN_DOOR + "/" + DATA : DATA;
    }

    private Path logFile() {
        return home.path().resolve("server.log");
    }

    /** Ends the server without a checkpoint, so that the next start must recover. */
    public synchronized void kill() {
        Postmaster.quit(dataDirectory());
        if (server != null) {
            server.destroyForcibly().onExit().join();
            server = null;
        }
    }

    private static void stopOrphan(Path orphan) {
        Postmaster.quit(orphan.resolve(DATA));
    }

    private void closeAtExit() {
        try {
            close();
        } catch (IOException failure) {
            System.err.println("pgahead: could not remove " + home.path() + ": " + failure.getMessage());
        }
    }
}
