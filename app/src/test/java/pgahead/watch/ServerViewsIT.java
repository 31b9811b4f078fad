package pgahead.watch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.ActivitySampler;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.Look;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.testkit.Needs;

/** What a real server's catalogs and counters give for schemas that could be confused. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ServerViewsIT {
    private static final int READS_WANTED = 25;

    private final ScratchCluster server = Servers.cluster(18);
    private final Session session;
    private final LiveServer live;

    ServerViewsIT() throws IOException {
        server.start("""
                fsync = off
                autovacuum = off
                shared_buffers = 1MB
                debug_io_direct = data
                allow_in_place_tablespaces = on
                shared_preload_libraries = pg_stat_statements
                """);
        Servers.sql(
                server,
                "CREATE EXTENSION pg_stat_statements",
                "CREATE TABLESPACE fast LOCATION '' WITH (effective_io_concurrency = 64)",
                "CREATE SCHEMA a",
                "CREATE TABLE a.docs (k int PRIMARY KEY, body text) TABLESPACE fast",
                "CREATE TABLE docs (k int PRIMARY KEY, body text)",
                "CREATE TABLE \"odd (TOAST)\" (k int)",
                "INSERT INTO a.docs SELECT n, repeat('x', 1500) FROM generate_series(1, 3000) AS n",
                "INSERT INTO docs TABLE a.docs",
                "CREATE VIEW two AS SELECT one.body FROM docs one, a.docs other WHERE one.k = other.k",
                "CREATE VIEW itself AS SELECT one.body FROM docs one JOIN docs other USING (k)",
                "CREATE VIEW above AS TABLE two",
                "CREATE VIEW plain AS TABLE a.docs");
        session = server.connect();
        live = new LiveServer(session);
    }

    @AfterAll
    void stop() throws IOException {
        session.close();
        server.close();
    }

    @Test
    void findsTheJoinsAndTablespacesBehindViews() throws IOException {
        assertThat(tablesOf("SELECT * FROM above").joins()).isTrue();
        assertThat(tablesOf("SELECT * FROM itself").joins()).isTrue();
        assertThat(tablesOf("SELECT * FROM plain").joins()).isFalse();
        assertThat(tablesOf("SELECT * FROM plain").setting("effective_io_concurrency"))
                .isEqualTo(new SettingAtFault("effective_io_concurrency", Optional.of("64"), Optional.of("fast")));
        assertThat(tablesOf("SELECT * FROM docs").setting("effective_io_concurrency"))
                .isEqualTo(SettingAtFault.of("effective_io_concurrency", "16"));
    }

    @Test
    void knowsWhichTablesHaveAnHnswIndexAlsoInTheirPartitions() throws IOException {
        Needs.that(
                !session.rows("SELECT FROM pg_available_extensions WHERE name = 'vector'")
                        .isEmpty(),
                "pgvector, which ./check installs");
        Servers.sql(
                server,
                "CREATE EXTENSION vector",
                "CREATE TABLE items (k int, v vector(3)) PARTITION BY LIST (k)",
                "CREATE TABLE some_items PARTITION OF items DEFAULT",
                "CREATE INDEX ON items USING hnsw (v vector_l2_ops)");
        assertThat(tablesOf("SELECT * FROM items").readsHnswIndex(true)).isTrue();
        assertThat(tablesOf("SELECT * FROM items").readsHnswIndex(false)).isFalse();
        assertThat(tablesOf("SELECT * FROM docs").readsHnswIndex(true)).isFalse();
    }

    @Test
    void knowsToastByItsKindAndOwner() throws IOException {
        Look.File toast = fileOf("(SELECT reltoastrelid FROM pg_class WHERE oid = 'a.docs'::regclass)");
        Look.File odd = fileOf("'\"odd (TOAST)\"'::regclass");

        Map<Look.File, FileNames.Owner> owners =
                new FileNames(live.refusals(), toast.database(), StandardCharsets.UTF_8).ownersOf(Set.of(toast, odd));
        assertThat(owners.values())
                .extracting(owner ->
                        owner.relation().name() + " " + owner.relation().toast())
                .containsExactlyInAnyOrder("a.docs true", "\"odd (TOAST)\" false");
    }

    @Test
    void countsOneQueryApartInEachDatabase() throws IOException {
        CounterReader reader = new CounterReader(live, true);
        Servers.sql(server, "SELECT 1, 2, 3", "SELECT 1, 2, 3");
        server.run("psql", List.of("-Xc", "SELECT 1, 2, 3", server.connectionString() + " dbname=template1"));
        Counters growth = reader.growth();

        String id = session.value("SELECT queryid FROM pg_stat_statements WHERE query = 'SELECT $1, $2, $3'");
        assertThat(growth.statements().entrySet())
                .filteredOn(entry -> entry.getKey().queryId().equals(id))
                .extracting(entry -> entry.getValue().totals().calls())
                .containsExactlyInAnyOrder(1.0, 2.0);
    }

    /** Statements of a few reads each follow one another, so that the two views often find different ones. */
    @Test
    void chargesNoReadToTheStatementBeforeIt() throws Exception {
        Map<String, Look.File> otherFileByText =
                Map.of("FROM docs", fileOf("'a.docs'::regclass"), "FROM a.docs", fileOf("'docs'::regclass"));
        AtomicBoolean going = new AtomicBoolean(true);
        FutureTask<Void> load = new FutureTask<>(() -> {
            try (Session client = server.connect()) {
                for (int key = 0; going.get(); key = (key + 41) % 3000) {
                    String where = " WHERE k BETWEEN " + key + " AND " + (key + 10) + ";";
                    client.execute("SELECT count(body) FROM docs" + where + "SELECT count(body) FROM a.docs" + where);
                }
            }
            return null;
        });
        Thread.ofPlatform().start(load);
        try {
            ActivitySampler sampler = new ActivitySampler(live, true);
            for (int charged = 0; charged < READS_WANTED && !load.isDone(); ) {
                Look look = sampler.next();
                for (Look.Backend backend : look.sessions()) {
                    List<Look.File> files = look.reads().stream()
                            .filter(read -> read.ofSameStatement() && read.pid() == backend.pid())
                            .flatMap(read -> read.file().stream())
                            .toList();
                    assertThat(files)
                            .doesNotContain(otherFileByText.get(
                                    backend.query().contains("FROM docs") ? "FROM docs" : "FROM a.docs"));
                    charged += files.stream().anyMatch(otherFileByText::containsValue) ? 1 : 0;
                }
            }
        } finally {
            going.set(false);
        }
        assertThat(load).succeedsWithin(Duration.ofMinutes(1));
    }

    private QueryTables tablesOf(String sql) throws IOException {
        Surroundings surroundings = Surroundings.of(live);
        Observation seen = new Observation();
        Look.Backend backend = MadeUp.backend(1, "")
                .database(surroundings.database())
                .query(sql)
                .build();
        seen.add(MadeUp.look(List.of(backend), List.of()), surroundings);
        return new QueryTables(seen.queries().getFirst(), seen, surroundings);
    }

    private Look.File fileOf(String relation) throws IOException {
        return session
                .rows("SELECT coalesce(nullif(reltablespace, 0), dattablespace) AS space, d.oid, relfilenode"
                        + " FROM pg_class c, pg_database d WHERE datname = current_database() AND c.oid = " + relation)
                .stream()
                .map(row -> new Look.File(row.whole("space"), row.whole("oid"), row.whole("relfilenode")))
                .findFirst()
                .orElseThrow();
    }
}
