package pgahead.wal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.zip.GZIPOutputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WalReaderTest {
    private static final int TWO_SEGMENTS = MadeUpWal.SEGMENT_BYTES + 200_000;

    @Property(tries = 40, seed = "1")
    void readsFromAnyPosition(@ForAll long seed, @ForAll @IntRange(max = TWO_SEGMENTS) int start) throws IOException {
        MadeUpWal wal = MadeUpWal.random(seed, TWO_SEGMENTS);
        long startLsn = MadeUpWal.START_LSN + start;
        try (WalReader reader = WalReader.builder(wal.writeTo(directory("anywhere"), wal.bytes.capacity()))
                .startAt(startLsn)
                .open()) {
            assertThat(MadeUpWal.readAll(reader))
                    .isEqualTo(wal.records.stream()
                            .filter(record -> Lsn.parse(record.substring(0, 10)) >= startLsn)
                            .toList());
        }
    }

    @Property(tries = 20, seed = "2")
    void tailsALogThatGrowsByAnyAmounts(@ForAll long seed) throws IOException {
        MadeUpWal wal = MadeUpWal.random(seed, TWO_SEGMENTS);
        SplittableRandom random = new SplittableRandom(seed);
        Path directory = wal.writeTo(directory("tail"), 40);
        List<String> found = new ArrayList<>();
        try (WalReader reader = WalReader.builder(directory).open()) {
            for (int length = 40; length < wal.bytes.position() + 100_000; length += random.nextInt(100_000)) {
                wal.writeTo(directory, length);
                found.addAll(MadeUpWal.readAll(reader));
                int written = length;
                assertThat(found.size()).isGreaterThanOrEqualTo((int)
                        wal.ends.stream().filter(end -> end <= written).count());
            }
        }
        assertThat(found).isEqualTo(wal.records);
    }

    @Property(tries = 400, seed = "3")
    void damageEndsTheLogWhereItIsAndAllocatesLittle(@ForAll long seed) throws IOException {
        MadeUpWal wal = MadeUpWal.random(seed, 60_000);
        SplittableRandom random = new SplittableRandom(seed);
        // Lengths and page headers are where damage could do most harm.
        int at = switch (random.nextInt(3)) {
            case 0 -> (wal.ends.get(random.nextInt(wal.ends.size())) + 7) & -8;
            case 1 -> MadeUpWal.PAGE_BYTES * random.nextInt(1, 8) + random.nextInt(20);
            default -> random.nextInt(40, 60_000);
        };
        wal.bytes.putInt(at, random.nextBoolean() ? random.nextInt() : Integer.MAX_VALUE);
        Path directory = wal.writeTo(directory("damage"), wal.bytes.position() + MadeUpWal.PAGE_BYTES);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        try (WalReader reader = WalReader.builder(directory).open()) {
            List<String> found = MadeUpWal.readAll(reader);
            assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(16 << 20);
            assertThat(found).isEqualTo(wal.records.subList(0, found.size()));
            assertThat(found.size()).isGreaterThanOrEqualTo((int) wal.ends.stream()
                    .filter(end -> end <= (at & -MadeUpWal.PAGE_BYTES))
                    .count());
        }
    }

    @Test
    void takesAnArchivesWholeCopyWhereTheFirstBreaksOff(@TempDir Path live, @TempDir Path archive) throws IOException {
        MadeUpWal wal = MadeUpWal.random(4, TWO_SEGMENTS);
        wal.writeTo(live, 300_000);
        try (WalReader reader = WalReader.builder(live).alsoIn(archive).open()) {
            List<String> found = MadeUpWal.readAll(reader);
            for (int offset : List.of(0, MadeUpWal.SEGMENT_BYTES)) {
                assertThat(reader.next()).isFalse();
                Path file = Path.of(MadeUpWal.segment(archive, offset) + (offset == 0 ? "" : ".gz.partial"));
                try (OutputStream zipped = new GZIPOutputStream(Files.newOutputStream(file))) {
                    zipped.write(wal.bytes.array(), offset, MadeUpWal.SEGMENT_BYTES);
                }
                found.addAll(MadeUpWal.readAll(reader));
            }
            assertThat(found).isEqualTo(wal.records);
        }
    }

    @ParameterizedTest
    @CsvSource({"D101, PostgreSQL 12", "D121, 19 beta", "D123, newer than 19", "D111, unknown version"})
    void refusesAnotherVersionByName(String magic, String words, @TempDir Path directory) throws IOException {
        MadeUpWal wal = MadeUpWal.random(5, 100);
        wal.bytes.putShort(0, (short) Integer.parseInt(magic, 16));
        wal.writeTo(directory, 8192);
        assertThatThrownBy(() -> WalReader.builder(directory).open())
                .isInstanceOf(WalException.class)
                .hasMessageContainingAll(words, magic);
    }

    @Test
    void goesBackToWhereANewTimelineBranchesOff(@TempDir Path directory) throws IOException {
        MadeUpWal wal = MadeUpWal.random(6, 100_000);
        wal.writeTo(directory, MadeUpWal.SEGMENT_BYTES);
        try (WalReader reader = WalReader.builder(directory).open()) {
            assertThat(MadeUpWal.readAll(reader)).isEqualTo(wal.records);
            Files.writeString(
                    directory.resolve("00000002.history"),
                    "\uFEFF# edited\r\n\r\n1\t"
                            + wal.records.get(3).substring(0, 10).toLowerCase(Locale.ROOT)
                            + "\tno recovery target\r\n");
            assertThat(reader.next())
                    .as("the old timeline's rest is not this history")
                    .isFalse();
            Files.copy(
                    MadeUpWal.segment(directory, 0),
                    directory.resolve(SegmentName.holding(2, MadeUpWal.START_LSN, MadeUpWal.SEGMENT_BYTES)
                            .toString()));
            assertThat(MadeUpWal.readAll(reader)).isEqualTo(wal.records.subList(3, wal.records.size()));
            assertThat(reader.timeline()).isEqualTo(2);
        }
    }

    /** Emptied, and the same for every try. */
    private static Path directory(String name) throws IOException {
        Path directory = Files.createDirectories(Path.of(System.getProperty("build.directory"), "wal-" + name));
        Files.deleteIfExists(MadeUpWal.segment(directory, MadeUpWal.SEGMENT_BYTES));
        return directory;
    }
}
