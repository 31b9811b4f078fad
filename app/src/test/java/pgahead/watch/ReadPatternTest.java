package pgahead.watch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.postgres.live.Look;
import pgahead.postgres.workload.StatementText;

class ReadPatternTest {
    /** Before 18, from a table's counters, of which 1,000 are blocks of its heap, and from the share of 200 looks that find it prefetching. */
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "an index scan,                           0, 1000,    0,      0, 0, ONE_AT_A_TIME",
        "a bitmap scan,                           0,    0, 1000,      0, 0, BITMAP",
        "a bitmap scan that is seen to prefetch,  0, 1000,    0,      0, 2, BITMAP",
        "a sequential scan,                       0,    0,    0, 100000, 0, SEQUENTIAL",
        "look-ups beside a cached full scan,      0, 1000,    0, 100000, 0, ONE_AT_A_TIME",
        "large values,                         3000, 1000,    0,      0, 0, TOAST",
        "a few large values,                    100, 1000,    0,      0, 0, ONE_AT_A_TIME"
    })
    void isToldFromCounters(
            String what,
            int toastBlocks,
            int indexRows,
            int bitmapRows,
            int scannedRows,
            int prefetching,
            ReadPattern pattern) {
        QueryTally query = tally(Look.CLIENT);
        for (int look = 0; look < 200; look++) {
            add(query, look < prefetching ? "IO:DataFilePrefetch" : "IO:DataFileRead", List.of());
        }

        assertThat(ReadPattern.of(
                        query, new Counters.Table(1000, toastBlocks, indexRows, bitmapRows, scannedRows), 0, false))
                .isEqualTo(pattern);
    }

    /** From 18 on the reads themselves decide, whatever other queries add to the table's counters. */
    @ParameterizedTest
    @CsvSource({
        "client backend,    IO:DataFileRead,     1,  1, 0,   ONE_AT_A_TIME",
        "client backend,    IO:DataFileRead,     1,  1, 0.8, TOAST",
        "client backend,    IO:AioIoCompletion, 16,  1, 0,   BITMAP",
        "client backend,    IO:AioIoCompletion,  4, 16, 0,   SEQUENTIAL",
        "autovacuum worker, IO:AioIoCompletion,  4, 16, 0,   VACUUM",
        "walsender,         IO:BasebackupRead,   0,  0, 0,   SEQUENTIAL"
    })
    void isToldFromTheReads(String type, String event, int reads, int blocks, double toastShare, ReadPattern pattern) {
        QueryTally query = tally(type);
        add(
                query,
                event,
                IntStream.range(0, reads)
                        .mapToObj(handle ->
                                new Look.Read(1, handle, 1, reads == 1, blocks * 8192L, Optional.of(MadeUp.FILE), true))
                        .toList());

        assertThat(ReadPattern.of(query, new Counters.Table(1000, 9000, 0, 5000, 0), toastShare, true))
                .isEqualTo(pattern);
    }

    private static QueryTally tally(String backendType) {
        return new QueryTally(
                1,
                new StatementText("TABLE t"),
                MadeUp.backend(1, "").type(backendType).build(),
                false);
    }

    private static void add(QueryTally query, String event, List<Look.Read> reads) {
        Look.Backend backend = MadeUp.backend(1, event).build();
        query.add(MadeUp.look(List.of(backend), reads), backend, reads);
    }
}
