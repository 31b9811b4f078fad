package pgahead.postgres.live;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import pgahead.host.SystemFiles;
import pgahead.linux.Linux;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.PostmasterPid;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Versions;
import pgahead.stream.engine.Clock;
import pgahead.util.BadInputException;
import pgahead.util.Units;

/** What a running server says of itself. */
public final class LiveServer {
    /** The location is empty for one inside the data directory. The options are by name. */
    public record Tablespace(String name, String location, Map<String, String> options, boolean owned) {}

    private static final Duration STATEMENT_TIME = Duration.ofMinutes(1);

    private final Session session;
    private final Refusals refusals;
    private final int version;
    private Map<String, ServerSetting> settings;

    public LiveServer(Session session) throws IOException {
        this.session = session;
        refusals = new Refusals(session);
        // Nothing is set for the session, which behind a pooler would pass to other clients.
        session.awaitAnswersFor(STATEMENT_TIME);
        version = session.majorVersion();
        if (version < Versions.OLDEST) {
            Versions.requireKnown(version, session.address());
        }
        settings = ServerSetting.readAll(session);
        if (!raw("block_size").equals(String.valueOf(Units.BLOCK_BYTES))) {
            throw new BadInputException(session.address() + " has pages of " + raw("block_size")
                    + " bytes, and pgahead knows only " + Units.BLOCK_BYTES);
        }
    }

    /** Refuses any server but that directory's. */
    public static Session connectTo(DataDirectory data, Connector connector) throws IOException {
        Session session = connector.open();
        try {
            new LiveServer(session).requireServerOf(data);
            return session;
        } catch (IOException | RuntimeException failure) {
            session.close();
            throw failure;
        }
    }

    public Session session() {
        return session;
    }

    /** For figures that the caller can do without. */
    public Refusals refusals() {
        return refusals;
    }

    public int version() {
        return version;
    }

    public void refresh() throws IOException {
        settings = ServerSetting.readAll(session);
    }

    public Optional<ServerSetting> setting(String name) {
        return Optional.ofNullable(settings.get(name));
    }

    public List<ServerSetting> allSettings() {
        return settings.values().stream()
                .sorted(Comparator.comparing(ServerSetting::name))
                .toList();
    }

    /** Those that pgahead advises on and this server has. */
    public List<ServerSetting> advisedSettings() {
        return Stream.of(Setting.values())
                .flatMap(setting -> setting(setting.settingName()).stream())
                .toList();
    }

    /** Empty if the server has no such setting, or hides it from this role. */
    public String raw(String name) {
        return setting(name).map(ServerSetting::raw).orElse("");
    }

    public String role() throws IOException {
        return session.value("SELECT pg_catalog.quote_ident(current_user)");
    }

    public void requireMonitoring() throws IOException {
        if (setting("data_directory").isEmpty() || !is("pg_catalog.pg_has_role('pg_read_all_stats', 'USAGE')")) {
            throw new BadInputException(
                    "this role may not see the server's settings and statistics; as an administrator: GRANT pg_monitor TO "
                            + role());
        }
    }

    /** Of a setting that is otherwise for superusers. The name is a constant. */
    public boolean maySet(String name) throws IOException {
        return is(
                Feature.PARAMETER_GRANTS.isIn(version)
                        ? "pg_catalog.has_parameter_privilege('" + name + "', 'SET')"
                        : "pg_catalog.current_setting('is_superuser')::bool");
    }

    public boolean isStandby() throws IOException {
        return is("pg_catalog.pg_is_in_recovery()");
    }

    public boolean is(String condition) throws IOException {
        return session.value("SELECT " + condition).equals("t");
    }

    public ServerIdentity identity() throws IOException {
        String host = session.address().replaceFirst(":\\d+$", "");
        boolean local = host.startsWith("/") || host.matches("localhost|127\\.[\\d.]+|\\[::1]");
        String identifier = is("pg_catalog.has_function_privilege('pg_catalog.pg_control_system()', 'EXECUTE')")
                ? refusals.rows("pg_control_system", "SELECT system_identifier FROM pg_catalog.pg_control_system()")
                        .map(rows -> rows.getFirst().text("system_identifier"))
                        .orElse("")
                : "";
        return new ServerIdentity(
                local ? ServerIdentity.LOCAL : host, Integer.parseInt(raw("port")), identifier, raw("data_directory"));
    }

