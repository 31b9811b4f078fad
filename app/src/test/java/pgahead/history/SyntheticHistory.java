package pgahead.history;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import pgahead.watch.MadeUpMinute;
import pgahead.watch.Stretch;

/** Writes 14 days of a server with far more queries than a minute has room for, for benchmarks/history. Usage: DIR */
public final class SyntheticHistory {
    private static final int QUERIES = 1500;
    private static final int QUERIES_PER_MINUTE = 120;

    /** Making a minute takes longer than storing it, so they recur. */
    private static final int DIFFERENT_MINUTES = 331;

    private SyntheticHistory() {}

    public static void main(String[] arguments) throws IOException {
        Random random = new Random(1);
        List<String> texts = IntStream.range(0, QUERIES)
                .mapToObj(_ -> random.ints(25, 0, 100_000)
                        .mapToObj(column -> "t.c" + Integer.toString(column, 36))
                        .collect(Collectors.joining(", ", "SELECT ", " FROM t WHERE k = $1")))
                .toList();
        MadeUpMinute server = new MadeUpMinute(1, false);
        List<Stretch> stretches = new ArrayList<>();
        for (int at = 0; at < DIFFERENT_MINUTES; at++) {
            List<MadeUpMinute.Load> loads = new ArrayList<>(List.of(
                    new MadeUpMinute.Load(texts.getFirst(), MadeUpMinute.READ, at / 4 == 20 ? 40 : 3),
                    new MadeUpMinute.Load(texts.get(1), MadeUpMinute.LOCK, at / 3 == 70 ? 30 : 0)));
            random.ints(QUERIES_PER_MINUTE, 2, QUERIES)
                    .forEach(query -> loads.add(new MadeUpMinute.Load(
                            texts.get(query), query % 2 == 0 ? MadeUpMinute.READ : MadeUpMinute.CPU, 1, 0.1)));
            stretches.add(server.next(loads, at / 4 == 20));
        }
        List<byte[]> packed = stretches.stream()
                .map(stretch -> stretch.packed(HistoryFile.MINUTE_BYTES))
                .toList();
        List<Minute> minutes = stretches.stream()
                .map(stretch -> Minute.of(0, stretch, Prefetched.NONE))
                .toList();
        long first = Instant.now().getEpochSecond() / 60 - HistoryFile.KEPT_MINUTES;
        try (HistoryFile file = HistoryFile.forWriting(Path.of(arguments[0]))) {
            file.write(() -> {
                for (int at = 0; at < HistoryFile.KEPT_MINUTES; at++) {
                    file.add(
                            MinuteBuilder.builder(minutes.get(at % DIFFERENT_MINUTES))
                                    .epochMinute(first + at)
                                    .build(),
                            packed.get(at % DIFFERENT_MINUTES));
                }
            });
        }
    }
}
