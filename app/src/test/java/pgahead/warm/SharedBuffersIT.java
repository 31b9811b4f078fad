package pgahead.warm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.settings.Versions;

class SharedBuffersIT {
    private static final int BLOCKS_PER_FILE = 131_072;
    private static final String NO_TEMPORARY_FILES = "work_mem = 64kB\ntemp_file_limit = 0\nfsync = off\n";

    private final List<String> warnings = new ArrayList<>();

    @ParameterizedTest
    @ValueSource(ints = {Versions.OLDEST, Versions.NEWEST})
    void needsNoTemporaryFileAndLeavesTheSessionAsItWas(int version) throws IOException {
        try (ScratchCluster cluster = Servers.cluster(version)) {
            cluster.start(NO_TEMPORARY_FILES);
            Servers.sql(
                    cluster,
                    "CREATE EXTENSION pg_buffercache",
                    "CREATE TABLE wide (body text) WITH (fillfactor = 10)",
                    "SET work_mem = '4MB'",
                    "INSERT INTO wide SELECT repeat('x', 700) FROM generate_series(1, 3000)");
            try (Session session = cluster.connect()) {
                assertThat(read(session).blocks().values())
                        .extracting(BitSet::cardinality)
                        .contains(3000);
                assertThat(warnings).isEmpty();
                assertThat(session.value("SHOW work_mem")).isEqualTo("64kB");
            }
        }
    }

    @Test
    void namesWhatStoodInTheWay() throws IOException {
        try (ScratchCluster cluster = Servers.cluster(Versions.NEWEST)) {
            cluster.start(NO_TEMPORARY_FILES);
            // The function's own work_mem stands in for more shared buffers than a test can have.
            Servers.sql(
                    cluster,
                    "CREATE EXTENSION pg_buffercache",
                    "CREATE ROLE plain",
                    "ALTER VIEW pg_buffercache RENAME TO buffers",
                    "CREATE FUNCTION spill() RETURNS SETOF buffers LANGUAGE plpgsql SET work_mem = '64kB' AS 'BEGIN RETURN QUERY TABLE buffers; END'",
                    "CREATE VIEW pg_buffercache AS SELECT * FROM spill()");
            try (Session session = cluster.connect()) {
                assertThat(read(session).source()).isEmpty();
                assertThat(warnings.getLast()).contains("raise temp_file_limit").doesNotContain("pg_monitor");

                session.execute("SET ROLE plain");
                assertThat(read(session).source()).isEmpty();
                assertThat(warnings.getLast()).contains("permission denied", "pg_monitor");
            }
        }
    }

    private SharedBuffers read(Session session) throws IOException {
        return SharedBuffers.ofServer(session, BLOCKS_PER_FILE, warnings::add);
    }
}
