package pgahead.tune.advice;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.baseline.ScanSettings;

/**
 * The planner's choices on a model table, beside the time that each choice really takes on the measured disk.
 *
 * <p>The planner knows one cost for a random page. It does not know that a bitmap scan prefetches and an index scan
 * does not, nor what is cached, so every {@code random_page_cost} misleads it somewhere: a low one into long nested
 * loops on a cold disk, a high one into scanning a whole table that a few cached look-ups would have served. This model
 * finds how badly, by running the planner's cost formulas over queries of every size.
 *
 * <p>The table has 1 GB, and a B-tree on a column that is unrelated to its order. A column in table order is left out:
 * all plans then read the same pages in a row, whatever the setting. Parallel plans are left out too.
 */
final class PlannerModel {
    /** The cost is for some {@code random_page_cost}; the times do not depend on that. */
    record Plan(String name, double cost, double coldUs, double warmUs) {
        double us(double cacheHit) {
            return cacheHit * warmUs + (1 - cacheHit) * coldUs;
        }
    }

    static final double TABLE_PAGES = 131_072;
    static final double ROWS = TABLE_PAGES * ScanSettings.ROWS_PER_BLOCK;

    private static final double ENTRIES_PER_LEAF = 400;
    private static final double LEAF_PAGES = ROWS / ENTRIES_PER_LEAF;
    private static final double INDEX_LEVELS = 3;
    private static final double SMALLEST_QUERY_ROWS = 30;
    private static final double QUERY_STEP = Math.pow(10, 1.0 / 32);

    // The planner's default costs, in sequential pages.
    private static final double TUPLE_COST = 0.01;
    private static final double INDEX_TUPLE_COST = 0.005;
    private static final double OPERATOR_COST = 0.0025;
    private static final double DESCENT_COST = (Math.log(ROWS) / Math.log(2) + 50 * INDEX_LEVELS) * OPERATOR_COST;
    /** Costs this close count as equal, and the plan that starts sooner wins. */
    private static final double FUZZ = 1.01;

    // Processor time, fitted to PostgreSQL 18; see docs/tune.md.
    private static final double BUFFER_US = 2.0;

    private static final double HIT_US = 0.3;

    private static final double FILTER_ROW_US = 0.06;
    private static final double FETCH_ROW_US = 0.3;
    private static final double DESCENT_US = 1.2;
    private static final double HASH_ROW_US = 0.06;

    private final ColdPageTimes cold;
    private final double warmPageUs;
    /** Half of the pages that are looked up are found in shared buffers. A large scan uses a ring, and finds none. */
    private final double lookUpUs;

    PlannerModel(ColdPageTimes cold, double cachedReadUs) {
        this.cold = cold;
        warmPageUs = cachedReadUs + BUFFER_US;
        lookUpUs = (HIT_US + warmPageUs) / 2;
    }

    /** The most that any query loses by the plan that the planner picks, against its best plan. */
    double worstSlowdown(double randomPageCost, double cacheHit) {
        return queries(randomPageCost).stream()
                .mapToDouble(plans -> pick(plans).us(cacheHit)
                        / plans.stream()
                                .mapToDouble(plan -> plan.us(cacheHit))
                                .min()
                                .orElseThrow())
                .max()
                .orElseThrow();
    }

    /** The most that any query loses by a change of the setting. */
    double worstLoss(double before, double after, double cacheHit) {
        List<List<Plan>> now = queries(before);
        List<List<Plan>> then = queries(after);
        return IntStream.range(0, now.size())
                .mapToDouble(query -> pick(then.get(query)).us(cacheHit)
                        / pick(now.get(query)).us(cacheHit))
                .max()
                .orElseThrow();
    }

    /** Each is a list of its plans. */
    private List<List<Plan>> queries(double randomPageCost) {
        return DoubleStream.iterate(SMALLEST_QUERY_ROWS, rows -> rows < ROWS, rows -> rows * QUERY_STEP)
                .boxed()
                .flatMap(rows -> Stream.of(rangePlans(rows, randomPageCost), joinPlans(rows, randomPageCost)))
                .toList();
    }

