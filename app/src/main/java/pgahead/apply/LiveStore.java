package pgahead.apply;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.Manager;
import pgahead.postgres.live.ServerSetting;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.SettingValues;
import pgahead.util.BadInputException;

/** Changes a running server, through ALTER SYSTEM and ALTER TABLESPACE. */
public final class LiveStore implements Store {
    /** A row of {@code pg_file_settings}; the problem is empty if there is none. */
    record FileEntry(String name, String value, String file, String line, String problem) {}

    private static final Duration RELOAD_TIME = Duration.ofSeconds(10);
    private static final Duration POLL_TIME = Duration.ofMillis(50);

    private final LiveServer server;
    private final Session session;

    LiveStore(LiveServer server) {
        this.server = server;
        session = server.session();
    }

    /** Names every grant that is missing for these changes. */
    public void requireGrants(List<Change> changes) throws IOException {
        server.requireMonitoring();
        List<String> missing = new ArrayList<>();
        for (String function : List.of("pg_reload_conf()", "pg_show_all_file_settings()")) {
            if (!server.is("pg_catalog.has_function_privilege('pg_catalog." + function + "', 'EXECUTE')")) {
                missing.add("EXECUTE ON FUNCTION " + function);
            }
        }
        for (Change change : changes) {
            if (change.isServerWide() && !mayAlterSystem(change.name())) {
                missing.add("ALTER SYSTEM ON PARAMETER " + change.name());
            }
        }
        if (!missing.isEmpty()) {
            String role = server.role();
            if (Manager.of(server).filter(Manager.SERVICE::equals).isPresent()) {
                throw new BadInputException(
                        "this role may not use ALTER SYSTEM, and nothing was changed. " + Manager.SERVICE.advice);
            }
            throw new BadInputException(
                    !Feature.PARAMETER_GRANTS.isIn(server.version())
                            ? "before PostgreSQL " + Feature.PARAMETER_GRANTS.firstVersion()
                                    + ", only a superuser may use ALTER SYSTEM"
                            : "this role lacks grants; as a superuser:"
                                    + missing.stream()
                                            .map(grant -> " GRANT " + grant + " TO " + role + ";")
                                            .collect(Collectors.joining()));
        }
    }

    boolean mayReadFiles() throws IOException {
        return server.is("pg_catalog.has_function_privilege('pg_catalog.pg_show_all_file_settings()', 'EXECUTE')");
    }

    public boolean isDisabled() {
        return server.raw("allow_alter_system").equals("off");
    }

    /** Others' edits that a reload would activate. Throws if the files have an error. */
    public List<String> pendingEdits() throws IOException {
        List<FileEntry> entries = fileEntries();
        // Looking at the files has marked what awaits a restart.
        server.refresh();
        return PendingEdits.on(server, entries);
    }

    /** In the order read, so that the last of a name is the one that counts. */
    List<FileEntry> fileEntries() throws IOException {
        return session
                .rows(
                        "SELECT pg_catalog.lower(name) AS name, setting, sourcefile, sourceline, error FROM pg_catalog.pg_show_all_file_settings() ORDER BY seqno")
                .stream()
                .map(row -> new FileEntry(
                        row.optional("name").orElse(""),
                        row.optional("setting").orElse(""),
                        row.optional("sourcefile").orElse(""),
                        row.optional("sourceline").orElse(""),
                        row.optional("error").orElse("")))
                .toList();
    }

    @Override
    public boolean reaches(Change change) throws IOException {
        return change.place().isEmpty() || change.place().get().database().equals(new PinStore(session).database());
    }

    @Override
    public Optional<String> records() throws IOException {
        return inAutoConf(RECORDS);
    }

    @Override
    public boolean keepsRecords() throws IOException {
        return !isDisabled() && mayAlterSystem(RECORDS);
    }

    @Override
    public void setRecords(Optional<String> text) throws IOException {
        // Before 17, ALTER SYSTEM takes only a name that the session has met.
        session.set(Map.of(RECORDS, ""));
        session.execute(
                text.isPresent()
                        ? "ALTER SYSTEM SET " + RECORDS + " = " + session.literal(text.get())
                        : "ALTER SYSTEM RESET " + RECORDS);
    }

