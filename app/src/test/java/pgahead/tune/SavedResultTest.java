package pgahead.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.output.TuneSection;
import pgahead.output.text.Text;
import pgahead.postgres.live.ServerIdentity;
import pgahead.result.ResultFile;
import pgahead.testkit.Tries;
import pgahead.tune.advice.Profiles;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.TablespaceDisk;
import pgahead.util.BadInputException;

class SavedResultTest {
    private static final ServerFacts SERVER = ServerFacts.of(18).build();
    private static final Measurement MEASURED = new Measurement(
            Profiles.machine(1L << 34, Optional.empty()),
            List.of("é \"x\""),
            Profiles.disk(800, 16, 16),
            Optional.of(List.of(new TablespaceDisk(
                    List.of("a"), Profiles.machine(1L << 34, Optional.empty()), Profiles.disk(90, 8, 4)))),
            Optional.of(new ServerIdentity("db1", 5432, "7", "/data")));
    private static final String JSON = ResultFile.toJson(TuneResult.of(MEASURED, SERVER, Optional.empty()));

    @TempDir
    Path directory;

    /** Saved by the first release. Never regenerate it: it stands for the files that users keep. */
    @Test
    void opensFormat1() throws Exception {
        Path saved = Path.of(
                getClass().getResource("/pgahead/result/tune-format-1.json").toURI());
        Measurement measured = ResultFile.read(saved, List.of("tune"), Measurement.class);
        assertThat(measured.storage().saturatingDepth()).isEqualTo(16);
        assertThat(TuneResult.of(measured, SERVER, Optional.empty()).advice()).hasSize(9);
    }

    @Test
    void readsBackWhatItSavedHoweverAnEditorStoredIt() throws IOException {
        String windows = "\uFEFF\r\n" + JSON.replace("\n", "\r\n\r\n");
        assertThat(read(JSON.getBytes(StandardCharsets.UTF_8))).isEqualTo(MEASURED);
        assertThat(read(windows.getBytes(StandardCharsets.UTF_8))).isEqualTo(MEASURED);
        assertThat(read(windows.getBytes(StandardCharsets.UTF_16LE))).isEqualTo(MEASURED);
        assertThat(read(JSON.replace("\"trusted\"", "\"later\": [1], \"trusted\"")))
                .isEqualTo(MEASURED);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "\"format\": 1 | \"format\": 2 | has format 2",
                "\"command\": \"tune\" | \"command\": \"sweep\" | its command is \"sweep\"",
                "\"random_read_us\": 800.0 | \"random_read_us\": -3 | random_read_us must be a positive number",
                "\"random_read_us\": 800.0 | \"random_read_us\": 1e999 | random_read_us",
                "\"random_read_us\": 800.0 | \"random_read_us\": \"fast\" | storage.random_read_us is missing or of the wrong kind",
                "\"random_read_us\": 800.0 | \"other\": 1 | random_read_us",
                "\"trusted\": true | \"other\": 1 | trusted",
                "\"storage\" | \"other\" | storage is missing",
                "\"io_concurrency\": 32 | \"io_concurrency\": 5000 | io_concurrency must be from 0 to 1000",
                "/sys/block/sda/ | /sys/block/a'; reboot; '/ | read_ahead_file",
                "\"machine\": { | \"machine\": {{ | not valid JSON at line 4"
            })
    void namesWhatIsDamaged(String before, String after, String words) {
        assertThat(JSON).contains(before);
        assertThatThrownBy(() -> read(JSON.replace(before, after)))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(words);
    }

    @Test
    void refusesFilesPastItsLimits() {
        assertThatThrownBy(() -> read("")).hasMessageContaining("empty");
        assertThatThrownBy(() -> read("[".repeat(100_000))).hasMessageContaining("nested");
        assertThatThrownBy(() -> ResultFile.read(Path.of("/dev/zero"), List.of("tune"), Measurement.class))
                .hasMessageContaining("16 MB");
    }

    @Test
    void anyDamageGivesAdviceOrAClearError() throws IOException {
        Random random = new Random(1);
        int attempts = Tries.of(100);
        int refused = 0;
        for (int attempt = 0; attempt < attempts; attempt++) {
            List<String> lines = new ArrayList<>(JSON.lines().toList());
            int line = random.nextInt(random.nextBoolean() ? 60 : lines.size());
            String value = List.of("null", "0", "-1", "[]", "{}", "\"x\"", "1e11", "[null]")
                    .get(random.nextInt(8));
            lines.set(line, lines.get(line).replaceFirst(": [^,{\\[]+", ": " + value));
            try {
                assertThat(Text.of(new TuneSection(
                                TuneResult.of(read(String.join("\n", lines)), SERVER, Optional.empty()))))
                        .doesNotContain("NaN");
            } catch (BadInputException clear) {
                refused++;
            }
        }
        assertThat(100 * refused / attempts).as("percent refused").isBetween(15, 95);
    }

    @Test
    void savesThroughALinkAndLeavesNoDraft() throws IOException {
        Path target = Files.writeString(directory.resolve("old"), "old");
        Path link = Files.createSymbolicLink(directory.resolve("link"), target);
        ResultFile.save("new", link);
        assertThat(target).hasContent("new");
        assertThat(directory.toFile().list()).containsExactlyInAnyOrder("old", "link");
    }

    private Measurement read(String text) throws IOException {
        return read(text.getBytes(StandardCharsets.UTF_8));
    }

    private Measurement read(byte[] bytes) throws IOException {
        return ResultFile.read(
                Files.write(directory.resolve("result.json"), bytes), List.of("tune"), Measurement.class);
    }
}
