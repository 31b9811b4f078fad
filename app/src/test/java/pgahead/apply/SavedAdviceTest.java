package pgahead.apply;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.settings.Advice;
import pgahead.prove.result.Outcome;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Which changes {@code apply} takes from a saved result. The samples are as releases saved them. */
class SavedAdviceTest {
    private static final Path SAMPLES = Path.of("src/test/resources/pgahead/result");

    @TempDir
    Path directory;

    @Test
    void takesWhatAProofProvedAndNothingThatItOnlyPassedOn() {
        SavedAdvice saved = SavedAdvice.read(SAMPLES.resolve("prove-format-1.json"));
        assertThat(saved.unproved()).isEmpty();
        assertThat(saved.changes())
                .extracting(Advice::name)
                .contains("random_page_cost")
                .doesNotContain("effective_cache_size");
    }

    @Test
    void takesAllOfTunesAdviceWhichHasAnOutcomeToo() throws IOException {
        ObjectNode result = (ObjectNode) new JsonMapper().readTree(SAMPLES.resolve("tune-format-1.json"));
        Path file = Files.writeString(
                directory.resolve("tune.json"), result.put("outcome", "change").toString());
        assertThat(SavedAdvice.read(file).changes())
                .extracting(Advice::name)
                .containsExactly("random_page_cost", "io_workers", "effective_cache_size");
    }

    @ParameterizedTest
    @CsvSource({"prove-loss-format-1.json, KEEP", "prove-server-format-1.json, UNPROVED"})
    void takesNothingOfAnOlderProofThatProvedNothing(String sample, Outcome outcome) {
        SavedAdvice saved = SavedAdvice.read(SAMPLES.resolve(sample));
        assertThat(saved.unproved()).contains(outcome);
        assertThat(saved.advice()).isNotEmpty().noneMatch(Advice::changes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"keep", "unproved", "not-tested"})
    void theOutcomeOverridesTheAdvice(String outcome) throws IOException {
        SavedAdvice saved = SavedAdvice.read(edited(result -> result.put("outcome", outcome)));
        assertThat(saved.advice()).anyMatch(Advice::changes);
        assertThat(saved.changes()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"name, archive_command, which pgahead does not advise", "value, 4; DROP, a value that it cannot have"})
    void refusesWhatPgaheadWouldNeverAdvise(String field, String value, String refusal) throws IOException {
        Path file =
                edited(result -> ((ObjectNode) result.put("outcome", "proved").at("/advice/0")).put(field, value));
        assertThatThrownBy(() -> SavedAdvice.read(file)).hasMessageContaining(refusal);
    }

    private Path edited(Consumer<ObjectNode> edit) throws IOException {
        ObjectNode result = (ObjectNode) new JsonMapper().readTree(SAMPLES.resolve("prove-log-format-1.json"));
        edit.accept(result);
        return Files.writeString(directory.resolve("edited.json"), result.toString());
    }
}
