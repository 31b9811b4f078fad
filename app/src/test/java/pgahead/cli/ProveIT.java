package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.scratch.Servers;
import tools.jackson.databind.JsonNode;

/** Real scratch clusters, with tables too small for their times to mean anything. */
class ProveIT {
    private Path directory;

    @BeforeEach
    void makeDirectory() throws IOException {
        // Closed to other users, as a data disk's directories often are.
        directory = Files.createTempDirectory(Servers.PARENT, "prove é ");
    }

    /** Fails if anything is left in it. */
    @AfterEach
    void leavesNoFileAndNoServer() throws IOException {
        assertThat(ProcessHandle.allProcesses().map(ProveIT::workingDirectory))
                .noneMatch(path -> path.startsWith(directory));
        Files.delete(directory);
    }

    @ParameterizedTest
    @ValueSource(ints = {13, 19})
    void provesOnARealServerAndKeepsWhatItHasWhenInterrupted(int version) throws Exception {
        // With no deadline in reach, every query has had two rounds when a later one starts, however slow the machine.
        Launcher launcher = new Launcher(List.of(), prove(version, "--time", "1h", "--clients", "2", "--json"));
        launcher.awaitProgress("confirming, round ");
        launcher.process.destroy();
        Launcher.Ended ended = launcher.await();
        JsonNode result = ended.json();
        assertThat(result.get("command").asString()).isEqualTo("prove");
        assertThat(result.get("trusted").asBoolean()).isTrue();
        assertThat(strings(result.get("candidates"), "name")).contains("default", "rule-of-thumb", "advised");
        assertThat(strings(result.get("queries"), "name"))
                .contains("random 5%", "full scan", "join 1%", "ANALYZE", "random 1%, 2 clients");
        assertThat(strings(result.get("queries"), "rows")).containsOnly("same");
        for (JsonNode candidate : result.get("candidates")) {
            assertThat(candidate.get("settings").has("io_method")).isEqualTo(version >= 18);
            assertThat(candidate.get("settings").has("io_workers")).isFalse();
            assertThat(candidate.get("settings").has("io_min_workers")).isEqualTo(version == 19);
            assertThat(candidate.get("queries"))
                    .hasSize(21)
                    .allMatch(query -> query.get("cold_ms").asDouble() > 0
                            && query.get("warm_ms").asDouble() > 0);
        }
        assertThat(result.at("/candidates/0/queries/1/plan").asString()).isEqualTo("Bitmap Heap Scan on large");
        assertThat(strings(result.get("advice"), "name")).contains("random_page_cost", "effective_io_concurrency");
        assertThat(strings(result.get("advice"), "value")).doesNotContain("io_uring");
        assertThat(ended.status()).isEqualTo(143);
        assertThat(result.get("complete").asBoolean()).isFalse();
        assertThat(strings(result.get("search"), "question"))
                .containsAll(
                        version == 13
                                ? List.of("effective_io_concurrency")
                                : List.of("io_method", "effective_io_concurrency", "io_combine_limit"));
        assertThat(result.at("/plan_study/queries"))
                .hasSize(8)
                .allMatch(query -> query.get("plans").size() >= 2);
        assertThat(result.at("/plan_study/break_even"))
                .hasSize(2)
                .allMatch(even -> even.at("/planner/0/share").asDouble()
                        > even.at("/planner/17/share").asDouble());
    }

    @Test
    void saysAtTheStartHowLongItNeeds() throws Exception {
        Launcher launcher = new Launcher(List.of(), prove(18, "--time", "4s"));
        launcher.awaitProgress("confirming");
        launcher.process.destroy();
        Launcher.Ended ended = launcher.await();
        assertThat(ended.err()).containsSubsequence("This proof needs about", "creating the scratch cluster");
        assertThat(ended.out()).contains("Interrupted.", "This ran on", "Next: ");
    }

    @Test
    void sweepsThePublishedGridAndDropsAMethodThatDoesNotStart() throws Exception {
        Launcher.Ended ended = new Launcher(
                        List.of("bash", "-c", "ulimit -n 90 && exec \"$@\"", "-"),
                        "sweep",
                        directory,
                        "--postgres",
                        "--pg-bin",
                        Servers.installation(18).bin(),
                        "--size",
                        "25MB",
                        "--pattern",
                        "random,alternating",
                        "--fraction",
                        "5",
                        "--depth",
                        "1,16",
                        "--json")
                .await();
        assertThat(ended.status()).as(ended.err()).isZero();
        JsonNode cells = ended.json().get("results");
        assertThat(cells)
                .hasSize(8)
                .allMatch(cell -> cell.get("blocks").asInt() == 160
                        && cell.get("verified").asBoolean());
        assertThat(strings(cells, "method")).containsOnly("sync", "worker");
        assertThat(ended.json().get("warnings").toString()).contains("io_uring is left out");
    }

    @Test
    void refusesBeforeLoading() throws Exception {
        Path bin = Servers.newest().bin();
        Launcher.call("prove", directory, "--pg-bin", bin, "--workload", "tpch", "--scale", "1000")
                .assertRefused("not enough free space");
        Launcher.call("prove", directory, "--pg-bin", directory).assertRefused("no working postgres");
        Launcher.call("prove", directory, "--scale", "1").assertRefused("only to --workload tpch");
        Launcher.call("prove", directory, "--clients", "0").assertRefused("--clients");
        Launcher.call("prove", "-d", "app").assertRefused("--queries");
        Launcher.call("sweep", directory, "--postgres", "--gap", "1").assertRefused("cannot go with --postgres");
        Launcher.Ended misplaced = Launcher.call("prove", "postgresql://u:secret@h/d");
        misplaced.assertRefused("does not exist");
        assertThat(misplaced.err()).doesNotContain("secret");
        assertThat(Launcher.call("prove", "/dev/shm", "--pg-bin", bin).status()).isEqualTo(3);
    }

    private Object[] prove(int version, String... more) {
        return Stream.of(
                        Stream.<Object>of(
                                "prove",
                                directory,
                                "--pg-bin",
                                Servers.installation(version).bin(),
                                "--size",
                                "16MB",
                                "--profile",
                                "src/test/resources/pgahead/result/tune-format-1.json"),
                        Stream.<Object>of((Object[]) more))
                .flatMap(part -> part)
                .toArray();
    }

    static List<String> strings(JsonNode list, String field) {
        return list.valueStream().map(entry -> entry.get(field).asString()).toList();
    }

    private static Path workingDirectory(ProcessHandle process) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/" + process.pid() + "/cwd"));
        } catch (IOException hidden) {
            return Path.of("/");
        }
    }
}