    /** The planner's choice among plans listed by how soon they start. */
    static Plan pick(List<Plan> plans) {
        double leastCost = plans.stream().mapToDouble(Plan::cost).min().orElseThrow();
        return plans.stream()
                .filter(plan -> plan.cost() <= FUZZ * leastCost)
                .findFirst()
                .orElseThrow();
    }

    /** The ways to fetch a range of the indexed column. */
    List<Plan> rangePlans(double rows, double randomPageCost) {
        double leaves = Math.ceil(rows / ENTRIES_PER_LEAF);
        double indexCost = leaves * randomPageCost + DESCENT_COST + rows * (INDEX_TUPLE_COST + 2 * OPERATOR_COST);
        // Leaves that were built in order lie in a row, and the kernel reads ahead through them.
        double indexColdUs = INDEX_LEVELS * cold.blockingUs() + leaves * cold.fullScanUs();
        double estimatedPages = estimatedPages(rows, TABLE_PAGES);
        double pages = distinctPages(rows, TABLE_PAGES);
        double rowsUs = leaves * lookUpUs + rows * FETCH_ROW_US;

        List<Plan> plans = new ArrayList<>();
        double indexWarmUs = rowsUs + rows * lookUpUs;
        plans.add(new Plan(
                "index scan",
                indexCost + estimatedPages * randomPageCost + rows * TUPLE_COST,
                indexWarmUs + indexColdUs + pages * cold.blockingUs(),
                indexWarmUs));
        plans.add(fullScan("sequential scan", ROWS * 2 * OPERATOR_COST, 0));
        double pageCost = randomPageCost - (randomPageCost - 1) * Math.sqrt(estimatedPages / TABLE_PAGES);
        double bitmapWarmUs = rowsUs + pages * lookUpUs;
        plans.add(new Plan(
                "bitmap scan",
                indexCost + estimatedPages * pageCost + rows * (TUPLE_COST + 2.1 * OPERATOR_COST),
                indexColdUs + cold.blockingUs() + Math.max(bitmapWarmUs, pages * cold.bitmapUs(pages / TABLE_PAGES)),
                bitmapWarmUs));
        return plans;
    }

    /** The ways to join keys that each match one row. */
    List<Plan> joinPlans(double keys, double randomPageCost) {
        double estimatedReads = estimatedPages(keys, TABLE_PAGES) + estimatedPages(keys, LEAF_PAGES);
        double reads = distinctPages(keys, TABLE_PAGES) + distinctPages(keys, LEAF_PAGES);
        double loopWarmUs = keys * (DESCENT_US + FETCH_ROW_US) + (keys + distinctPages(keys, LEAF_PAGES)) * lookUpUs;
        return List.of(
                new Plan(
                        "nested loop",
                        estimatedReads * randomPageCost
                                + keys * (DESCENT_COST + INDEX_TUPLE_COST + OPERATOR_COST + 2 * TUPLE_COST),
                        loopWarmUs + reads * cold.blockingUs(),
                        loopWarmUs),
                fullScan(
                        "hash join",
                        ROWS * 1.5 * OPERATOR_COST + keys * (OPERATOR_COST + 2 * TUPLE_COST),
                        (ROWS + keys) * HASH_ROW_US));
    }

    private Plan fullScan(String name, double furtherCost, double furtherUs) {
        double warmUs = TABLE_PAGES * warmPageUs + ROWS * FILTER_ROW_US + furtherUs;
        return new Plan(
                name,
                TABLE_PAGES + ROWS * TUPLE_COST + furtherCost,
                Math.max(warmUs, TABLE_PAGES * cold.fullScanUs()),
                warmUs);
    }

    /** The planner's estimate, after Mackert and Lohman, for a relation that fits in {@code effective_cache_size}. */
    private static double estimatedPages(double fetches, double pages) {
        return Math.ceil(Math.min(pages, 2 * pages * fetches / (2 * pages + fetches)));
    }

    private static double distinctPages(double fetches, double pages) {
        return -pages * Math.expm1(-fetches / pages);
    }
}
