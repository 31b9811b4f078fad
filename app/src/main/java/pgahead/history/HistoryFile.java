package pgahead.history;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import pgahead.measure.FreeSpace;
import pgahead.result.PackedJson;
import pgahead.util.BadInputException;
import pgahead.util.Io;
import pgahead.util.Units;
import pgahead.watch.Stretch;
import pgahead.watch.WaitKind;

/** The history's tables; docs/reference.md describes them. Old minutes leave by their number and not by their age, so a clock that jumps ahead removes none. */
final class HistoryFile implements AutoCloseable {
    /** A minute, by its place in the order of writing. */
    record Entry(long serial, Minute minute) {}

    static final String NAME = "history.db";
    static final int KEPT_MINUTES = 14 * 24 * 60;

    /** With the sums, 14 days of rows of these sizes take about 400 MB. */
    static final int MINUTE_BYTES = 15_000;

    private static final int SUM_BYTES = 24_000;
    private static final long MOST_BYTES = 460 * Units.MB;
    private static final int KEPT_EVENTS = 50_000;
    private static final int FORMAT = 1;

    /** "PGAH". */
    private static final int APPLICATION_ID = 0x50474148;

    private static final int QUERY_BYTES = Long.BYTES + 3 * Float.BYTES;
    private static final List<WaitKind> WAITS = List.of(WaitKind.values());
    private static final List<String> COLUMNS = Stream.concat(
                    Stream.of(
                            "serial",
                            "minute",
                            "watched_s",
                            "queries",
                            "disk_reads",
                            "disk_mb",
                            "disk_read_s",
                            "disk_at_limit",
                            "lag_bytes",
                            "replay_held_back",
                            "saved_s",
                            "query_blocks",
                            "replay_blocks"),
                    WAITS.stream().map(wait -> wait.name().toLowerCase(Locale.ROOT) + "_s"))
            .toList();

    private final Path directory;
    private final Sqlite database;

    private HistoryFile(Path directory, boolean create) throws IOException {
        this.directory = directory;
        database = new Sqlite(directory.resolve(NAME), create);
    }

    static HistoryFile forWriting(Path directory) throws IOException {
        return open(directory, true, file -> {
            if (file.isBlank()) {
                file.write(file::create);
            }
        });
    }

    /** It shows one moment, and holds the agent's writing up until it is closed. */
    static HistoryFile forReading(Path directory) throws IOException {
        return open(directory, false, file -> {
            file.database.execute("BEGIN");
            if (file.isBlank()) {
                throw new IOException("nothing has been recorded in " + directory + " yet");
            }
        });
    }

    private static HistoryFile open(Path directory, boolean create, Io.Consumer<HistoryFile> preparation)
            throws IOException {
        HistoryFile file = new HistoryFile(directory, create);
        try {
            preparation.accept(file);
            if (file.database.number("PRAGMA application_id") != APPLICATION_ID) {
                throw new BadInputException(directory.resolve(NAME) + " is another program's database");
            }
            long format = file.database.number("PRAGMA user_version");
            if (format != FORMAT) {
                throw new BadInputException(
                        directory.resolve(NAME) + " has format " + format + ", and this pgahead knows format " + FORMAT
                                + "; use the version that wrote it, or a newer one");
            }
            return file;
        } catch (IOException | RuntimeException failure) {
            file.close();
            throw failure;
        }
    }

    private boolean isBlank() throws IOException {
        return database.number("SELECT count(*) FROM sqlite_schema") == 0;
    }

    private void create() throws IOException {
        database.execute("CREATE TABLE minutes (serial INTEGER PRIMARY KEY, "
                + String.join(" NOT NULL, ", COLUMNS.subList(1, COLUMNS.size())) + " NOT NULL)");
        database.execute("CREATE INDEX minutes_by_time ON minutes (minute)");
        database.execute(
                "CREATE TABLE sums (level INTEGER NOT NULL, number INTEGER NOT NULL, packed BLOB NOT NULL, PRIMARY KEY (level, number))");
        database.execute("CREATE TABLE events (at_ms INTEGER NOT NULL, serial INTEGER NOT NULL, packed BLOB NOT NULL)");
        database.execute("CREATE TABLE server (only INTEGER PRIMARY KEY, packed BLOB NOT NULL)");
        database.execute("PRAGMA application_id = " + APPLICATION_ID);
        database.execute("PRAGMA user_version = " + FORMAT);
    }

