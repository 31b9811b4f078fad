package pgahead.postgres.workload;

import io.trino.tpch.CustomerGenerator;
import io.trino.tpch.Distributions;
import io.trino.tpch.LineItemGenerator;
import io.trino.tpch.NationGenerator;
import io.trino.tpch.OrderGenerator;
import io.trino.tpch.PartGenerator;
import io.trino.tpch.PartSupplierGenerator;
import io.trino.tpch.RegionGenerator;
import io.trino.tpch.SupplierGenerator;
import io.trino.tpch.TextPool;
import io.trino.tpch.TpchColumnType;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.DoubleConsumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import pgahead.postgres.client.Session;
import pgahead.util.Units;

/** TPC-H's data and 22 queries, both from Trino's generator. This is no audited TPC-H run. */
public final class TpchSuite implements Suite {
    private static final int QUERIES = 22;
    private static final double BYTES_PER_SCALE = 2.5 * Units.GB;
    private static final long LINE_ITEMS_PER_SCALE = 6_000_000;
    /** Comments are cut from this much text. The standard's 300 MB would be most of the program's memory. */
    private static final int TEXT_BYTES = 8 << 20;
    /** Scans of the largest table, with little else to do. */
    private static final List<Integer> SEARCHED = List.of(6, 14);

    private static final Map<String, String> KEYS = Map.ofEntries(
            Map.entry("region", "r_regionkey"),
            Map.entry("nation", "n_nationkey"),
            Map.entry("part", "p_partkey"),
            Map.entry("supplier", "s_suppkey"),
            Map.entry("partsupp", "ps_partkey, ps_suppkey"),
            Map.entry("customer", "c_custkey"),
            Map.entry("orders", "o_orderkey"),
            Map.entry("lineitem", "l_orderkey, l_linenumber"));
    /** On foreign keys and dates, as the standard allows. */
    private static final List<String> INDEXES = List.of(
            "supplier (s_nationkey)",
            "partsupp (ps_suppkey)",
            "customer (c_nationkey)",
            "orders (o_custkey)",
            "orders (o_orderdate)",
            "lineitem (l_partkey, l_suppkey)",
            "lineitem (l_suppkey)",
            "lineitem (l_shipdate)");

    private final double scale;
    private final int clients;

    public TpchSuite(double scale, int clients) {
        this.scale = scale;
        this.clients = clients;
    }

    @Override
    public long neededBytes() {
        return (long) (scale * BYTES_PER_SCALE);
    }

    @Override
    public void load(Session session, DoubleConsumer progress) throws IOException {
        Distributions words = Distributions.getDefaultDistributions();
        TextPool pool = new TextPool(TEXT_BYTES, words);
        Supplier<TextPool> text = () -> pool;
        LongConsumer quiet = _ -> progress.accept(0);
        copy(session, TpchTable.REGION, new RegionGenerator(words, text), quiet);
        copy(session, TpchTable.NATION, new NationGenerator(words, text), quiet);
        copy(session, TpchTable.SUPPLIER, new SupplierGenerator(scale, 1, 1, words, text), quiet);
        copy(session, TpchTable.CUSTOMER, new CustomerGenerator(scale, 1, 1, words, text), quiet);
        copy(session, TpchTable.PART, new PartGenerator(scale, 1, 1, words, text), quiet);
        copy(session, TpchTable.PART_SUPPLIER, new PartSupplierGenerator(scale, 1, 1, text), quiet);
        copy(session, TpchTable.ORDERS, new OrderGenerator(scale, 1, 1, words, text), quiet);
        copy(
                session,
                TpchTable.LINE_ITEM,
                new LineItemGenerator(scale, 1, 1, words, text),
                rows -> progress.accept(0.2 + 0.5 * rows / (scale * LINE_ITEMS_PER_SCALE)));
        for (String index : INDEXES) {
            progress.accept(0.75 + 0.25 * INDEXES.indexOf(index) / INDEXES.size());
            session.execute("CREATE INDEX ON " + index);
        }
        session.execute("VACUUM (ANALYZE)");
    }

    @Override
    public QuerySet queries() {
        List<Query> all = new ArrayList<>(
                IntStream.rangeClosed(1, QUERIES).mapToObj(this::query).toList());
        List<Query> searched =
                new ArrayList<>(SEARCHED.stream().map(this::query).toList());
        if (clients > 1) {
            Query crowd = Query.crowd(clients, "mixed", client -> query(1 + (5 + 7 * client) % QUERIES));
            all.add(crowd);
            searched.add(crowd);
        }
        return new QuerySet(all, searched, List.of());
    }

    private Query query(int number) {
        try (InputStream resource = TpchTable.class.getResourceAsStream("queries/q" + number + ".sql")) {
            String sql = new String(Objects.requireNonNull(resource).readAllBytes(), StandardCharsets.UTF_8)
                    .replaceAll("(?m)^--.*", "")
                    // Query 15 comes with a view, and query 11 with its fraction for scale 1.
                    .replaceFirst("(?s)CREATE OR REPLACE VIEW (\\w+) AS(.*?);", "WITH $1 AS ($2)")
                    .replace(
                            "* 0.0001",
                            "* 0.0001 / " + BigDecimal.valueOf(scale).toPlainString())
                    .replace(";", "")
                    .strip();
            return Query.of("Q" + number, Query.Kind.TPCH, sql);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static <E extends TpchEntity> void copy(
            Session session, TpchTable<E> table, Iterable<E> rows, LongConsumer progress) throws IOException {
        String name = table.getTableName();
        session.execute("BEGIN");
        session.execute("CREATE TABLE " + name
                + table.getColumns().stream()
                        .map(column -> column.getColumnName() + " " + typeOf(column.getType()))
                        .collect(Collectors.joining(", ", " (", ")")));
        try (Writer out = new BufferedWriter(new OutputStreamWriter(
                session.copyIn("COPY " + name + " FROM STDIN (DELIMITER '|', FREEZE)"), StandardCharsets.UTF_8))) {
            long count = 0;
            for (E row : rows) {
                String line = row.toLine();
                // The generator ends each line with a delimiter.
                out.append(line, 0, line.length() - 1).append('\n');
                if (++count % 10_000 == 0) {
                    progress.accept(count);
                }
            }
        }
        session.execute("ALTER TABLE " + name + " ADD PRIMARY KEY (" + KEYS.get(name) + ")");
        session.execute("COMMIT");
    }

    private static String typeOf(TpchColumnType type) {
        return switch (type.getBase()) {
            case IDENTIFIER -> "bigint";
            case INTEGER -> "int";
            case DATE -> "date";
            // Exact, so that sums do not depend on the order in which a plan adds them.
            case DOUBLE -> "numeric(15, 2)";
            case VARCHAR -> "text";
        };
    }
}
