package pgahead.result;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.Setting;
import pgahead.tune.TuneResult;
import pgahead.tune.advice.ServerFacts;
import pgahead.util.BadInputException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** "tune" and "tune-server" are from before results held their facts; the other two are from after. */
class TuneMigrationTest {
    private static final JsonMapper JSON = new JsonMapper();

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"tune", "tune-server", "tune-cloud", "tune-untrusted"})
    void opensWholeAndIsLeftAloneOnceMigrated(String kind) throws IOException {
        TuneResult opened = open(kind, _ -> {});
        ObjectNode saved = sample(kind);
        saved.remove("run");
        assertHolds(JSON.readTree(ResultFile.toJson(opened)), saved, "");
        assertThat(read(ResultFile.toJson(opened))).isEqualTo(opened);
    }

    @Test
    void recoversWhatTheFirstReleaseKnewOfAServer() throws IOException {
        TuneResult result = open("tune-server", _ -> {});
        ServerFacts facts = result.facts();
        assertThat(facts.origin()).isEqualTo(ServerFacts.Origin.SERVER);
        assertThat(facts.current(Setting.RANDOM_PAGE_COST)).isEqualTo("1.1");
        assertThat(facts.versionAssumed()).isEmpty();
        assertThat(facts.givenCacheHit()).as("an estimate").isEmpty();
        assertThat(result.advice()).extracting(Advice::outcome).startsWith(Advice.Kind.KEEP, Advice.Kind.CHANGE);
        assertThat(open("tune-server", saved -> saved.put("cache_hit", 0.5))
                        .facts()
                        .givenCacheHit())
                .contains(0.5);
    }

    @Test
    void anOlderVersionCountsAsAssumedUnlessTheCommandGaveIt() throws IOException {
        assertThat(open("tune", ranAs("pgahead tune /srv")).facts().versionAssumed())
                .isPresent();
        assertThat(open("tune", ranAs("pgahead tune /srv --pg-version 18"))
                        .facts()
                        .versionAssumed())
                .isEmpty();
    }

    @Test
    void anEditedValueNeverBecomesAChangeByItself() throws IOException {
        assertThatThrownBy(() -> open("tune-cloud", saved -> firstAdvice(saved).put("outcome", "not-measured")))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("the outcome for random_page_cost is not-measured");
        assertThat(open("tune-cloud", saved -> firstAdvice(saved).put("value", "4"))
                        .advice()
                        .getFirst()
                        .changes())
                .isFalse();
        assertThatThrownBy(() -> open(
                        "tune-cloud",
                        saved -> saved.withObjectProperty("storage").put("trusted", false)))
                .hasMessageContaining("not trusted");
    }

    private static void assertHolds(JsonNode now, JsonNode saved, String place) {
        if (saved.isValueNode()) {
            assertThat(now).as(place).isEqualTo(saved);
        }
        saved.properties()
                .forEach(
                        field -> assertHolds(now.path(field.getKey()), field.getValue(), place + "/" + field.getKey()));
        for (int index = 0; saved.isArray() && index < saved.size(); index++) {
            assertHolds(now.path(index), saved.get(index), place + "/" + index);
        }
    }

    private static ObjectNode firstAdvice(ObjectNode saved) {
        return (ObjectNode) saved.at("/advice/0");
    }

    private static Consumer<ObjectNode> ranAs(String commandLine) {
        return saved -> saved.putObject("run").put("command_line", commandLine);
    }

    private static ObjectNode sample(String kind) {
        return (ObjectNode) JSON.readTree(Path.of("src/test/resources/pgahead/result", kind + "-format-1.json"));
    }

    private TuneResult open(String kind, Consumer<ObjectNode> edit) throws IOException {
        ObjectNode saved = sample(kind);
        edit.accept(saved);
        return read(saved.toString());
    }

    private TuneResult read(String text) throws IOException {
        return ResultFile.read(
                Files.writeString(directory.resolve("saved.json"), text), List.of("tune"), TuneResult.class);
    }
}