    /** All of it or none. The file never grows into the space that is left for others. After a failure it must be closed. */
    void write(Io.Action changes) throws IOException {
        database.execute("PRAGMA max_page_count = "
                + (database.number("PRAGMA page_count")
                        + Math.max(
                                1,
                                Math.min(MOST_BYTES, FreeSpace.in(directory).roomBytes())
                                        / database.number("PRAGMA page_size"))
                        - 1));
        database.inTransaction(changes);
    }

    void add(Minute minute, byte[] packedStretch) throws IOException {
        long serial = nextSerial();
        List<Object> values = new ArrayList<>(List.of(
                serial,
                minute.epochMinute(),
                minute.seconds(),
                packed(minute.queries()),
                minute.diskReads(),
                minute.diskMb(),
                minute.diskReadSeconds(),
                minute.diskAtLimit(),
                minute.lagBytes(),
                minute.replayHeldBack(),
                minute.prefetched().savedSeconds(),
                minute.prefetched().queryBlocks(),
                minute.prefetched().replayBlocks()));
        WAITS.forEach(wait -> values.add(minute.secondsByWait().getOrDefault(wait, 0.0)));
        database.execute("INSERT INTO minutes VALUES (?" + ", ?".repeat(values.size() - 1) + ")", values.toArray());
        database.execute("INSERT INTO sums VALUES (0, ?, ?)", serial, packedStretch);
        for (Block block : Block.endingWith(serial)) {
            Optional<Stretch> sum = sumOf(block.parts(), _ -> {});
            if (sum.isPresent()) {
                database.execute(
                        "INSERT INTO sums VALUES (?, ?, ?)",
                        block.level(),
                        block.number(),
                        sum.get().packed(SUM_BYTES));
            }
        }
        while (serial >= KEPT_MINUTES && holdsTooMuch()) {
            removeOldestMinute();
        }
        while (usedBytes() > MOST_BYTES && database.number("SELECT min(serial) FROM minutes") < serial) {
            removeOldestMinute();
        }
    }

    void add(Event event) throws IOException {
        database.execute(
                "INSERT INTO events VALUES (?, ?, ?)", event.at().toEpochMilli(), nextSerial(), PackedJson.pack(event));
        database.execute("DELETE FROM events WHERE rowid <= (SELECT max(rowid) FROM events) - ?", KEPT_EVENTS);
    }

    void set(ServerState state) throws IOException {
        database.execute("REPLACE INTO server VALUES (1, ?)", (Object) PackedJson.pack(state.withoutTexts()));
    }

    Optional<ServerState> serverState() throws IOException {
        return unpacked(ServerState.class, "SELECT packed FROM server").findFirst();
    }

    /** From the first minute to the last. */
    Optional<Span> extent() throws IOException {
        return database
                .rows(
                        row -> new Span(
                                Instant.ofEpochSecond(60 * row.getLong(1)),
                                Instant.ofEpochSecond(60 * (row.getLong(2) + 1))),
                        "SELECT min(minute), max(minute) FROM minutes HAVING count(*) > 0")
                .stream()
                .findFirst();
    }

    /** In the order of time. */
    List<Entry> minutesOf(Span span) throws IOException {
        return database.rows(
                HistoryFile::entryOf,
                "SELECT " + String.join(", ", COLUMNS)
                        + " FROM minutes WHERE minute >= ? AND minute < ? ORDER BY minute, serial",
                span.firstMinute(),
                span.endMinute());
    }

