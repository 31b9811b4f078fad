package pgahead.tune;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;

class PlanChangesIT {
    private static final List<String> PLANNABLE = List.of(
            "SELECT sum(kind) FROM events WHERE account = 7 AND at > timestamptz '2026-12-26' - interval '200 days'",
            "SELECT 1 FROM plain WHERE at > date '2026-01-01' + interval '3' day LIMIT 5",
            "SELECT 1 FROM plain WHERE at < TIMESTAMP WITH TIME ZONE '2026-01-01' - interval '1:2' hour to minute",
            "SELECT at AT TIME ZONE 'UTC' FROM plain WHERE at > timestamp(3) '2026-01-01' AND n < double precision '1'",
            "SELECT extract(year FROM at), count(*) FROM plain WHERE n BETWEEN 1 AND numeric '2' GROUP BY extract(year FROM at)",
            "SELECT n FROM plain WHERE n BETWEEN 5 AND 5 + 150",
            "SELECT n FROM plain WHERE mood = public.\"Mood\" 'ok' AND n IN (1, 2, 3)");

    @ParameterizedTest
    @ValueSource(ints = {13, 19})
    void plansTypedLiteralsAndPartitionsAndNamesTheRest(int version) throws Exception {
        try (ScratchCluster cluster = Servers.cluster(version)) {
            cluster.start("shared_preload_libraries = pg_stat_statements\nautovacuum = off");
            Servers.sql(cluster, """
                    CREATE EXTENSION pg_stat_statements;
                    CREATE TYPE "Mood" AS ENUM ('ok');
                    CREATE TABLE plain (n int, at timestamptz, mood "Mood");
                    CREATE TABLE gone (n int);
                    CREATE TABLE lost (n int);
                    CREATE TABLE events (account int, kind int, at timestamptz) PARTITION BY RANGE (at);
                    CREATE TABLE events_1 PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2026-07-01');
                    CREATE TABLE events_2 PARTITION OF events FOR VALUES FROM ('2026-07-01') TO (MAXVALUE);
                    INSERT INTO events SELECT n % 499, n, date '2026-01-01' + n % 360 FROM generate_series(1, 20000) n;
                    CREATE INDEX ON events (account);
                    ANALYZE events""", "SELECT pg_catalog.count(*) FROM pg_stat_statements_reset()");
            Servers.sql(cluster, PLANNABLE.toArray(String[]::new));
            Servers.sql(cluster, "SELECT n /* user=secret */ FROM gone", "SELECT n FROM lost", "DROP TABLE gone, lost");
            try (Session session = cluster.connect()) {
                PlanChanges plans = PlanChanges.between(new LiveServer(session), "1.1", "500");
                assertThat(plans.unplanned().orElseThrow())
                        .extracting(unplanned -> unplanned.query() + ": " + unplanned.cause())
                        .containsExactlyInAnyOrder(
                                "SELECT n FROM gone: relation \"gone\" does not exist",
                                "SELECT n FROM lost: relation \"lost\" does not exist");
                assertThat(plans.checked()).isGreaterThanOrEqualTo(PLANNABLE.size());
                assertThat(plans.changes())
                        .extracting(PlanChanges.Change::change)
                        .containsExactly(
                                "Bitmap Heap Scan on partitions of events -> Seq Scan on partitions of events");
            }
        }
    }
}
