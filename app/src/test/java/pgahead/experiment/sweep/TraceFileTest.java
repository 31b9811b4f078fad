package pgahead.experiment.sweep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import pgahead.util.BadInputException;

class TraceFileTest {
    @Property(tries = 200, seed = "1")
    void readsTheSameHoweverItWasSaved(
            @ForAll @Size(min = 1, max = 3000) List<@IntRange(max = 999) Integer> blocks, @ForAll long seed)
            throws IOException {
        Random random = new Random(seed);
        String end = List.of("\n", "\r\n", "\r").get(random.nextInt(3));
        StringBuilder text = new StringBuilder("\uFEFF# blocks" + end);
        for (int block : blocks) {
            text.append(List.of("%d", " %d\t", "%03d", "\"%d\"", "%d # note", end + "%d")
                    .get(random.nextInt(6))
                    .formatted(block));
            text.append(end);
        }
        Charset charset =
                List.of(StandardCharsets.UTF_8, StandardCharsets.UTF_16LE).get(random.nextInt(2));
        assertThat(read(text.toString().stripTrailing().getBytes(charset)))
                .containsExactly(blocks.stream().mapToInt(Integer::intValue).toArray());
    }

    @Example
    void namesTheBadLine() {
        for (String bad : List.of("x", "-1", "1.5", "1,000", "1 2", "9".repeat(30), "1000", "1".repeat(5000))) {
            assertThatThrownBy(() -> read(("1\r\n\r\n" + bad + "\r\n4").getBytes(StandardCharsets.UTF_8)))
                    .isInstanceOf(BadInputException.class)
                    .hasMessageContaining("line 3: ");
        }
        assertThatThrownBy(() -> read(new byte[0])).hasMessageContaining("no block numbers");
        assertThatThrownBy(() -> TraceFile.read(Path.of("/dev/zero"), 1000))
                .hasMessageContaining("line 1: it is longer");
    }

    private static int[] read(byte[] bytes) throws IOException {
        Path file = Files.write(Files.createTempFile("trace", ""), bytes);
        try {
            return TraceFile.read(file, 1000);
        } finally {
            Files.delete(file);
        }
    }
}
