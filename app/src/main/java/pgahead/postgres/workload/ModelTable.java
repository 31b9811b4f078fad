package pgahead.postgres.workload;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.DoubleConsumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import pgahead.measure.BlockPattern;
import pgahead.measure.Shuffle;
import pgahead.postgres.client.Session;
import pgahead.postgres.readahead.ScanSettings;
import pgahead.util.Units;

/**
 * The table of the published bitmap-scan experiment: 27 rows a page, and one value from 0 to 999 a page. It has a column
 * for each layout, so that one load serves them all, and a unique {@code id} that is unrelated to the rows' order.
 */
public record ModelTable(String name, int pages) {
    public static final List<BlockPattern> LAYOUTS = List.of(
            BlockPattern.RANDOM,
            BlockPattern.RANDOM_8,
            BlockPattern.RANDOM_32,
            BlockPattern.SEQUENTIAL,
            BlockPattern.ALTERNATING);
    public static final List<Double> FRACTIONS = List.of(0.01, 0.05, 0.10, 0.25, 0.50, 0.75);

    public static final double LEAST_FRACTION = 0.001;
    /** The rows' ids have to fit in an int. */
    public static final long MAX_BYTES = 512 * Units.GB;

    private static final int VALUES = 1000;
    /** With the other columns and the headers, a row has 300 bytes. */
    private static final int PADDING_BYTES = 240;

    private static final int LONGEST_RUN_PAGES = 32;
    /** Larger than any table's count of rows, so that its multiples visit them all. */
    private static final long PRIME = 2_654_435_761L;

    /** The padding is named, so that no index can answer alone. */
    private static final String SELECT = "SELECT count(*), sum(id), sum(length(padding)) FROM ";

    private static final long SEED = 20_200_310;
    private static final int PAGES_PER_REPORT = 1024;

    public static ModelTable ofBytes(String name, long bytes) {
        return new ModelTable(name, Math.toIntExact(bytes / Units.BLOCK_BYTES / LONGEST_RUN_PAGES * LONGEST_RUN_PAGES));
    }

    public long bytes() {
        return (long) pages * Units.BLOCK_BYTES;
    }

    long rows() {
        return (long) pages * ScanSettings.ROWS_PER_BLOCK;
    }

    /** With indexes, and the files in which they are sorted. */
    public long neededBytes() {
        return bytes() * 3 / 2;
    }

