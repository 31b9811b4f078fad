package pgahead.tune.advice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.postgres.readahead.ScanSettings;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.util.Units;

/** Builds the model's table on a real server, and compares the model's costs with the planner's. */
class PlannerModelIT {
    private static final Pattern TOTAL_COST = Pattern.compile("\\.\\.([\\d.]+) rows=(\\d+)");
    private static final PlannerModel MODEL = new PlannerModel(
            new ColdPageTimes(800, 60, 16),
            PlannerModel.CpuCosts.of(ServerFacts.of(18).build()),
            PlannerModel.USUAL_BYTES);

    private static ScratchCluster cluster;

    @BeforeAll
    static void loadTable() throws IOException {
        cluster = Servers.cluster(Servers.newest());
        cluster.start(
                "fsync = off\nautovacuum = off\njit = off\nmax_parallel_workers_per_gather = 0\nwork_mem = 256MB");
        long rows = PlannerModel.USUAL_BYTES / Units.BLOCK_BYTES * ScanSettings.ROWS_PER_BLOCK;
        Servers.sql(
                cluster,
                "create unlogged table t as select (i * 1000003 % " + rows
                        + ")::int as k, 0 as v, repeat('x', 256) as padding" + " from generate_series(1::bigint, "
                        + rows + ") i",
                "create unique index on t (k)",
                "analyze t");
    }

    @AfterAll
    static void removeCluster() throws IOException {
        if (cluster != null) {
            cluster.close();
        }
    }

    @ParameterizedTest(name = "{0} rows at {1}")
    @CsvSource({"3000, 1.1", "3000, 25", "40000, 4", "40000, 10", "500000, 4"})
    void costsAreThePlanners(int rows, double randomPageCost) throws IOException {
        String range = "select v from t where k >= 1000000 and k < " + (1_000_000 + rows);
        List<String> rangeSwitches = List.of("indexscan", "seqscan", "bitmapscan");
        for (int plan = 0; plan < rangeSwitches.size(); plan++) {
            Matcher real = explain(range, randomPageCost, rangeSwitches, rangeSwitches.get(plan));
            assertThat(MODEL.rangePlans(Double.parseDouble(real.group(2)), randomPageCost)
                            .get(plan)
                            .cost())
                    .as(rangeSwitches.get(plan))
                    .isCloseTo(Double.parseDouble(real.group(1)), withinPercentage(5));
        }
        String join = "select v from generate_series(1, " + rows + ") g join t on k = g";
        List<String> joinSwitches = List.of("nestloop", "hashjoin", "mergejoin");
        for (int plan = 0; plan < 2; plan++) {
            Matcher real = explain(join, randomPageCost, joinSwitches, joinSwitches.get(plan));
            assertThat(MODEL.joinPlans(rows, randomPageCost).get(plan).cost())
                    .as(joinSwitches.get(plan))
                    .isCloseTo(Double.parseDouble(real.group(1)), withinPercentage(15));
        }
    }

    private static Matcher explain(String query, double randomPageCost, List<String> switches, String only)
            throws IOException {
        StringBuilder script = new StringBuilder("set random_page_cost = " + randomPageCost + ";");
        switches.forEach(name -> script.append("set enable_" + name + " = " + name.equals(only) + ";"));
        Matcher cost = TOTAL_COST.matcher(Servers.sql(cluster, script.toString(), "explain " + query));
        assertThat(cost.find()).isTrue();
        return cost;
    }
}
