package pgahead.tune.advice;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import pgahead.postgres.readahead.ScanSettings;
import pgahead.postgres.settings.ContextSetting;
import pgahead.util.Units;

/**
 * The planner's choices on a model table, beside the time that each choice really takes on the measured disk.
 *
 * <p>The planner knows one cost for a random page. It does not know that a bitmap scan prefetches and an index scan
 * does not, nor what is cached, so every {@code random_page_cost} misleads it somewhere: a low one into long nested
 * loops on a cold disk, a high one into scanning a whole table that a few cached look-ups would have served. This model
 * finds how badly, by running the planner's cost formulas over queries of every size.
 *
 * <p>The table has 1 GB, or the size of the server's largest if that is less, and a B-tree on a column that is unrelated to its order. A column in table order is left out:
 * all plans then read the same pages in a row, whatever the setting. Parallel plans are left out too.
 */
final class PlannerModel {
    /** The cost is for some {@code random_page_cost}; the times do not depend on that. */
    record Plan(String name, double cost, double coldUs, double warmUs) {
        double us(double cacheHit) {
            return cacheHit * warmUs + (1 - cacheHit) * coldUs;
        }
    }

    /** The server's costs for rows and operators, in sequential pages. */
    record CpuCosts(double tuple, double indexTuple, double operator) {
        static CpuCosts of(ServerFacts server) {
            double page = server.number(ContextSetting.SEQ_PAGE_COST);
            return new CpuCosts(
                    server.number(ContextSetting.CPU_TUPLE_COST) / page,
                    server.number(ContextSetting.CPU_INDEX_TUPLE_COST) / page,
                    server.number(ContextSetting.CPU_OPERATOR_COST) / page);
        }
    }

    /** One query's time under two values of the setting. */
    record Difference(String query, double rows, double beforeUs, double afterUs) {
        double savedUs() {
            return beforeUs - afterUs;
        }
    }

    /** A larger table would only make the same gains larger. */
    static final long USUAL_BYTES = Units.GB;

    private static final double ENTRIES_PER_LEAF = 400;
    private static final double INDEX_LEVELS = 3;
    private static final double SMALLEST_QUERY_ROWS = 30;
    private static final double QUERY_STEP = Math.pow(10, 1.0 / 32);

    /** Costs this close count as equal, and the plan that starts sooner wins. */
    private static final double FUZZ = 1.01;

    // Processor time, in round figures fitted to PostgreSQL 18. A cached page is one from the kernel's cache, and a hit
    // one in shared buffers.
    private static final double CACHED_PAGE_US = 3.5;

    private static final double HIT_US = 0.3;

    private static final double FILTER_ROW_US = 0.06;
    private static final double FETCH_ROW_US = 0.3;
    private static final double DESCENT_US = 1.2;
    private static final double HASH_ROW_US = 0.06;

    /** Half of the pages that are looked up are found in shared buffers. A large scan uses a ring, and finds none. */
    private static final double LOOK_UP_US = (HIT_US + CACHED_PAGE_US) / 2;

    private final ColdPageTimes cold;
    private final CpuCosts cpu;
    private final double tablePages;
    private final double tableRows;
    private final double leafPages;
    private final double descentCost;

    /** Each tenfold range of sizes has as many queries. */
    private final List<Double> queryRows;

    PlannerModel(ColdPageTimes cold, CpuCosts cpu, long tableBytes) {
        this.cold = cold;
        this.cpu = cpu;
        tablePages = (double) tableBytes / Units.BLOCK_BYTES;
        tableRows = tablePages * ScanSettings.ROWS_PER_BLOCK;
        leafPages = tableRows / ENTRIES_PER_LEAF;
        descentCost = (Math.log(tableRows) / Math.log(2) + 50 * INDEX_LEVELS) * cpu.operator();
        queryRows = DoubleStream.iterate(SMALLEST_QUERY_ROWS, rows -> rows < tableRows, rows -> rows * QUERY_STEP)
                .boxed()
                .toList();
    }

    /** The mean time of all queries under the plans that the planner picks. The cost is in sequential pages. */
    double meanUs(double randomPageCost, double cacheHit) {
        return differences(randomPageCost, randomPageCost, cacheHit)
                .mapToDouble(Difference::afterUs)
                .average()
                .orElseThrow();
    }