    public void load(Session session, List<BlockPattern> indexed, DoubleConsumer progress) throws IOException {
        session.execute("BEGIN");
        session.execute("CREATE TABLE " + name + " ("
                + LAYOUTS.stream().map(layout -> column(layout) + " int, ").collect(Collectors.joining())
                + "id int, padding bytea)");
        // Frozen, or the first readers would write hint bits.
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(
                session.copyIn("COPY " + name + " FROM STDIN (FORMAT binary, FREEZE)"), 1 << 16))) {
            writeRows(out, share -> progress.accept(0.6 * share));
        }
        session.execute("CREATE UNIQUE INDEX " + name + "_id ON " + name + " (id)");
        for (BlockPattern layout : indexed) {
            progress.accept(0.7 + 0.3 * indexed.indexOf(layout) / indexed.size());
            session.execute(
                    "CREATE INDEX " + name + "_" + column(layout) + " ON " + name + " (" + column(layout) + ")");
        }
        session.execute("COMMIT");
        session.execute("VACUUM (ANALYZE) " + name);
    }

    /** The other side of the joins: every id once, in a scattered order. */
    void loadKeys(Session session) throws IOException {
        session.execute("CREATE TABLE " + name + "_keys AS SELECT n, (n::bigint * " + PRIME + " % " + rows()
                + ")::int AS key FROM generate_series(1, " + rows() + ") AS n");
        session.execute("CREATE UNIQUE INDEX " + name + "_keys_n ON " + name + "_keys (n)");
        session.execute("VACUUM (FREEZE, ANALYZE) " + name + "_keys");
    }

    /** Each client reads other pages, for as long as there are any. */
    public Query bitmapScan(BlockPattern layout, double fraction, int client) {
        int width = valuesIn(fraction);
        int first = client % (VALUES / width) * width;
        boolean scattered = fraction <= 0.1 && (layout == BlockPattern.RANDOM || layout == BlockPattern.RANDOM_8);
        return Query.of(
                        layout + " " + Units.exactPercent(fraction),
                        scattered ? Query.Kind.SCATTERED : Query.Kind.DENSE,
                        select(column(layout) + " BETWEEN " + first + " AND " + (first + width - 1)))
                .with(Query.without("seqscan", "indexscan"));
    }

    /** What the first client's bitmap scan reads. */
    public long pagesMatching(BlockPattern layout, double fraction) {
        return IntStream.range(0, pages)
                .map(valuesByPage(layout))
                .filter(value -> value < valuesIn(fraction))
                .count();
    }

    Query fullScan() {
        return Query.of("full scan", Query.Kind.FULL, select("id % 100 = 0"))
                .with(Query.without("indexscan", "bitmapscan"));
    }

    Query indexScan(double share, int client) {
        long count = count(share);
        return Query.of(
                        "index scan " + Units.exactPercent(share),
                        Query.Kind.INDEX,
                        select("id BETWEEN " + client * count + " AND " + ((client + 1) * count - 1)))
                .with(Query.without("seqscan", "bitmapscan"));
    }

    Query range(double share) {
        return Query.of("range " + Units.exactPercent(share), Query.Kind.RANGE, select("id < " + count(share)));
    }

    /** The keys are scattered over the index too. */
    Query join(double share) {
        return Query.of(
                "join " + Units.exactPercent(share),
                Query.Kind.JOIN,
                SELECT + name + " JOIN " + name + "_keys ON id = key WHERE n <= " + count(share));
    }

    /** ANALYZE reads 300 pages for each point of its target. */
    Query analyze(double fraction) {
        return Query.of("ANALYZE", Query.Kind.MAINTENANCE, "ANALYZE " + name + " (id)")
                .with(Map.of(
                        "default_statistics_target",
                        String.valueOf(Math.clamp(Math.round(fraction * pages / 300), 1, 10_000))));
    }

    private String select(String condition) {
        return SELECT + name + " WHERE " + condition;
    }

    private static int valuesIn(double fraction) {
        return (int) Math.max(1, Math.round(fraction * VALUES));
    }

    private long count(double share) {
        return Math.max(1, Math.round(share * rows()));
    }

    private static String column(BlockPattern layout) {
        return layout.name().toLowerCase(Locale.ROOT);
    }

    private void writeRows(DataOutputStream out, DoubleConsumer progress) throws IOException {
        List<IntUnaryOperator> columns =
                LAYOUTS.stream().map(this::valuesByPage).toList();
        Shuffle ids = new Shuffle(rows(), SEED);
        SplittableRandom random = new SplittableRandom(SEED);
        byte[] padding = new byte[PADDING_BYTES];
        out.write("PGCOPY\n\377\r\n\0".getBytes(StandardCharsets.ISO_8859_1));
        out.writeLong(0);
        for (int page = 0; page < pages; page++) {
            if (page % PAGES_PER_REPORT == 0) {
                progress.accept((double) page / pages);
            }
            for (int row = 0; row < ScanSettings.ROWS_PER_BLOCK; row++) {
                out.writeShort(columns.size() + 2);
                for (IntUnaryOperator values : columns) {
                    out.writeInt(Integer.BYTES);
                    out.writeInt(values.applyAsInt(page));
                }
                out.writeInt(Integer.BYTES);
                out.writeInt((int) ids.next());
                // Storage that compresses must not be able to shrink the table.
                random.nextBytes(padding);
                out.writeInt(PADDING_BYTES);
                out.write(padding);
            }
        }
        out.writeShort(-1);
    }

    /** By rank and not by chance, so that a fraction is exact in a small table too. */
    private IntUnaryOperator valuesByPage(BlockPattern layout) {
        return switch (layout) {
            case RANDOM -> shuffledRuns(1);
            case RANDOM_8 -> shuffledRuns(8);
            case RANDOM_32 -> shuffledRuns(LONGEST_RUN_PAGES);
            case SEQUENTIAL -> page -> valueOf(page, pages);
            case ALTERNATING -> page -> valueOf(page / 2 + page % 2 * (pages / 2), pages);
            case INDEX, TRACE -> throw new IllegalArgumentException(layout + " is not a layout");
        };
    }

    private IntUnaryOperator shuffledRuns(int runPages) {
        int runs = pages / runPages;
        Shuffle ranks = new Shuffle(runs, SEED + runPages);
        int[] values =
                IntStream.range(0, runs).map(_ -> valueOf(ranks.next(), runs)).toArray();
        return page -> values[page / runPages];
    }

    private static int valueOf(long rank, int count) {
        return (int) (rank * VALUES / count);
    }
}
