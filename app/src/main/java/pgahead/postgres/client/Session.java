package pgahead.postgres.client;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;
import pgahead.util.Io;
import pgahead.util.Units;
import tools.jackson.databind.json.JsonMapper;

/** One connection, for one thread.  */
public final class Session implements AutoCloseable {
    /** To be used as a resource, so that its own failure does not hide that of the work before it. */
    @FunctionalInterface
    public interface Cleanup extends AutoCloseable {
        @Override
        void close() throws IOException;
    }

    /** How much longer than a statement's own limit to wait before taking the server for gone. */
    private static final Duration GRACE = Duration.ofSeconds(15);

    private static final Duration LOCK_TIME = Duration.ofSeconds(2);
    /** The server ends a transaction that has been idle for this long, as when pgahead is suspended. */
    public static final Duration IDLE_TIME = Duration.ofSeconds(10);

    private final Connection connection;
    private final String address;
    private volatile boolean abandoned;
    private long lastStatementNanos = System.nanoTime();
    private boolean suspended;
    private String mark = "";

    Session(Connection connection, String address) {
        this.connection = connection;
        this.address = address;
    }

    /** The host and port, or the socket. */
    public String address() {
        return address;
    }

    public int majorVersion() throws IOException {
        return Integer.parseInt(value("SHOW server_version_num")) / 10_000;
    }

    /** Begins every later statement, so that it can be told from the application's. */
    public void markStatements(String comment) {
        mark = comment;
    }

    /** Sends the text as it is. */
    public List<Row> rows(String sql) throws IOException {
        if (abandoned) {
            throw new InterruptedIOException("interrupted");
        }
        return send(sql);
    }