    List<Event> eventsOf(Span span) throws IOException {
        return unpacked(
                        Event.class,
                        "SELECT packed FROM events WHERE at_ms >= ? AND at_ms < ? ORDER BY at_ms, rowid",
                        60_000 * span.firstMinute(),
                        60_000 * span.endMinute())
                .toList();
    }

    /** A minute that is damaged is left out, and given to {@code damaged}. */
    Optional<Stretch> sumOf(List<Block> blocks, Consumer<Block> damaged) throws IOException {
        return Stretch.sumOf(
                blocks,
                block -> database
                        .rows(
                                row -> row.getBytes(1),
                                "SELECT packed FROM sums WHERE level = ? AND number = ?",
                                block.level(),
                                block.number())
                        .stream()
                        .findFirst(),
                block -> {
                    if (block.level() == 0) {
                        damaged.accept(block);
                    }
                    return block.parts();
                });
    }

    long usedBytes() throws IOException {
        return (database.number("PRAGMA page_count") - database.number("PRAGMA freelist_count"))
                * database.number("PRAGMA page_size");
    }

    @Override
    public void close() throws IOException {
        database.close();
    }

    private long nextSerial() throws IOException {
        return database.number("SELECT coalesce(max(serial) + 1, 0) FROM minutes");
    }

    private boolean holdsTooMuch() throws IOException {
        return database.number("SELECT count(DISTINCT minute) FROM minutes") > KEPT_MINUTES + 1;
    }

    private void removeOldestMinute() throws IOException {
        long oldest = database.number("SELECT min(serial) FROM minutes");
        database.execute("DELETE FROM minutes WHERE serial = ?", oldest);
        database.execute("DELETE FROM events WHERE serial <= ?", oldest);
        for (int level = 0; level <= Block.TOP_LEVEL; level++) {
            database.execute("DELETE FROM sums WHERE level = ? AND number <= ?", level, oldest / Block.sizeAt(level));
        }
    }

    private <T extends Record> Stream<T> unpacked(Class<T> type, String sql, Object... parameters) throws IOException {
        return database.rows(row -> row.getBytes(1), sql, parameters).stream()
                .flatMap(packed -> PackedJson.unpack(packed, type).stream());
    }

    private static byte[] packed(List<Stretch.QueryTime> queries) {
        ByteBuffer bytes = ByteBuffer.allocate(QUERY_BYTES * queries.size());
        queries.forEach(query -> bytes.putLong(query.key())
                .putFloat((float) query.seconds())
                .putFloat((float) query.lockSeconds())
                .putFloat((float) query.readSeconds()));
        return bytes.array();
    }

    /** By the order of {@link #COLUMNS}, since a name is looked up for each value. */
    private static Entry entryOf(ResultSet row) throws SQLException {
        List<Stretch.QueryTime> queries = new ArrayList<>();
        for (ByteBuffer bytes = ByteBuffer.wrap(Objects.requireNonNullElse(row.getBytes(4), new byte[0]));
                bytes.remaining() >= QUERY_BYTES; ) {
            queries.add(new Stretch.QueryTime(bytes.getLong(), bytes.getFloat(), bytes.getFloat(), bytes.getFloat()));
        }
        Map<WaitKind, Double> waits = new EnumMap<>(WaitKind.class);
        for (int at = 0; at < WAITS.size(); at++) {
            waits.put(WAITS.get(at), row.getDouble(COLUMNS.size() - WAITS.size() + at + 1));
        }
        return new Entry(
                row.getLong(1),
                MinuteBuilder.builder()
                        .epochMinute(row.getLong(2))
                        .seconds(row.getDouble(3))
                        .queries(queries)
                        .diskReads(row.getDouble(5))
                        .diskMb(row.getDouble(6))
                        .diskReadSeconds(row.getDouble(7))
                        .diskAtLimit(row.getBoolean(8))
                        .lagBytes(row.getLong(9))
                        .replayHeldBack(row.getBoolean(10))
                        .prefetched(new Prefetched(row.getDouble(11), row.getLong(12), row.getLong(13)))
                        .secondsByWait(waits)
                        .build());
    }
}
