package pgahead.result;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.output.WatchSection;
import pgahead.watch.BeforeAfter;
import pgahead.watch.WatchResult;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** What the first release found must come out again, from the facts that are read back from it. The advice is today's. */
class WatchMigrationTest {
    private static final JsonMapper JSON = new JsonMapper();

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"watch", "watch-after"})
    void aStoredResultOpensWholeAndSavesAsItOpened(String name) throws IOException {
        ObjectNode stored = stored(name).without("run");
        WatchResult result = open(stored);

        assertHolds(saved(result), stored, "");
        assertThat(saved(result)
                        .get("queries")
                        .valueStream()
                        .map(query -> query.get("remedy").isNull()))
                .containsExactlyElementsOf(stored.get("queries")
                        .valueStream()
                        .map(query -> query.get("remedy").isNull())
                        .toList());
        assertThat(open(saved(result))).isEqualTo(result);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            low-concurrency | It reads scattered pages ahead, as a bitmap scan does, but only one read at a time. | Raise effective_io_concurrency. | Raise effective_io_concurrency from 1 to 16
            low-concurrency | It reads long runs of pages, as a sequential scan does, but only 4 reads at a time. | Raise effective_io_concurrency. | Raise effective_io_concurrency from 4 to 16
            disk-limit | Its reads queue at a disk that is at its limit. | Read less, by a better index or more memory, or get a faster volume. | Get a volume with twice the limit.
            | It reads long runs of pages, as a sequential scan does, and no setting is seen to hold it back. | | Sequential scans get as far as the kernel reads ahead
            | Its time goes on the processor (60%), other sessions' locks (25%) and WAL and commits (15%). | | none
            single-reads | It waits for one page at a time, as an index scan does. No counters of its tables were seen, so it may also be a sequential scan. A bitmap scan would read ahead, if the planner can be brought to pick one. | Let pgahead prove look for a better plan. | pgahead prove -d CONN --log FILE
            """)
    void soDoesEveryOtherKindOfQuery(String cause, String explanation, String remedy, String remedyToday)
            throws IOException {
        ObjectNode stored = stored("watch");
        ObjectNode query = stored.withObject("/queries/0")
                .put("cause", cause)
                .put("explanation", explanation)
                .put("remedy", remedy);

        JsonNode opened = saved(open(stored)).at("/queries/0");
        assertHolds(opened, query, "");
        assertThat(opened.get("remedy").isNull() ? "none" : opened.get("remedy").asString())
                .contains(remedyToday);
    }

    @Test
    void soDoWarningsAStandbyAndADisksLimit() throws IOException {
        ObjectNode stored = stored("watch").setAll((ObjectNode) JSON.readTree("""
                {"answer": "This standby's replay is held back, with 86 MB of WAL still to replay. Sessions wait for reads for 99% of their time.",
                 "warnings": ["The server could not be watched for part of the time, which is left out.",
                   "To have relations named and scans told apart, connect to the database that the queries run in: a, b."],
                 "replay": {"lag_bytes": 90177536, "replayed_bytes_per_s": 0.0, "streaming": true, "waits": [{"name": "replay-paused", "share": 1.0}]},
                 "findings": [
                   {"cause": "replay-paused", "share": 1.0, "summary": "For 100% of its time, replay is held back on purpose, by recovery_min_apply_delay.",
                    "remedy": "If this standby should not lag, set recovery_min_apply_delay = 0."},
                   {"cause": "disk-limit", "share": 0.5,
                    "summary": "50% of the sessions' time waits for a disk that is at its limit, which the profile gives as 3,000 IOPS and 12.5 MB/s.",
                    "remedy": "No I/O setting can get more from it. Read less, by better indexes or more memory, or get a volume with higher limits."}]}"""));
        stored.remove("run");

        JsonNode opened = saved(open(stored));
        // The limit has become a field of its own.
        stored.withObject("/findings/1")
                .put("summary", "50% of the sessions' time waits for a disk that is at its limit.");
        assertHolds(opened, stored, "");
        assertHolds(
                opened.get("disk_limit"),
                JSON.readTree("{\"iops\": 3000.0, \"mb_per_s\": 12.5, \"source\": \"profile\"}"),
                "");
        assertThat(opened.at("/findings/0/remedy")).isEqualTo(stored.at("/findings/0/remedy"));
    }

    /** Only the plans of three queries changed between these two. One of them gained too little to be told from drift. */
    @Test
    void theStoredPairShowsOnlyTrueChanges() throws IOException {
        BeforeAfter compared = BeforeAfter.of(open(stored("watch")), open(stored("watch-after")), 1);

        assertThat(compared.changes()).allMatch(BeforeAfter.Change::counted);
        assertThat(compared.verdict()).isEqualTo(BeforeAfter.Verdict.FASTER);
        assertThat(compared.changes())
                .filteredOn(change -> change.effect() != BeforeAfter.Effect.NONE_SHOWN)
                .extracting(change -> change.query().queryId())
                .containsExactly(Optional.of("6407121503286148505"), Optional.of("-8098113365191186387"));
    }

    private static void assertHolds(JsonNode now, JsonNode released, String place) {
        if (released.isObject()) {
            released.properties()
                    .forEach(field ->
                            assertHolds(now.path(field.getKey()), field.getValue(), place + "/" + field.getKey()));
        } else if (released.isArray()) {
            assertThat(now.size()).as(place).isEqualTo(released.size());
            for (int at = 0; at < released.size(); at++) {
                assertHolds(now.path(at), released.get(at), place + "/" + at);
            }
        } else if (place.equals("/answer")) {
            assertThat(now.asString()).startsWith(released.asString());
        } else if (place.endsWith("/remedy") || place.equals("/next")) {
            assertThat(now.isMissingNode()).as(place).isFalse();
        } else {
            assertThat(now.toString()).as(place).isEqualTo(released.toString());
        }
    }

    private static ObjectNode stored(String name) {
        return (ObjectNode) JSON.readTree(Path.of("src/test/resources/pgahead/result", name + "-format-1.json"));
    }

    private static JsonNode saved(WatchResult result) {
        return JSON.readTree(ResultFile.toJson(new WatchSection(result).forJson()));
    }

    private WatchResult open(JsonNode json) throws IOException {
        return ResultFile.read(
                Files.writeString(directory.resolve("watch.json"), json.toString()),
                List.of(WatchResult.COMMAND),
                WatchResult.class);
    }
}
