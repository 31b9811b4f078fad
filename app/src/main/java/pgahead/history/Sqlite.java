package pgahead.history;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteJDBCLoader;
import org.sqlite.SQLiteOpenMode;
import pgahead.util.Io;

/** A SQLite database. Its rollback journal lets anyone read who may read the file, and the driver's failures become {@link IOException}s. */
final class Sqlite implements AutoCloseable {
    interface RowReader<T> {
        T of(ResultSet row) throws SQLException;
    }

    /** The file is no database, or a broken one. */
    static final class Damaged extends IOException {
        private static final long serialVersionUID = 1;

        Damaged(String message, SQLException cause) {
            super(message, cause);
        }
    }

    private static final int PATIENCE_MS = 3000;
    private static boolean isLoaded;

    private final Path file;
    private final Connection connection;

    /** A reader may write too, where the file allows it, to roll back what a killed writer left half done. */
    Sqlite(Path file, boolean create) throws IOException {
        this.file = file;
        loadLibrary();
        SQLiteConfig config = new SQLiteConfig();
        config.setBusyTimeout(PATIENCE_MS);
        config.setGetGeneratedKeys(false);
        if (!create) {
            config.resetOpenMode(SQLiteOpenMode.CREATE);
        }
        try {
            connection = config.createConnection("jdbc:sqlite:" + file.toUri());
        } catch (SQLException failure) {
            throw failureOf(failure);
        }
    }

    /** The driver unpacks it, and would leave the file behind unless the JVM exits in peace. */
    private static synchronized void loadLibrary() throws IOException {
        if (isLoaded) {
            return;
        }
        Path directory = Files.createTempDirectory("pgahead-sqlite");
        try {
            System.setProperty("org.sqlite.tmpdir", directory.toString());
            isLoaded = SQLiteJDBCLoader.initialize();
        } catch (Exception failure) {
            throw new IOException(
                    "cannot load SQLite from " + directory.getParent()
                            + ", which may be full or mounted noexec; name another directory in PGAHEAD_JAVA_OPTIONS=-Djava.io.tmpdir=DIR",
                    failure);
        } finally {
            FileUtils.deleteQuietly(directory.toFile());
        }
    }

    void execute(String sql, Object... parameters) throws IOException {
        try (PreparedStatement statement = prepared(sql, parameters)) {
            statement.execute();
        } catch (SQLException failure) {
            throw failureOf(failure);
        }
    }

    <T> List<T> rows(RowReader<T> reader, String sql, Object... parameters) throws IOException {
        try (PreparedStatement statement = prepared(sql, parameters);
                ResultSet rows = statement.executeQuery()) {
            List<T> all = new ArrayList<>();
            while (rows.next()) {
                all.add(reader.of(rows));
            }
            return all;
        } catch (SQLException failure) {
            throw failureOf(failure);
        }
    }

    long number(String sql, Object... parameters) throws IOException {
        return rows(row -> row.getLong(1), sql, parameters).getFirst();
    }

    /** After a failure it must be closed, which rolls back. */
    void inTransaction(Io.Action work) throws IOException {
        execute("BEGIN IMMEDIATE");
        work.run();
        execute("COMMIT");
    }

    @Override
    public void close() throws IOException {
        try {
            connection.close();
        } catch (SQLException failure) {
            throw failureOf(failure);
        }
    }

    private PreparedStatement prepared(String sql, Object... parameters) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int at = 0; at < parameters.length; at++) {
            statement.setObject(at + 1, parameters[at]);
        }
        return statement;
    }

    private IOException failureOf(SQLException failure) {
        return switch (SQLiteErrorCode.getErrorCode(failure.getErrorCode() & 0xff)) {
            case SQLITE_CORRUPT, SQLITE_NOTADB -> new Damaged(file + " is damaged, or is no history", failure);
            case SQLITE_FULL ->
                new IOException(
                        "the disk of " + file + " is full, or down to the space that is always left free", failure);
            case SQLITE_BUSY -> new IOException("another program has locked " + file, failure);
            case SQLITE_CANTOPEN, SQLITE_READONLY ->
                new IOException("cannot open " + file + "; run this as the agent's user", failure);
            default -> new IOException(file + ": " + failure.getMessage(), failure);
        };
    }
}
