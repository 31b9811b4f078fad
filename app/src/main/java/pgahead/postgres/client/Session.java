package pgahead.postgres.client;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;
import pgahead.util.Io;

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

    private final Connection connection;
    private final String address;
    private volatile boolean abandoned;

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

    /** Sends the text as it is. */
    public List<Row> rows(String sql) throws IOException {
        if (abandoned) {
            throw new InterruptedIOException("interrupted");
        }
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            return statement.execute(sql) ? collect(statement.getResultSet()) : List.of();
        } catch (SQLException failure) {
            throw new SqlFailure(failure);
        }
    }

    /** Binds each {@code ?} to a parameter, so that no value becomes part of the statement. */
    public List<Row> rows(String sql, List<String> parameters) throws IOException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int index = 0; index < parameters.size(); index++) {
                statement.setString(index + 1, parameters.get(index));
            }
            return collect(statement.executeQuery());
        } catch (SQLException failure) {
            throw new SqlFailure(failure);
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
            throw new SqlFailure(failure);
        }
    }

    /** Works in one snapshot, with a limit on each statement and on waits for locks, and rolls everything back. */
    public <T> T rolledBack(boolean readOnly, Duration statementLimit, Io.Supplier<T> work) throws IOException {
        awaitAnswersFor(statementLimit);
        execute("BEGIN ISOLATION LEVEL REPEATABLE READ" + (readOnly ? ", READ ONLY" : ""));
        try (Cleanup _ = () -> execute("ROLLBACK")) {
            setLocal(Map.of(
                    "statement_timeout", Math.max(1, statementLimit.toMillis()) + "ms",
                    "lock_timeout", LOCK_TIME.toMillis() + "ms",
                    // Or the server could see a statement end where we saw a string go on.
                    "standard_conforming_strings", "on"));
            return work.get();
        }
    }

    /** For statements outside a transaction. */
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

    private void set(Map<String, String> settings, boolean local) throws IOException {
        if (!settings.isEmpty()) {
            rows(
                    "SELECT "
                            + String.join(
                                    ", ",
                                    Collections.nCopies(settings.size(), "pg_catalog.set_config(?, ?, " + local + ")")),
                    settings.entrySet().stream()
                            .flatMap(entry -> Stream.of(entry.getKey(), entry.getValue()))
                            .toList());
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
        try {
            connection.setNetworkTimeout(
                    Runnable::run, Math.toIntExact(statementLimit.plus(GRACE).toMillis()));
        } catch (SQLException failure) {
            throw new SqlFailure(failure);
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
                values.add(Optional.ofNullable(result.getString(column)));
            }
            rows.add(new Row(columns, values));
        }
        return rows;
    }
}
