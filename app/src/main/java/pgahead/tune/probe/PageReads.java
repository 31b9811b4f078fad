package pgahead.tune.probe;

import static pgahead.util.Units.format;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import pgahead.postgres.client.Plan;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.settings.Feature;
import pgahead.util.UntrustedException;
import tools.jackson.databind.JsonNode;

/** Reads a table's pages through one session, timed by the server, each statement only after its plan is checked. */
final class PageReads {
    /** On the server's clock. */
    record Fetch(double startUs, double endUs) {
        double us() {
            return endUs - startUs;
        }
    }

    /**
     * @param reads how many of the fetches missed shared buffers
     * @param servedUs when its transaction began, which a pooler may have delayed
     */
    record Batch(List<Fetch> fetches, long reads, double servedUs) {
        double startUs() {
            return fetches.getFirst().startUs();
        }

        double endUs() {
            return fetches.getLast().endUs();
        }
    }

    record Stretch(double us, long reads) {}

    static final double NO_LIMIT_US = Double.POSITIVE_INFINITY;

    private static final Duration STATEMENT_TIME = Duration.ofSeconds(20);
    private static final Map<String, String> PLAIN_PLANS = Map.ofEntries(
            Map.entry("max_parallel_workers_per_gather", "0"),
            Map.entry("jit", "off"),
            Map.entry("synchronize_seqscans", "off"),
            Map.entry("enable_tidscan", "on"),
            Map.entry("enable_indexscan", "off"),
            Map.entry("enable_indexonlyscan", "off"),
            Map.entry("enable_bitmapscan", "off"),
            Map.entry("random_page_cost", "1"),
            Map.entry("seq_page_cost", "1"));

    private final Session session;
    private final ProbedTable table;
    private boolean scansDirtyPages;

    PageReads(Session session, ProbedTable table) {
        this.session = session;
        this.table = table;
        scansDirtyPages = table.writtenSinceVacuum();
    }

    Batch fetch(long[] pages) throws IOException {
        return fetch(pages, 0, NO_LIMIT_US);
    }

    /** Begins at a time on the server's clock, so that sessions can begin together, and skips the pages left at the limit. */
    Batch fetch(long[] pages, double startUs, double limitUs) throws IOException {
        // No row has this number, so the page is read and nothing on it is looked at or marked.
        String tids = LongStream.of(pages)
                .mapToObj(page -> "\"(" + page + ",65535)\"")
                .collect(Collectors.joining(","));
        // EXPLAIN returns no rows, and only it counts dirtied pages; so the times leave through a setting.
        // Its inputs come through settings too, so that pg_stat_statements sees one statement and not one for each
        // batch.
        String sql = format("""
                SELECT set_config('pgahead.times', string_agg((extract(epoch FROM before) * 1e6)::bigint || ' ' || (extract(epoch FROM after) * 1e6)::bigint, ','), true),
                       count(found)
                FROM (SELECT clock_timestamp() AS before, (SELECT 1 FROM ONLY %s AS probed WHERE probed.ctid = wanted.pgahead_tid) AS found, clock_timestamp() AS after
                      FROM unnest(current_setting('pgahead.pages')::tid[]) AS wanted (pgahead_tid)
                      WHERE (SELECT pg_sleep_until(to_timestamp(current_setting('pgahead.start')::float8))::text) IS NOT NULL AND clock_timestamp() < to_timestamp(current_setting('pgahead.end')::float8) OFFSET 0) AS fetches""", table.name());
        return session.rolledBack(true, STATEMENT_TIME, () -> {
            JsonNode report = run(
                    sql,
                    "Tid Scan",
                    Map.of(
                            "pgahead.pages",
                            "{" + tids + "}",
                            "pgahead.start",
                            format("%.6f", startUs / 1e6),
                            "pgahead.end",
                            format("%.6f", (startUs + limitUs) / 1e6)));
            if (dirtiedPages(report)) {
                throw new UntrustedException("fetching pages of " + table.name()
                        + " dirtied some, so the measuring stopped; VACUUM it, or name another with --table");
            }
            Row row = session.rows(
                            "SELECT current_setting('pgahead.times') AS times, extract(epoch FROM now()) * 1e6 AS served_us")
                    .getFirst();
            return new Batch(
                    Stream.of(row.text("times").split(",", -1))
                            .filter(pair -> !pair.isEmpty())
                            .map(pair -> pair.split(" ", 2))
                            .map(times -> new Fetch(Double.parseDouble(times[0]), Double.parseDouble(times[1])))
                            .toList(),
                    report.at("/Plan/Shared Read Blocks").asLong(),
                    row.decimal("served_us"));
        });
    }

    /**
     * Reads pages in their order. Where a scan would dirty them they are fetched instead, which looks at no row and
     * which the kernel reads ahead of all the same. A scan on 13 cannot begin in the middle, so there it passes again over the
     * pages before {@code firstPage}, which are in its buffers or cached.
     */
    Stretch scan(long firstPage, long endPage, int version) throws IOException {
        if (scansDirtyPages) {
            Batch batch = fetch(LongStream.range(firstPage, endPage).toArray());
            return new Stretch(batch.endUs() - batch.startUs(), batch.reads());
        }
        String rows = Feature.TID_RANGE_SCAN.isIn(version)
                ? format("WHERE ctid >= '(%d,0)' AND ctid < '(%d,0)'", firstPage, endPage)
                : "LIMIT " + Math.round(endPage * table.rowsPerPage());
        JsonNode report = session.rolledBack(
                true,
                STATEMENT_TIME,
                () -> run(
                        "SELECT count(*) FROM (SELECT FROM ONLY " + table.name() + " " + rows + ") AS stretch",
                        Feature.TID_RANGE_SCAN.isIn(version) ? "Tid Range Scan" : "Seq Scan",
                        Map.of()));
        scansDirtyPages = dirtiedPages(report);
        return new Stretch(
                1e3 * report.path("Execution Time").asDouble(),
                report.at("/Plan/Shared Read Blocks").asLong());
    }

    double serverClockUs() throws IOException {
        return Double.parseDouble(session.value("SELECT extract(epoch FROM pg_catalog.clock_timestamp()) * 1e6"));
    }

    private JsonNode run(String sql, String scan, Map<String, String> inputs) throws IOException {
        Map<String, String> settings = new HashMap<>(PLAIN_PLANS);
        settings.put("search_path", "pg_catalog");
        settings.putAll(inputs);
        session.setLocal(settings);
        List<String> steps = Plan.of(session, sql).steps();
        if (steps.size() != 1 || !steps.getFirst().startsWith(scan + " on ")) {
            throw new IOException("the server would read " + table.name() + " by " + steps + " and not by a " + scan
                    + ", so that was not run");
        }
        return Plan.explain(session, "ANALYZE, BUFFERS, TIMING OFF", sql);
    }

    private static boolean dirtiedPages(JsonNode report) {
        return report.at("/Plan/Shared Dirtied Blocks").asLong() > 0;
    }
}