    /** Of the range queries and of the joins, the one that saves most time by a change of the setting. */
    List<Difference> greatestGains(double before, double after, double cacheHit) {
        return differences(before, after, cacheHit)
                .collect(Collectors.toMap(
                        Difference::query,
                        next -> next,
                        (one, other) -> one.savedUs() >= other.savedUs() ? one : other,
                        LinkedHashMap::new))
                .values()
                .stream()
                .toList();
    }

    /** The most time that any query saves by a change of the setting. */
    double mostSavedUs(double before, double after, double cacheHit) {
        return differences(before, after, cacheHit)
                .mapToDouble(Difference::savedUs)
                .max()
                .orElseThrow();
    }

    private Stream<Difference> differences(double before, double after, double cacheHit) {
        return queryRows.stream()
                .flatMap(rows -> Stream.of(
                        new Difference(
                                "range query",
                                rows,
                                pick(rangePlans(rows, before)).us(cacheHit),
                                pick(rangePlans(rows, after)).us(cacheHit)),
                        new Difference(
                                "join",
                                rows,
                                pick(joinPlans(rows, before)).us(cacheHit),
                                pick(joinPlans(rows, after)).us(cacheHit))));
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
        double indexCost = leaves * randomPageCost + descentCost + rows * (cpu.indexTuple() + 2 * cpu.operator());
        // Leaves that were built in order lie in a row, and the kernel reads ahead through them.
        double indexColdUs = INDEX_LEVELS * cold.blockingUs() + leaves * cold.fullScanUs();
        double estimatedPages = estimatedPages(rows, tablePages);
        double pages = distinctPages(rows, tablePages);
        double rowsUs = leaves * LOOK_UP_US + rows * FETCH_ROW_US;

        List<Plan> plans = new ArrayList<>();
        double indexWarmUs = rowsUs + rows * LOOK_UP_US;
        plans.add(new Plan(
                "index scan",
                indexCost + estimatedPages * randomPageCost + rows * cpu.tuple(),
                indexWarmUs + indexColdUs + pages * cold.blockingUs(),
                indexWarmUs));
        plans.add(fullScan("sequential scan", tableRows * 2 * cpu.operator(), 0));
        double pageCost = randomPageCost - (randomPageCost - 1) * Math.sqrt(estimatedPages / tablePages);
        double bitmapWarmUs = rowsUs + pages * LOOK_UP_US;
        plans.add(new Plan(
                "bitmap scan",
                indexCost + estimatedPages * pageCost + rows * (cpu.tuple() + 2.1 * cpu.operator()),
                indexColdUs + cold.blockingUs() + Math.max(bitmapWarmUs, pages * cold.bitmapUs(pages / tablePages)),
                bitmapWarmUs));
        return plans;
    }

    /** The ways to join keys that each match one row. */
    List<Plan> joinPlans(double keys, double randomPageCost) {
        double estimatedReads = estimatedPages(keys, tablePages) + estimatedPages(keys, leafPages);
        double reads = distinctPages(keys, tablePages) + distinctPages(keys, leafPages);
        double loopWarmUs = keys * (DESCENT_US + FETCH_ROW_US) + (keys + distinctPages(keys, leafPages)) * LOOK_UP_US;
        return List.of(
                new Plan(
                        "nested loop",
                        estimatedReads * randomPageCost
                                + keys * (descentCost + cpu.indexTuple() + cpu.operator() + 2 * cpu.tuple()),
                        loopWarmUs + reads * cold.blockingUs(),
                        loopWarmUs),
                fullScan(
                        "hash join",
                        tableRows * 1.5 * cpu.operator() + keys * (cpu.operator() + 2 * cpu.tuple()),
                        (tableRows + keys) * HASH_ROW_US));
    }

    private Plan fullScan(String name, double furtherCost, double furtherUs) {
        double warmUs = tablePages * CACHED_PAGE_US + tableRows * FILTER_ROW_US + furtherUs;
        return new Plan(
                name,
                tablePages + tableRows * cpu.tuple() + furtherCost,
                Math.max(warmUs, tablePages * cold.fullScanUs()),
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
