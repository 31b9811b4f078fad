package pgahead.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static pgahead.watch.MadeUpMinute.CPU;
import static pgahead.watch.MadeUpMinute.LOCK;
import static pgahead.watch.MadeUpMinute.READ;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.stream.engine.Clock;
import pgahead.util.BadInputException;
import pgahead.util.FollowerLog;
import pgahead.watch.Limitation;
import pgahead.watch.MadeUpMinute;
import pgahead.watch.MadeUpMinute.Load;
import pgahead.watch.Stretch;
import pgahead.watch.WaitKind;
import pgahead.watch.Watch;
import pgahead.watch.WatchResult;

class HistoryTest implements Clock {
    private static final Instant MIDNIGHT = Instant.parse("2026-03-01T00:00:00Z");
    private static final String LOOKUP = "SELECT * FROM t WHERE k = 'secret'";
    private static final String JOB = "SELECT count(*) FROM u GROUP BY v";
    private static final List<Load> USUAL =
            List.of(new Load(LOOKUP, READ, 2), new Load("SELECT * FROM u WHERE k = 1", CPU, 1, 0.5));

    @TempDir
    Path directory;

    private final MadeUpMinute server = new MadeUpMinute(1, true);
    private final List<String> said = new ArrayList<>();
    private final Backlog backlog =
            new Backlog(() -> directory, this, new FollowerLog(said::add, Duration.ofMinutes(1), this));
    private Instant wall = MIDNIGHT;
    private long nanos;
    private final MinuteRecorder recorder = new MinuteRecorder(
            backlog, () -> wall, this, () -> new Prefetched((double) nanos / 2e9, 0, 0), new ArrayDeque<>());

    @AfterEach
    void close() throws IOException {
        backlog.close();
    }

    @Test
    void answersAsALiveWatchWould() throws IOException {
        record(70, USUAL, false);
        record(9, with(new Load(JOB, LOCK, 3)), false);

        History.Result result = ask(null, null);
        WatchResult live = server.whole().diagnosis(Watch.Disk.UNKNOWN);
        assertThat(live.findings()).isNotEmpty();
        assertThat(result.watch())
                .usingRecursiveComparison()
                .withEqualsForType((one, other) -> Math.abs(one - other) <= 1e-3 * Math.abs(other), Double.class)
                .isEqualTo(live);
        assertThat(result.timeline().prefetched().savedSeconds()).isEqualTo(79 * 30);
    }

    @Test
    void aSpanCoversEveryMinuteThatItOverlaps() throws IOException {
        record(80, USUAL, false);
        Random random = new Random(1);
        for (int tries = 0; tries < 20; tries++) {
            int from = random.nextInt(80 * 60);
            int to = random.nextInt(from + 1, 80 * 60 + 1);
            assertThat(ask(MIDNIGHT.plusSeconds(from), MIDNIGHT.plusSeconds(to))
                            .watch()
                            .seconds())
                    .isEqualTo(60 * (Math.ceilDiv(to, 60) - from / 60));
        }
        assertThatThrownBy(() -> ask(minute(80), minute(90)))
                .hasMessageContaining("from 2026-03-01T00:00Z to 2026-03-01T01:20Z");
    }

    @Test
    void namesEachIncidentOnce() throws IOException {
        record(10, USUAL, false);
        record(4, with(new Load(JOB, CPU, 1)), false);
        record(10, USUAL, false);
        record(3, List.of(new Load(LOOKUP, READ, 20)), true);
        record(10, USUAL, false);
        record(2, List.of(new Load(LOOKUP, LOCK, 12)), false);
        record(10, USUAL, false);

        List<Incident> incidents = ask(null, null).timeline().incidents();
        assertThat(incidents)
                .extracting(
                        Incident::kind,
                        Incident::from,
                        Incident::to,
                        incident -> incident.query().orElseThrow().query(),
                        Incident::queryIsUsual)
                .containsExactly(
                        tuple(Incident.Kind.DISK_LIMIT, minute(24), minute(27), "SELECT * FROM t WHERE k = $1", true),
                        tuple(Incident.Kind.LOCK_QUEUE, minute(37), minute(39), "SELECT * FROM t WHERE k = $1", true),
                        tuple(Incident.Kind.QUERY, minute(10), minute(14), JOB, false));
        assertThat(incidents.getFirst().diskLimit().orElseThrow().iops()).contains(3000.0);
        assertThat(incidents.get(1).lockHolder().orElseThrow().query()).startsWith("ALTER TABLE t");
        assertThat(ask(minute(11), minute(13)).timeline().incidents())
                .as("what is usual is known from outside the span")
                .extracting(Incident::kind)
                .containsExactly(Incident.Kind.QUERY);
    }

