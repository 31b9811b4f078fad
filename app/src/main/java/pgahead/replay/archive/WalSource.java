package pgahead.replay.archive;

import java.nio.file.Path;

/** A directory outside {@code pg_wal} that may hold WAL which replay has yet to ask for. */
record WalSource(Path directory, Kind kind) {
    /** Whose it is. A spool holds the few segments that a tool has fetched ahead of replay. */
    enum Kind {
        GIVEN("", ""),
        ARCHIVE("", ""),
        PGBACKREST("pgBackRest", "It does so with archive-async=y"),
        WAL_G("WAL-G", "It does so unless WALG_DOWNLOAD_CONCURRENCY is 1"),
        BARMAN("Barman", "It does so with barman-wal-restore --parallel 8"),
        CLOUD_NATIVE_PG("CloudNativePG", "It does so with maxParallel above 1");

        final String tool;
        final String howToFetchAhead;

        Kind(String tool, String howToFetchAhead) {
            this.tool = tool;
            this.howToFetchAhead = howToFetchAhead;
        }

        boolean isSpool() {
            return !tool.isEmpty();
        }
    }
}
