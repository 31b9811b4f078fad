package pgahead.postgres.workload;

import static org.assertj.core.api.Assertions.assertThat;

import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.measure.BlockPattern;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.util.Units;

class SuitesIT {
    @ParameterizedTest
    @ValueSource(ints = {13, 19})
    void theModelTableHasThePublishedLayouts(int version) throws IOException {
        ModelTable table = ModelTable.ofBytes("t", 25 * Units.MB);
        try (ScratchCluster cluster = Servers.cluster(version)) {
            cluster.start("");
            try (Session session = cluster.connect()) {
                table.load(session, ModelTable.LAYOUTS, _ -> {});
                assertThat(session.rows("SELECT DISTINCT count(*) FROM t GROUP BY (ctid::text::point)[0]"))
                        .map(Row::shown)
                        .containsExactly(List.of("27"));
                Map<BlockPattern, Integer> shortestRuns = Map.of(
                        BlockPattern.RANDOM,
                        1,
                        BlockPattern.RANDOM_8,
                        8,
                        BlockPattern.RANDOM_32,
                        32,
                        BlockPattern.SEQUENTIAL,
                        800,
                        BlockPattern.ALTERNATING,
                        1);
                for (BlockPattern layout : ModelTable.LAYOUTS) {
                    String sql = table.bitmapScan(layout, 0.25, 0).sql();
                    List<String> runs = session.rows(
                                    "SELECT min(length), max(length), sum(length) FROM (SELECT count(*) AS length FROM (SELECT page - rank() OVER (ORDER BY page) AS run"
                                            + " FROM (SELECT DISTINCT (ctid::text::point)[0] AS page"
                                            + sql.substring(sql.indexOf(" FROM"))
                                            + ") pages) ranked GROUP BY run) runs")
                            .getFirst()
                            .shown();
                    assertThat(runs.get(0))
                            .as("%s", layout)
                            .isEqualTo(shortestRuns.get(layout).toString());
                    assertThat(runs.get(1).equals("1")).as("%s", layout).isEqualTo(layout == BlockPattern.ALTERNATING);
                    assertThat(runs.get(2)).isEqualTo("800");
                    assertThat(table.pagesMatching(layout, 0.25)).isEqualTo(800);
                }
            }
        }
    }

    /** The generator comes with the answers at this scale. Those that depend on comments differ, with our shorter text. */
    @Test
    void tpchGivesTheGeneratorsOwnAnswers() throws IOException {
        TpchSuite suite = new TpchSuite(0.01, 1);
        try (ScratchCluster cluster = Servers.cluster(Servers.newest())) {
            cluster.start("");
            try (Session session = cluster.connect()) {
                suite.load(session, _ -> {});
                assertThat(suite.queries().all()).hasSize(22);
                for (Query query : suite.queries().all()) {
                    List<List<String>> rows =
                            session.rows(query.sql()).stream().map(Row::shown).toList();
                    if (List.of("Q4", "Q5", "Q6", "Q12", "Q15", "Q19", "Q21").contains(query.name())) {
                        try (InputStream answer = TpchTable.class.getResourceAsStream(
                                "queries/" + query.name().toLowerCase(Locale.ROOT) + ".result")) {
                            assertThat(rows.stream()
                                            .map(row -> String.join("|", row).replaceAll("(\\.\\d*[1-9])0+\\b", "$1")))
                                    .as(query.name())
                                    .isEqualTo(new String(answer.readAllBytes(), StandardCharsets.UTF_8)
                                            .lines()
                                            .skip(1)
                                            .map(line -> line.replaceFirst("\\|$", ""))
                                            .toList());
                        }
                    }
                }
            }
        }
    }
}
