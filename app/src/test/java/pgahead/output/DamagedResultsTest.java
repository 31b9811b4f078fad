package pgahead.output;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.output.html.Report;
import pgahead.output.text.Text;
import pgahead.util.BadInputException;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Whatever a result's records accept can be reported and compared. {@code -Ddamages=99999} tries every damage. */
class DamagedResultsTest {
    private record Damage(JsonPointer place, String json) {}

    private static final int DAMAGES = Integer.getInteger("damages", 25);
    private static final JsonMapper JSON = new JsonMapper();

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "tune-cloud",
                "tune-server",
                "sweep",
                "ipc",
                "wal-inspect",
                "warm-status",
                "watch",
                "prove",
                "prove-log",
                "prove-loss"
            })
    void isRefusedByNameOrReported(String kind) throws IOException {
        Path whole = Path.of("src/test/resources/pgahead/result", kind + "-format-1.json");
        JsonNode tree = JSON.readTree(whole);
        List<Damage> damages = new ArrayList<>();
        collect(tree, JsonPointer.empty(), damages);
        Collections.shuffle(damages, new Random(1));
        List<String> crashes = new ArrayList<>();
        int refused = 0;
        for (Damage damage : damages.subList(0, Math.min(DAMAGES, damages.size()))) {
            Path damaged = Files.writeString(directory.resolve("damaged.json"), apply(damage, tree.deepCopy()));
            try {
                assertThat(Text.of(SavedResults.read(List.of(damaged)).forTerminal(), false))
                        .isNotBlank();
                assertThat(Report.of(SavedResults.read(List.of(whole, damaged))))
                        .contains("Verdict");
            } catch (BadInputException clear) {
                assertThat(clear).hasMessageContaining("damaged.json");
                refused++;
            } catch (RuntimeException crash) {
                crashes.add(damage + ": " + crash);
            }
        }
        assertThat(crashes).isEmpty();
        assertThat(refused).isPositive();
    }

    /** In a list, only its first element. */
    private static void collect(JsonNode node, JsonPointer place, List<Damage> damages) {
        List<String> values = switch (node.getNodeType()) {
            case NUMBER -> List.of("0", "-1", "\"NaN\"", "2000000000");
            case STRING -> List.of("\"\"", "\"x\"");
            case BOOLEAN -> List.of(String.valueOf(!node.asBoolean()));
            case ARRAY -> List.of("[]", "[null]");
            default -> List.of("null");
        };
        if (!place.matches()) {
            values.forEach(value -> damages.add(new Damage(place, value)));
        }
        node.properties().forEach(field -> collect(field.getValue(), place.appendProperty(field.getKey()), damages));
        if (node.isArray() && !node.isEmpty()) {
            collect(node.get(0), place.appendIndex(0), damages);
        }
    }

    private static String apply(Damage damage, JsonNode tree) {
        JsonNode value = JSON.readTree(damage.json());
        if (tree.at(damage.place().head()) instanceof ArrayNode list) {
            list.set(0, value);
        } else {
            ((ObjectNode) tree.at(damage.place().head()))
                    .set(damage.place().last().getMatchingProperty(), value);
        }
        return tree.toString();
    }
}
