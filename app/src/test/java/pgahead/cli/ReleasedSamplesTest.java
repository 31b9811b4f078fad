package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import pgahead.experiment.ipc.IpcResult;
import pgahead.experiment.sweep.SweepResult;
import pgahead.output.Sections;
import pgahead.output.json.Provenance;
import pgahead.output.json.ResultJson;
import pgahead.prove.result.ProveResult;
import pgahead.replay.inspect.WalSummary;
import pgahead.result.ResultFile;
import pgahead.tune.TuneResult;
import pgahead.warm.CacheStatus;
import pgahead.watch.WatchResult;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a release stored opens whole. Written out again, a result also has every field that it had, which pins the JSON whatever a
 * run on this machine would measure.
 */
class ReleasedSamplesTest {
    private static final Map<String, Class<? extends Record>> TYPES = Map.of(
            "tune", TuneResult.class,
            "prove", ProveResult.class,
            "watch", WatchResult.class,
            "sweep", SweepResult.class,
            "ipc", IpcResult.class,
            "wal inspect", WalSummary.class,
            "warm status", CacheStatus.class);

    /** Sentences stay sentences, but may be worded anew. */
    private static final Pattern SENTENCE =
            Pattern.compile(".*\\.(verdict|answer|summary|remedy|explanation|reason|gain|risk)");

    /** The release advised these without having proved them, so opening a proof withdraws them. */
    private static final Map<String, List<String>> UNPROVED = Map.of(
            "prove-copy.json", List.of("read_ahead_kb"),
            "prove-log.json", List.of("random_page_cost", "effective_cache_size", "io_workers"),
            "prove-queries.json", List.of("random_page_cost", "effective_cache_size", "io_workers"),
            "prove-scratch.json", List.of("effective_cache_size", "read_ahead_kb"));

    @TempDir
    Path directory;

    static Stream<Path> results() throws IOException {
        try (Stream<Path> files = Files.list(Released.SAMPLES)) {
            return files
                    .filter(file -> file.toString().endsWith(".json"))
                    .filter(file -> !file.getFileName().toString().matches("(undo|warm-save|warm-load)\\.json"))
                    .sorted()
                    .toList()
                    .stream();
        }
    }

    @ParameterizedTest
    @MethodSource("results")
    void aResultKeepsEveryFieldAndValue(Path sample) {
        JsonNode stored = new JsonMapper().readTree(sample);
        String command = stored.get("command").asString();
        ResultFile.Saved saved = ResultFile.open(sample, List.of(command));
        JsonNode written = new JsonMapper()
                .readTree(ResultFile.toJson(ResultJson.of(
                        Sections.of(saved.as(TYPES.get(command))).forJson(),
                        saved.as(Provenance.Envelope.class).run().orElseThrow())));

        withdraw(UNPROVED.getOrDefault(sample.getFileName().toString(), List.of()), (ObjectNode) stored);
        if (sample.endsWith("prove-log.json") || sample.endsWith("prove-queries.json")) {
            // It said "no setting helps" of a bitmap scan that waits for the disk, without having tried more I/O
            // workers.
            ((ObjectNode) stored.at("/change_request/queries/0"))
                    .put("effect", "not-tested")
                    .putNull("ratio");
        }
        // Warnings are sentences too, and opening may add its own.
        int warnings = ((ObjectNode) stored).remove("warnings").size();
        assertThat(written.get("warnings").size()).isGreaterThanOrEqualTo(warnings);
        List<String> losses = new ArrayList<>();
        compare("", stored, written, losses);
        assertThat(losses).isEmpty();
    }

    @Test
    void aMeasurementGivesAdviceAgain() {
        for (String name : List.of("tune.json", "tune-server.json")) {
            Path sample = Released.SAMPLES.resolve(name);
            JsonNode stored = new JsonMapper().readTree(sample);
            JsonNode advised =
                    Launcher.call("tune", "--profile", sample, "--json").json();

            List<String> losses = new ArrayList<>();
            for (String field : List.of("machine", "storage", "server", "pg_version", "run")) {
                compare("." + field, stored.get(field), advised.path(field), losses);
            }
            assertThat(losses).as(name).isEmpty();
            assertThat(advised.get("advice").findValuesAsString("name"))
                    .containsAll(stored.get("advice").findValuesAsString("name"));
        }
    }

    /** The cluster has only its control file left, so every block of the snapshot is counted as missing. */
    @Test
    void aSnapshotIsReadToItsEnd() throws IOException {
        Files.writeString(directory.resolve("PG_VERSION"), "18\n");
        Files.createDirectory(directory.resolve("base"));
        Files.copy(
                Released.SAMPLES.resolve("snapshot.pg_control"),
                Files.createDirectory(directory.resolve("global")).resolve("pg_control"));
        JsonNode saved = new JsonMapper().readTree(Released.SAMPLES.resolve("warm-save.json"));

        JsonNode loaded = Launcher.call("warm", "load", Released.SAMPLES.resolve("snapshot"), "-D", directory, "--json")
                .json();
        assertThat(loaded.get("missing_blocks")).isEqualTo(saved.get("blocks"));
        assertThat(loaded.get("dropped_files")).isEqualTo(saved.get("files"));
    }

    private static void withdraw(List<String> settings, ObjectNode proof) {
        for (JsonNode advice : proof.path("advice")) {
            if (settings.contains(advice.get("name").asString())) {
                ((ObjectNode) advice)
                        .put("value", advice.get("current").asString())
                        .put("outcome", "not-measured")
                        .putNull("gain")
                        .putNull("risk");
            }
        }
        if (!settings.isEmpty()
                && !proof.get("advice").findValuesAsString("outcome").contains("change")) {
            proof.put("winner", "default");
        }
    }

    private static void compare(String path, JsonNode stored, JsonNode written, List<String> losses) {
        if (stored.isObject() && written.isObject()) {
            stored.properties()
                    .forEach(field -> compare(
                            path + "." + field.getKey(), field.getValue(), written.path(field.getKey()), losses));
        } else if (stored.isArray() && written.isArray() && stored.size() == written.size()) {
            for (int index = 0; index < stored.size(); index++) {
                compare(path + "[" + index + "]", stored.get(index), written.get(index), losses);
            }
        } else if ((SENTENCE.matcher(path).matches() && stored.isString())
                ? !written.isString()
                        || written.asString().isBlank() != stored.asString().isBlank()
                : !stored.equals(written)) {
            losses.add(path + " was " + stored + ", and is " + (written.isMissingNode() ? "gone" : written));
        }
    }
}