    /** A primary and its standbys share their system identifier, so the start and the port must tell them apart. */
    public void requireServerOf(DataDirectory data) throws IOException {
        long started = startEpochSeconds();
        boolean same = PostmasterPid.in(data.path())
                .filter(lock -> lock.startedAt(started) && raw("port").equals(String.valueOf(lock.port())))
                .isPresent();
        if (!same || isElsewhereThan(data)) {
            throw new BadInputException("the server at " + session.address() + " is not the one that runs in "
                    + data.path() + "; make -d and -D name the same one");
        }
    }

    /** Known only where both the backend and the directory's own server are in sight. */
    private boolean isElsewhereThan(DataDirectory data) throws IOException {
        ServerProcess backend = new ServerProcess(session.backendPid(), SystemFiles.REAL);
        return data.isRunning()
                && Files.exists(backend.workingDirectory().resolve("PG_VERSION"))
                && !backend.worksIn(data.path()).orElse(false);
    }

    private long startEpochSeconds() throws IOException {
        return Long.parseLong(
                session.value("SELECT extract(epoch FROM pg_catalog.pg_postmaster_start_time())::bigint"));
    }

    /** By a few looks in a moment. A role outside {@code pg_monitor} sees only its own sessions' waits. */
    public static boolean othersWaitForReads(Session session) throws IOException {
        for (int look = 0; look < 4; look++) {
            if (session
                    .rows(
                            "SELECT wait_event_type, wait_event FROM pg_catalog.pg_stat_activity WHERE wait_event IS NOT NULL AND state = 'active'")
                    .stream()
                    .anyMatch(row -> Wait.of(row.text("wait_event_type"), row.text("wait_event"))
                            .isRead())) {
                return true;
            }
            Clock.SYSTEM.sleepUntil(System.nanoTime() + 5_000_000);
        }
        return false;
    }

    /** This session's backend, if it is on this host and this user may look into it. */
    public Optional<ServerProcess> process() throws IOException {

        return !Linux.isSupported() || raw("data_directory").isEmpty()
                ? Optional.empty()
                : ServerProcesses.backend(
                        session.backendPid(), Path.of(raw("data_directory")), startEpochSeconds(), SystemFiles.REAL);
    }

    public List<Tablespace> tablespaces() throws IOException {
        return session.rows("""
                SELECT spcname, pg_catalog.pg_tablespace_location(oid) AS location,
                    pg_catalog.array_to_string(spcoptions, ',') AS options, pg_catalog.pg_has_role(spcowner, 'USAGE') AS owned
                FROM pg_catalog.pg_tablespace ORDER BY spcname""").stream()
                .map(row -> {
                    Map<String, String> options = new TreeMap<>();
                    Stream.of(row.optional("options").orElse("").split(",", -1))
                            .map(option -> option.split("=", 2))
                            .filter(sides -> sides.length == 2)
                            .forEach(sides -> options.put(sides[0], sides[1]));
                    return new Tablespace(
                            row.text("spcname"),
                            row.optional("location")
                                    .filter(path -> path.startsWith("/"))
                                    .orElse(""),
                            options,
                            row.is("owned"));
                })
                .toList();
    }

    /** What the configuration files give, or else the default; empty if this role may not read them. */
    public Optional<InForce> valueInFiles(ServerSetting setting) throws IOException {
        if (!is("pg_catalog.has_function_privilege('pg_catalog.pg_show_all_file_settings()', 'EXECUTE')")) {
            return Optional.empty();
        }
        return Optional.of(session
                .rows(
                        "SELECT setting, sourcefile || ':' || sourceline AS place FROM pg_catalog.pg_show_all_file_settings()"
                                + " WHERE pg_catalog.lower(name) = ? AND error IS NULL ORDER BY seqno DESC LIMIT 1",
                        List.of(setting.name()))
                .stream()
                .map(row -> new InForce(row.text("setting"), row.text("place")))
                .findFirst()
                .orElse(new InForce(setting.builtIn(), InForce.DEFAULT)));
    }
}
