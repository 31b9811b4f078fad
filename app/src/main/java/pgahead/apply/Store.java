package pgahead.apply;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import pgahead.postgres.datadir.AutoConf;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.settings.InForce;

/** Where changes are written: through a running server, or into a stopped one's file. */
public interface Store {
    /** The setting in {@code postgresql.auto.conf} that holds the open undo records. The server makes nothing of it. */
    String RECORDS = "pgahead.undo";

    Optional<String> records() throws IOException;

    /** Whether this user may write them. */
    boolean keepsRecords() throws IOException;

    void setRecords(Optional<String> text) throws IOException;

    /** False if this change's place is out of reach for now. */
    boolean reaches(Change change) throws IOException;

    Optional<String> read(Change change) throws IOException;

    /** The value that holds if this change's place has none; empty if that is not known. */
    default Optional<InForce> underneath(Change change) throws IOException {
        return Optional.empty();
    }

    /** An empty value leaves it not set. */
    void write(Change change, Optional<String> value) throws IOException;

    /** Makes a running server take up what was written. */
    void reload() throws IOException;

    /** Returns once a running server has, for these settings, the values that its files give; or they await a restart. */
    void awaitInForce(List<Change> changes) throws IOException;

    /** Tablespaces' options and pins are in the catalogs, which only a running server can change. */
    static Store of(DataDirectory stopped) {
        AutoConf file = AutoConf.in(stopped.path());
        return new Store() {
            @Override
            public Optional<String> records() throws IOException {
                return file.get(RECORDS);
            }

            @Override
            public boolean keepsRecords() {
                return true;
            }

            @Override
            public void setRecords(Optional<String> text) throws IOException {
                file.set(RECORDS, text);
            }

            @Override
            public boolean reaches(Change change) {
                return change.isServerWide();
            }

            @Override
            public Optional<String> read(Change change) throws IOException {
                return file.get(change.name());
            }

            @Override
            public void write(Change change, Optional<String> value) throws IOException {
                file.set(change.name(), value);
            }

            @Override
            public void reload() {
                // The server reads the file when it starts.
            }

            @Override
            public void awaitInForce(List<Change> changes) {
                // Nothing is in force on a stopped server.
            }
        };
    }
}
