package pgahead.wal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs Jazzer for a bounded number of inputs, in a JVM whose heap is too small for any large allocation. */
public class FuzzTest {
    /** A count and not a time, so that every machine tries the same inputs. {@code ./check quick} asks for fewer. */
    private static final int RUNS = Integer.getInteger("fuzz.runs", 15_000);

    private static final int LENGTH_BYTES = 3 * MadeUpWal.PAGE_BYTES;
    private static final byte[] VALID = MadeUpWal.random(1, LENGTH_BYTES).bytes.array();

    @Test
    void noInputCrashesHangsOrAllocatesMuch(@TempDir Path directory) throws Exception {
        Path log = directory.resolve("log");
        int status = new ProcessBuilder(
                        ProcessHandle.current().info().command().orElseThrow(),
                        "-Xmx96m",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        classPath(),
                        "com.code_intelligence.jazzer.Jazzer",
                        "--target_class=" + FuzzTest.class.getName(),
                        "--instrumentation_includes=pgahead.wal.**",
                        "--custom_hook_includes=pgahead.wal.**",
                        "--instrumentation_excludes=pgahead.wal.MadeUpWal",
                        "-seed=1",
                        "-runs=" + RUNS,
                        "-timeout=30",
                        "-max_len=1200",
                        "-len_control=0")
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start()
                .waitFor();
        assertThat(Files.readString(log))
                .contains("Instrumented pgahead.wal.Descriptors")
                .contains("Done " + RUNS + " runs");
        assertThat(status).as(Files.readString(log)).isZero();
    }

    /** Jazzer lists every class on it when it starts, so it is spared the large libraries that only run tests. */
    private static String classPath() {
        return Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getProperty("java.class.path"))
                .filter(entry -> !entry.matches(".*/(junit|jqwik|byte-buddy)-[^/]*\\.jar"))
                .collect(Collectors.joining(File.pathSeparator));
    }

    /** The input is damage to a valid log, or, since a checksum would stop that early, a record with a true one. */
    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        byte[] log = Arrays.copyOf(VALID, LENGTH_BYTES);
        if (input.length > 0 && input[0] < 0) {
            MadeUpWal framed = new MadeUpWal(LENGTH_BYTES);
            framed.add(Arrays.copyOfRange(input, 1, input.length));
            log = framed.bytes.array();
        } else {
            for (ByteBuffer edits = ByteBuffer.wrap(input); edits.remaining() >= 3; ) {
                log[edits.getChar() % LENGTH_BYTES] = edits.get();
            }
        }
        try (WalReader reader = WalReader.builder(
                        Files.write(Path.of("segment"), log, StandardOpenOption.CREATE, StandardOpenOption.WRITE))
                .open()) {
            long lastLsn = 0;
            while (reader.next()) {
                assertThat(Long.compareUnsigned(reader.record().lsn(), lastLsn)).isNotNegative();
                assertThat(MadeUpWal.describe(reader.record())).isNotEmpty();
                lastLsn = reader.record().endLsn();
            }
            assertThat(reader.end()).isPresent();
        } catch (WalException refused) {
            assertThat(Arrays.copyOf(log, 40))
                    .as("only a damaged first header may be refused")
                    .isNotEqualTo(Arrays.copyOf(VALID, 40));
        }
    }
}
