package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A real agent's history of format 1 opens whole. */
class StoredHistoryTest {
    @Test
    void tellsOfItsNight(@TempDir Path directory) throws IOException {
        Files.copy(Path.of("../packaging/rehearsal/history/history.db"), directory.resolve("history.db"));
        Launcher.Ended ended = Launcher.call("watch", "--history", directory, "--json");
        assertThat(ended.status()).as(ended.err()).isZero();
        JsonNode result = new JsonMapper().readTree(ended.out());
        assertThat(result.get("samples").asInt()).isEqualTo(4235);
        assertThat(result.at("/history/incidents")
                        .valueStream()
                        .map(incident -> incident.get("kind").asString() + " "
                                + incident.get("from").asString()))
                .containsExactlyInAnyOrder(
                        "query 2026-12-31T13:03:00Z",
                        "disk-limit 2026-12-31T13:06:00Z",
                        "lock-queue 2026-12-31T13:09:00Z");
        assertThat(result.at("/history/events").findValuesAsString("kind"))
                .containsSubsequence("promotion", "restart", "cache-loaded");
    }
}