    @Test
    void theRhythmOfADayIsNoIncident() throws IOException {
        List<HistoryFile.Entry> entries = new ArrayList<>();
        Random random = new Random(1);
        for (int minute = 0; minute < 3 * 24 * 60; minute++) {
            double seconds = 60 * (6 - 4 * Math.cos(2 * Math.PI * minute / (24 * 60))) * random.nextDouble(0.85, 1.15);
            entries.add(new HistoryFile.Entry(
                    minute,
                    MinuteBuilder.builder()
                            .epochMinute(minute)
                            .seconds(60)
                            .secondsByWait(Map.of(WaitKind.CPU, seconds))
                            .queries(List.of(new Stretch.QueryTime(1, seconds, 0, 0)))
                            .build()));
        }
        assertThat(new Episodes(Optional.empty()).in(new Span(Instant.EPOCH, MIDNIGHT), entries))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(longs = {-3, 400 * 24 * 60})
    void aClockThatJumpsLosesNoMinute(long minutes) throws IOException {
        record(10, USUAL, false);
        wall = wall.plusSeconds(60 * minutes);
        record(10, USUAL, false);

        History.Result all = ask(MIDNIGHT, wall.plusSeconds(600));
        assertThat(all.watch().seconds()).isEqualTo(20 * 60);
        assertThat(all.timeline().events())
                .extracting(Event::kind, Event::seconds)
                .containsExactly(tuple(Event.Kind.CLOCK_JUMP, Optional.of(60.0 * (double) minutes)));
    }

    @Test
    void keepsFourteenDaysAndNoMore() throws IOException {
        Stretch stretch = server.next(List.of(), false);
        Minute made = Minute.of(0, stretch, Prefetched.NONE);
        long first = MIDNIGHT.getEpochSecond() / 60;
        record(1, USUAL, false);
        backlog.close();
        try (Sqlite database = new Sqlite(directory.resolve(HistoryFile.NAME), false)) {
            database.execute(
                    "CREATE TEMPORARY TABLE copies AS WITH RECURSIVE n (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM n WHERE n < ?) SELECT minutes.* FROM minutes, n",
                    HistoryFile.KEPT_MINUTES);
            database.execute("UPDATE copies SET serial = rowid, minute = minute + rowid");
            database.execute("INSERT INTO minutes SELECT * FROM copies");
        }
        try (HistoryFile file = HistoryFile.forWriting(directory)) {
            file.write(() -> file.add(
                    MinuteBuilder.builder(made)
                            .epochMinute(first + HistoryFile.KEPT_MINUTES + 1)
                            .build(),
                    stretch.packed(HistoryFile.MINUTE_BYTES)));

            assertThat(file.extent()).contains(new Span(minute(1), minute(HistoryFile.KEPT_MINUTES + 2)));
            assertThat(file.sumOf(List.of(Block.ofMinute(0)), _ -> {})).isEmpty();
        }
    }

    @Test
    void aMinuteOfAThousandQueriesKeepsItsSizeAndItsHeaviest() throws IOException {
        Random random = new Random(1);
        List<Load> loads = new ArrayList<>(USUAL);
        IntStream.range(0, 1000)
                .forEach(_ -> loads.add(new Load(
                        random.ints(30, 0, 1 << 30)
                                .mapToObj(column -> "c" + column)
                                .collect(Collectors.joining(", ", "SELECT ", " FROM t")),
                        CPU,
                        1,
                        0.1)));
        Stretch stretch = server.next(loads, false);
        byte[] packed = stretch.packed(HistoryFile.MINUTE_BYTES);

        WatchResult kept = Stretch.sumOf(List.of(packed), Optional::of, _ -> List.of())
                .orElseThrow()
                .diagnosis(Watch.Disk.UNKNOWN);
        assertThat(packed.length).isBetween(HistoryFile.MINUTE_BYTES / 2, HistoryFile.MINUTE_BYTES);
        assertThat(kept.queries().getFirst().query()).isEqualTo("SELECT * FROM t WHERE k = $1");
        assertThat(kept.activeSessions())
                .isEqualTo(stretch.diagnosis(Watch.Disk.UNKNOWN).activeSessions());
    }

    @Test
    void whatCannotBeWrittenIsWrittenLater() throws IOException {
        record(2, USUAL, false);
        backlog.close();
        Path file = directory.resolve(HistoryFile.NAME);
        Path aside = Files.move(file, directory.resolve("aside"));
        Files.createDirectory(file);
        record(3, USUAL, false);
        assertThat(backlog.status().unwritten()).isEqualTo(3);

        Files.move(aside, file, StandardCopyOption.REPLACE_EXISTING);
        record(1, USUAL, false);
        assertThat(ask(null, null).watch().seconds()).isEqualTo(6 * 60);
        assertThat(said).hasSize(2);
    }

    @Test
    void aDamagedRowCostsOnlyItsOwnMinute() throws IOException {
        record(16, USUAL, false);
        change("UPDATE sums SET packed = substr(packed, 1, 100) WHERE (level, number) IN (VALUES (1, 0), (0, 3))");

        WatchResult result = ask(null, null).watch();
        assertThat(result.seconds()).isEqualTo(15 * 60);
        assertThat(result.limitations()).extracting(Limitation::kind).contains(Limitation.Kind.INTERRUPTED);
    }

    @Test
    void aDamagedFileIsRefusedAndSetAside() throws IOException {
        Files.writeString(directory.resolve(HistoryFile.NAME), "no database".repeat(100));
        assertThatThrownBy(() -> ask(null, null))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("damaged");

        record(2, USUAL, false);
        assertThat(ask(null, null).watch().seconds()).isEqualTo(2 * 60);
        assertThat(directory.resolve("history.db.damaged")).content().startsWith("no database");
    }

    @Test
    void aLaterFormatIsLeftAlone() throws IOException {
        record(1, USUAL, false);
        backlog.close();
        change("PRAGMA user_version = 2");
        byte[] before = Files.readAllBytes(directory.resolve(HistoryFile.NAME));

        record(1, USUAL, false);
        assertThatThrownBy(() -> ask(null, null)).hasMessageContaining("has format 2");
        assertThat(directory.resolve(HistoryFile.NAME)).hasBinaryContent(before);
    }

    @Test
    void theFewestBlocksHoldJustTheMinutesAskedFor() {
        Random random = new Random(1);
        for (int tries = 0; tries < 50; tries++) {
            int from = random.nextInt(30_000);
            int hole = random.nextInt(60_000);
            List<Long> serials = LongStream.range(from, from + random.nextInt(HistoryFile.KEPT_MINUTES))
                    .filter(serial -> serial != hole)
                    .boxed()
                    .toList();
            List<Block> blocks = Block.covering(serials);

            assertThat(blocks.stream()
                            .flatMapToLong(block -> LongStream.range(0, Block.sizeAt(block.level()))
                                    .map(at -> block.number() * Block.sizeAt(block.level()) + at))
                            .boxed()
                            .toList())
                    .isEqualTo(serials);
            assertThat(blocks).hasSizeLessThan(100);
        }
    }

    private void change(String sql) throws IOException {
        try (Sqlite database = new Sqlite(directory.resolve(HistoryFile.NAME), false)) {
            database.execute(sql);
        }
    }

    private void record(int minutes, List<Load> loads, boolean held) {
        for (int minute = 0; minute < minutes; minute++) {
            wall = wall.plusSeconds(60);
            nanos += 60_000_000_000L;
            assertThat(recorder.isStretchOver()).isTrue();
            recorder.add(server.next(loads, held));
        }
    }

    private History.Result ask(Instant from, Instant to) throws IOException {
        return History.ask(new History.Request(
                directory, Optional.ofNullable(from), Optional.ofNullable(to), Watch.Disk.UNKNOWN, ZoneOffset.UTC));
    }

    private static List<Load> with(Load more) {
        return Stream.concat(USUAL.stream(), Stream.of(more)).toList();
    }

    private static Instant minute(long number) {
        return MIDNIGHT.plusSeconds(60 * number);
    }

    @Override
    public long nanos() {
        return nanos;
    }

    @Override
    public void sleepUntil(long deadlineNanos) {
        nanos = deadlineNanos;
    }
}
