package pgahead.example;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.testkit.Blocks;

class ReadSomeBlocksTest {
    @Test
    void runs(@TempDir Path directory) throws IOException {
        Path path = Blocks.write(directory.resolve("blocks"), 0, 10);
        assertThat(ReadSomeBlocks.sumOfFirstWords(path, 7, 2, 7))
                .isEqualTo(2 * Blocks.expected(7).get(JAVA_LONG_UNALIGNED, 0)
                        + Blocks.expected(2).get(JAVA_LONG_UNALIGNED, 0));
    }

    @Test
    void isWhatTheManualShows() throws IOException {
        String source = Files.readString(Path.of("src/test/java/pgahead/example/ReadSomeBlocks.java"));
        String method = source.substring(source.indexOf("    static long"), source.lastIndexOf('}'));
        assertThat(Files.readString(Path.of("../docs/library.md"))).contains(method.replaceAll("(?m)^ {4}", ""));
    }
}
