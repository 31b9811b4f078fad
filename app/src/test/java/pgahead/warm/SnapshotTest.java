package pgahead.warm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.BadInputException;
import pgahead.wal.Fork;

class SnapshotTest {
    private static final Snapshot.Origin CLUSTER = new Snapshot.Origin(42, 131_072);

    /** Users keep such files, so these bytes must open for ever. */
    private static final String FORMAT_1 =
            "UEdBSFdBUk0AAAABAAAAAAAAACoAAgAAeJxjYmBgq2dgYGB9l60BpBiYgZiJlRFIMrL8BwAsjgMdrx2qMw==";

    @Test
    void opensFormat1(@TempDir Path directory) throws IOException {
        assertThat(read(Files.write(
                        directory.resolve("old"), Base64.getDecoder().decode(FORMAT_1))))
                .containsExactly(new Snapshot.Entry(
                        new RelationFile(1663, 5, 4_000_000_000L, Fork.VM, 3),
                        BitSet.valueOf(new long[] {0x105}),
                        BitSet.valueOf(new long[] {4})));
    }

    @Property(tries = 50, seed = "1")
    void givesBackWhatWasSavedAndRefusesAnyChange(@ForAll long seed) throws IOException {
        SplittableRandom random = new SplittableRandom(seed);
        List<Snapshot.Entry> entries = Stream.generate(() -> new Snapshot.Entry(
                        new RelationFile(
                                random.nextLong(1L << 32),
                                random.nextLong(1L << 32),
                                random.nextLong(1L << 32),
                                Fork.FSM,
                                random.nextInt(1000)),
                        BitSet.valueOf(random.longs(random.nextInt(2049)).toArray()),
                        BitSet.valueOf(random.longs(random.nextInt(3)).toArray())))
                .limit(random.nextInt(6))
                .toList();
        Path file = Path.of(System.getProperty("build.directory"), "snapshot");
        try (OutputStream out = Files.newOutputStream(file)) {
            Snapshot.write(out, CLUSTER, sink -> {
                for (Snapshot.Entry entry : entries) {
                    sink.accept(entry);
                }
            });
        }
        assertThat(read(file)).isEqualTo(entries);

        byte[] bytes = Files.readAllBytes(file);
        bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(8));
        Files.write(file, bytes);
        assertThatThrownBy(() -> read(file)).isInstanceOf(BadInputException.class);
    }

    private static List<Snapshot.Entry> read(Path file) throws IOException {
        SnapshotSource source = SnapshotSource.of(file);
        Snapshot.verify(source);
        List<Snapshot.Entry> entries = new ArrayList<>();
        Snapshot.forEach(source, CLUSTER, entries::add);
        return entries;
    }
}