    private List<Row> send(String sql) throws IOException {
        noteStatement();
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            return statement.execute(mark + sql) ? collect(statement.getResultSet()) : List.of();
        } catch (SQLException failure) {
            throw failed(failure);
        }
    }

    /** Binds each {@code ?} to a parameter, so that no value becomes part of the statement. */
    public List<Row> rows(String sql, List<String> parameters) throws IOException {
        noteStatement();
        try (PreparedStatement statement = connection.prepareStatement(mark + sql)) {
            for (int index = 0; index < parameters.size(); index++) {
                statement.setString(index + 1, parameters.get(index));
            }
            return collect(statement.executeQuery());
        } catch (SQLException failure) {
            throw failed(failure);
        }
    }

    public void execute(String sql) throws IOException {
        rows(sql);
    }

    /** Of a statement that gives one row of one column; NULL is the empty string. */
    public String value(String sql) throws IOException {
        return rows(sql).getFirst().shown().getFirst();
    }

    /** The data for a {@code COPY … FROM STDIN}; closing the stream ends the statement. */
    public OutputStream copyIn(String sql) throws IOException {
        try {
            return new PGCopyOutputStream(connection.unwrap(PGConnection.class), sql, 1 << 16);
        } catch (SQLException failure) {
            throw failed(failure);
        }
    }

    /** Works in one snapshot, with limits on each statement, on waits for locks and on idling, and rolls everything back. Strings
     * conform to the standard, or the server could see a statement end where {@link SqlLexer} saw a string go on. */
    public <T> T rolledBack(boolean readOnly, Duration statementLimit, Io.Supplier<T> work) throws IOException {
        awaitAnswersFor(statementLimit);
        try (Cleanup _ = () -> execute("ROLLBACK")) {
            // In one message, so that there is no moment at which the transaction lacks its limits. Unlike SET,
            // set_config
            // makes one entry in pg_stat_statements whatever the values.
            execute(Units.format(
                    """
          BEGIN ISOLATION LEVEL REPEATABLE READ%s;
          SELECT pg_catalog.set_config('statement_timeout', '%d', true), pg_catalog.set_config('lock_timeout', '%d', true),
              pg_catalog.set_config('idle_in_transaction_session_timeout', '%d', true),
              pg_catalog.set_config('standard_conforming_strings', 'on', true)""",
                    readOnly ? ", READ ONLY" : "",
                    Math.max(1, statementLimit.toMillis()),
                    LOCK_TIME.toMillis(),
                    IDLE_TIME.toMillis()));
            return work.get();
        }
    }

    /**
     * Prepares a statement under a name for as long as the work takes. Call it in {@link #rolledBack}: a prepared statement
     * outlives a rollback, and behind a pooler it could not be reached after one. With no types, the server works them out.
     */
    public <T> T withPrepared(String name, List<String> types, String sql, Io.Supplier<T> work) throws IOException {
        execute("SAVEPOINT pgahead");
        try (Cleanup _ = () -> forget(name)) {
            execute("PREPARE " + name + (types.isEmpty() ? "" : " (" + String.join(", ", types) + ")") + " AS " + sql);
            return work.get();
        }
    }

    private void forget(String prepared) throws IOException {
        // The statement's own limit may be too short even for this, and a DEALLOCATE of nothing is an error in the
        // server's log.
        send("ROLLBACK TO pgahead; SELECT pg_catalog.set_config('statement_timeout', '" + IDLE_TIME.toMillis()
                + "', true)");
        if (!send("SELECT FROM pg_catalog.pg_prepared_statements WHERE name = '" + prepared + "'")
                .isEmpty()) {
            send("DEALLOCATE " + prepared);
        }
    }

    /** A pooler gives its clients process ids of its own. */
    public boolean isPooled() throws IOException {
        try {
            return connection.unwrap(PGConnection.class).getBackendPID() != backendPid();
        } catch (SQLException failure) {
            throw failed(failure);
        }
    }

    public long backendPid() throws IOException {
        return Long.parseLong(value("SELECT pg_catalog.pg_backend_pid()"));
    }

    /** Whether so long has passed between two of the latest statements that the server may have ended an open transaction. */
    public boolean wasSuspended() {
        return suspended;
    }

    /** For statements outside a transaction. Behind a {@link Pooler} that shares backends, other clients would inherit this. */
    public void limitStatements(Duration limit) throws IOException {
        awaitAnswersFor(limit);
        set(Map.of("statement_timeout", limit.toMillis() + "ms", "lock_timeout", LOCK_TIME.toMillis() + "ms"));
    }

    public String identifier(String name) throws IOException {
        return rows("SELECT pg_catalog.quote_ident(?)", List.of(name))
                .getFirst()
                .text("quote_ident");
    }

    /** For statements that take no parameters. */
    public String literal(String text) throws IOException {
        return rows("SELECT pg_catalog.quote_literal(?::text)", List.of(text))
                .getFirst()
                .text("quote_literal");
    }

    /** Until the transaction ends. */
    public void setLocal(Map<String, String> settings) throws IOException {
        set(settings, true);
    }

    /** Until the session ends. */
    public void set(Map<String, String> settings) throws IOException {
        set(settings, false);
    }

    /** One statement for any number of settings, which makes one entry in {@code pg_stat_statements}. */
    private void set(Map<String, String> settings, boolean local) throws IOException {
        if (!settings.isEmpty()) {
            rows(
                    "SELECT pg_catalog.set_config(key, value, " + local
                            + ") FROM pg_catalog.json_each_text(?::pg_catalog.json)",
                    List.of(JsonMapper.shared().writeValueAsString(settings)));
        }
    }

    /** Stops the running statement, which closing alone would not, and lets no other start. Any thread may call this. */
    public void abandon() {
        try {
            abandoned = true;
            connection.unwrap(PGConnection.class).cancelQuery();
        } catch (SQLException gone) {
            // Then nothing is running.
        }
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException gone) {
            // The server rolls back whatever was open.
        }
    }

    /** After this, and some grace, the connection counts as lost. */
    public void awaitAnswersFor(Duration statementLimit) throws IOException {
        awaitAnswersWithin(statementLimit.plus(GRACE));
    }

    void awaitAnswersWithin(Duration time) throws IOException {
        try {
            connection.setNetworkTimeout(Runnable::run, Math.toIntExact(time.toMillis()));
        } catch (SQLException failure) {
            throw failed(failure);
        }
    }

    private void noteStatement() {
        if (!isClosed()) {
            suspended = System.nanoTime() - lastStatementNanos >= IDLE_TIME.toNanos();
        }
        lastStatementNanos = System.nanoTime();
    }

    /** The driver closes a connection that has failed, though only at the next statement if the server said why. */
    private SqlFailure failed(SQLException failure) {
        return new SqlFailure(
                failure, isClosed() || String.valueOf(failure.getSQLState()).matches("0800.|57P0.|25P0[34]"));
    }

    private boolean isClosed() {
        try {
            return connection.isClosed();
        } catch (SQLException gone) {
            return true;
        }
    }

    private static List<Row> collect(ResultSet result) throws SQLException {
        List<Row> rows = new ArrayList<>();
        int count = result.getMetaData().getColumnCount();
        Map<String, Integer> columns = new HashMap<>();
        for (int column = 1; column <= count; column++) {
            columns.putIfAbsent(result.getMetaData().getColumnLabel(column), column - 1);
        }
        while (result.next()) {
            List<Optional<String>> values = new ArrayList<>(count);
            for (int column = 1; column <= count; column++) {
                values.add(textOf(result, column));
            }
            rows.add(new Row(columns, values));
        }
        return rows;
    }

    /** Where the server sends bytes as they are, the driver reads them as ASCII, though most will be UTF-8. */
    private static Optional<String> textOf(ResultSet result, int column) throws SQLException {
        String text = result.getString(column);
        return Optional.ofNullable(
                text == null || text.indexOf('\uFFFD') < 0
                        ? text
                        : new String(result.getBytes(column), StandardCharsets.UTF_8));
    }
}
