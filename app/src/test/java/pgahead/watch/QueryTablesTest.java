package pgahead.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static pgahead.watch.MadeUp.table;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.postgres.live.Look;
import pgahead.postgres.workload.TableNames;
import pgahead.watch.disk.Slice;

class QueryTablesTest {
    private static final long FAST = 20_000;
    private static final long TENANT = 11;
    private static final Counters.Table LOOKED_UP = new Counters.Table(1000, 0, 1000, 0, 0);
    private static final Counters.Table TOASTED = new Counters.Table(1000, 9000, 1000, 0, 0);
    private static final Counters.Table BITMAP = new Counters.Table(1000, 0, 0, 5000, 0);

    private final Observation seen = new Observation();
    private final Surroundings server = MadeUp.server("")
            .settings(new SessionSettings(
                    Map.of("effective_io_concurrency", "1", "search_path", "\"$user\", public"),
                    Map.of(),
                    Map.of(TENANT, "tenant"),
                    Map.of(FAST, new SessionSettings.Tablespace("fast", Map.of("effective_io_concurrency", "64")))))
            .relations(Optional.of(new Relations(List.of(
                    table(1, "public", "docs", 0),
                    table(2, "tenant", "docs", 0),
                    table(3, "a", "notes", 0),
                    table(4, "b", "notes", 0),
                    table(5, "public", "events", 0, 6L, 7L),
                    table(6, "public", "old_events", 0),
                    table(7, "public", "new_events", FAST),
                    new Relations.Relation(8, "public", "both", "both", true, false, 0, List.of(1L, 5L), List.of()),
                    new Relations.Relation(
                            9, "public", "outer_view", "outer_view", true, false, 0, List.of(8L), List.of())))))
            .build();

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "SELECT orders FROM t WHERE u = 1 ORDER BY v, w | t",
                "SELECT * FROM s.t AS a, ONLY \"U\" b LEFT JOIN v ON v.a = f(b.c, d), w | s.t U v w",
                "SELECT * FROM (t JOIN u USING (k, j)), LATERAL (SELECT a, b FROM v) x | t u v",
                "SELECT extract(year FROM day), a IS DISTINCT FROM b FROM t FOR NO KEY UPDATE NOWAIT | t",
                "WITH x AS (DELETE FROM t USING u RETURNING a, b) INSERT INTO v (c, d) VALUES (1, 2) | t u v",
                "UPDATE db.s.t SET a = b, c = (SELECT d FROM u) FROM v | s.t u v",
                "autovacuum: VACUUM ANALYZE public.t (to prevent wraparound) | public.t",
                "SELECT a, b FROM t, s. | t s"
            })
    void takesOnlyTheNamesThatStandForTables(String sql, String names) {
        assertThat(TableNames.in(sql).stream()
                        .map(name -> name.schema().map(schema -> schema + ".").orElse("") + name.table())
                        .collect(Collectors.joining(" ")))
                .isEqualTo(names);
    }

    @Test
    void oneTablesToastIsNotBlamedOnItsNamesake() {
        reading("SELECT * FROM tenant.docs", MadeUp.ROLE);
        reading("SELECT * FROM docs", MadeUp.ROLE);
        reading("SELECT * FROM docs", TENANT);
        reading("SELECT * FROM notes", MadeUp.ROLE);
        seen.add(MadeUp.counters(4000, Map.of(1L, LOOKED_UP, 2L, TOASTED, 3L, LOOKED_UP, 4L, TOASTED)));

        assertThat(queries()
                        .map(query -> query.query() + " "
                                + query.relations().stream()
                                        .map(WatchResult.Relation::name)
                                        .toList() + " "
                                + query.reads().orElseThrow().pattern().orElseThrow()))
                .containsExactlyInAnyOrder(
                        "SELECT * FROM tenant.docs [tenant.docs] toast",
                        "SELECT * FROM docs [public.docs] one-at-a-time",
                        "SELECT * FROM docs [tenant.docs] toast",
                        "SELECT * FROM notes [] one-at-a-time");
    }

    @ParameterizedTest
    @CsvSource({"outer_view, JOIN", "events, PLAIN"})
    void aJoinIsFoundBehindViewsAndPartitionsAreNone(String relation, QueryForm form) {
        reading("SELECT * FROM " + relation, MadeUp.ROLE);
        seen.add(MadeUp.counters(3000, Map.of(1L, LOOKED_UP, 6L, LOOKED_UP, 7L, LOOKED_UP)));

        assertThat(queries().map(query -> query.reads().orElseThrow().form())).containsExactly(Optional.of(form));
    }

    @ParameterizedTest
    @CsvSource({"6, LOW_CONCURRENCY", "7,"})
    void theTablespaceOfThePartitionThatIsReadGivesTheConcurrency(long partition, Cause cause) {
        reading("SELECT * FROM events", MadeUp.ROLE);
        seen.add(MadeUp.counters(1000, Map.of(partition, BITMAP)));
        // One quick read at a time, so the disk has room.
        seen.addDevices(Map.of("sda", new Slice(5, 5000, 5000 * 8192, 5, 0, 0)));

        assertThat(queries().map(WatchResult.QueryWaits::cause)).containsExactly(Optional.ofNullable(cause));
    }

    private void reading(String sql, long role) {
        Look look = MadeUp.look(
                List.of(MadeUp.backend(1, "IO:DataFileRead")
                        .query(sql)
                        .queryId(Optional.empty())
                        .role(role)
                        .build()),
                List.of());
        IntStream.range(0, 50).forEach(_ -> seen.add(look, server));
    }

    private Stream<WatchResult.QueryWaits> queries() {
        return MadeUp.result(seen, server).queries().stream();
    }
}