    @Override
    public Optional<String> read(Change change) throws IOException {
        if (change.place().isPresent()) {
            return new PinStore(session).read(change.name(), change.place().get());
        }
        if (change.tablespace().isPresent()) {
            return server.tablespaces().stream()
                    .filter(space -> space.name().equals(change.tablespace().get()))
                    .flatMap(space -> Stream.ofNullable(space.options().get(change.name())))
                    .findFirst();
        }
        return inAutoConf(change.name());
    }

    private Optional<String> inAutoConf(String name) throws IOException {
        List<FileEntry> entries = fileEntries();
        Optional<FileEntry> unparsed =
                entries.stream().filter(entry -> entry.name().isEmpty()).findFirst();
        if (unparsed.isPresent()) {
            // The server stops reading at such a line, so that everything after it would seem not to be set.
            throw new IOException("the server cannot read its configuration: "
                    + unparsed.get().file() + ":" + unparsed.get().line() + ": "
                    + unparsed.get().problem() + "; mend that first");
        }
        return entries.stream()
                .filter(entry -> entry.name().equals(name) && entry.file().endsWith("/postgresql.auto.conf"))
                .map(FileEntry::value)
                .reduce((_, later) -> later);
    }

    @Override
    public Optional<InForce> underneath(Change change) throws IOException {
        if (change.place().isPresent()) {
            return Optional.empty();
        }
        return fileEntries().stream()
                .filter(entry ->
                        entry.name().equals(change.name()) && !entry.file().endsWith("/postgresql.auto.conf"))
                .map(entry -> new InForce(entry.value(), entry.file() + ":" + entry.line()))
                .reduce((_, later) -> later)
                .or(() -> server.setting(change.name())
                        .map(setting -> new InForce(
                                SettingValues.canonical(change.setting(), setting.builtIn())
                                        .orElse(setting.builtIn()),
                                InForce.DEFAULT)));
    }

    @Override
    public void write(Change change, Optional<String> value) throws IOException {
        if (change.place().isPresent()) {
            new PinStore(session).write(change.name(), change.place().get(), value);
            return;
        }
        String assignment = value.isPresent() ? change.name() + " = " + session.literal(value.get()) : change.name();
        String verb = value.isPresent() ? "SET " : "RESET ";
        session.execute(
                change.tablespace().isPresent()
                        ? "ALTER TABLESPACE "
                                + session.identifier(change.tablespace().get()) + " " + verb + "(" + assignment + ")"
                        : "ALTER SYSTEM " + verb + assignment);
    }

    @Override
    public void reload() throws IOException {
        if (!server.is("pg_catalog.pg_reload_conf()")) {
            throw new IOException("the server could not be told to reload");
        }
    }

    @Override
    public void awaitInForce(List<Change> changes) throws IOException {
        Instant deadline = Instant.now().plus(RELOAD_TIME);
        for (Change change : changes) {
            while (change.isServerWide() && !isAsInFiles(change.name())) {
                if (Instant.now().isAfter(deadline)) {
                    throw new IOException(change.label() + " had not taken effect " + RELOAD_TIME.toSeconds()
                            + " s after the reload; see the server's log");
                }
                LockSupport.parkNanos(POLL_TIME.toNanos());
            }
        }
    }

    /** Also true where this session cannot tell, because it has a value of its own. */
    private boolean isAsInFiles(String name) throws IOException {
        server.refresh();
        Optional<ServerSetting> setting = server.setting(name);
        return setting.isEmpty()
                || setting.get().needsRestart()
                || !setting.get().followsFiles()
                || setting.get()
                        .is(server.valueInFiles(setting.get()).orElseThrow().value());
    }

    private boolean mayAlterSystem(String name) throws IOException {
        return server.is(
                !Feature.PARAMETER_GRANTS.isIn(server.version())
                        ? "pg_catalog.current_setting('is_superuser')::bool"
                        : "pg_catalog.has_parameter_privilege(" + session.literal(name) + ", 'ALTER SYSTEM')");
    }
}
