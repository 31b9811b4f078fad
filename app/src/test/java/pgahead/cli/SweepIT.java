package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.cli.Launcher.Ended;
import pgahead.postgres.scratch.Servers;
import tools.jackson.databind.JsonNode;

class SweepIT {
    @TempDir
    Path directory;

    @Test
    void crossesItsListsWhereTheyApply() throws Exception {
        Ended ended = sweep("--size 16MB --runs 1 --pattern alternating,Random-8 --fraction 1,25 --depth 0,8 --gap 0,1"
                + " --method fadvise,io-uring --policy fixed,adaptive,pg16,pg19 --json");
        assertThat(ended.status()).as(ended.err()).isZero();
        JsonNode results = ended.json().get("results");
        // For each row: fixed 2 x 2 x 2, adaptive 2, pg16 on advice only 2, pg19 2 x 2.
        assertThat(results).hasSize(4 * 16).allSatisfy(cell -> {
            assertThat(cell.propertyNames())
                    .contains(
                            "pattern",
                            "fraction",
                            "method",
                            "policy",
                            "depth",
                            "combine",
                            "gap",
                            "workers",
                            "blocks",
                            "requests",
                            "median_ms");
            assertThat(cell.get("verified").asBoolean()).isTrue();
        });
        assertThat(results)
                .filteredOn(cell -> cell.get("pattern").asString().equals("alternating")
                        && cell.get("fraction").asDouble() == 0.25
                        && cell.get("policy").asString().equals("fixed"))
                .hasSize(8)
                .allSatisfy(cell -> assertThat(cell.get("requests").asInt())
                        .isEqualTo(cell.get("gap").asInt() == 0 ? 512 : 64));
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void runsThePublishedVariantsAndPrintsCsv() throws Exception {
        Ended ended = sweep(
                "--size 16MB --runs 1 --pattern random --fraction 0.25 --depth 64 --combine 1,128kB --policy fixed"
                        + " --variant plain,batch,ring,advice-threads,pread-threads --workers 1,4 --format csv");
        assertThat(ended.status()).as(ended.err()).isZero();
        assertThat(ended.out())
                .startsWith("pattern,fraction,method,policy,variant,depth,combine,gap,workers,batch,blocks,");
        assertThat(ended.out().lines()).hasSize(1 + 2 * 7);
        assertThat(ended.out())
                .contains("random,0.25,fadvise,fixed,ring,64,1,0,0,32,512,512,", "pread-threads,64,16,0,4,0,512,");
    }

    @Test
    void showsTheCollapseOfTheDistance() throws Exception {
        JsonNode results = sweep("--size 64MB --runs 1 --pattern index --fraction 100% --held 0.85 --cache warm"
                        + " --method worker --policy pg18,adaptive --depth 16 --json")
                .json()
                .get("results");
        assertThat(results.at("/0/workers").asInt()).isEqualTo(3);
        assertThat(results.at("/0/mean_distance").asDouble()).isLessThan(3);
        assertThat(results.at("/0/queue_wait_us").asDouble()).isPositive();
        assertThat(results.at("/1/worker_busy_share").asDouble()).isZero();
    }

    @Test
    void fitsTheDefaultPatternsToTheTime() throws Exception {
        Ended ended = sweep("--time 3s --fraction 5% --depth 16 --cached 0.5 --work 1us");
        assertThat(ended.status()).as(ended.err()).isZero();
        assertThat(ended.out()).contains("random-32", "alternating", "index", "adaptive", "without prefetch");
    }

    @Test
    void readsATraceDirectly() throws Exception {
        Path trace = Files.writeString(directory.resolve("my trace"), "\uFEFF5\r\n6\r\n\r\n2000\r\n5\r\n");
        JsonNode cell = Launcher.run(
                        "sweep", directory, "--trace", trace, "--direct", "--policy", "fixed", "--depth", 4, "--json")
                .json()
                .at("/results/0");
        assertThat(cell.get("pattern").asString()).isEqualTo("trace");
        assertThat(cell.get("blocks").asInt()).isEqualTo(4);
        assertThat(cell.get("requests").asInt()).isEqualTo(3);
    }

    @Test
    void keepsFinishedCellsWhenInterrupted(@TempDir Path elsewhere) throws Exception {
        Path saved = elsewhere.resolve("partial.json");
        Launcher running = new Launcher(
                List.of(), "sweep", directory, "--size", "16MB", "--runs", 1000, "--json", "--save", saved);
        running.awaitProgress("s left");
        running.process.destroy();
        Ended ended = running.await();
        assertThat(ended.status()).isEqualTo(143);
        assertThat(ended.json().get("complete").asBoolean()).isFalse();
        assertThat(ended.json().get("results")).isNotEmpty();
        assertThat(saved).hasContent(ended.out());
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void memoryIsNeverCold() throws Exception {
        Ended ended = Launcher.run(
                "sweep",
                "/dev/shm",
                "--size",
                "8MB",
                "--pattern",
                "random",
                "--fraction",
                "5%",
                "--depth",
                1,
                "--runs",
                1);
        assertThat(ended.status()).isEqualTo(3);
        assertThat(ended.out()).contains("tmpfs", "?");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--method fadvise --direct | useless with --direct",
                "--method worker --policy pg17 | know only advice",
                "--variant ring --policy adaptive | needs --policy fixed",
                "--direct --cache warm | bypass the page cache",
                "--pattern zigzag | random-32",
                "--pattern random --held 0.5 | --pattern index",
                "--fraction 0 | above 0",
                "--fraction 5,200 | '200'",
                "--depth 70000 | from 0 to 65536",
                "--combine 12kB | 8 kB blocks",
                "--runs 0 | --runs",
                "--trace /etc/passwd | line 1"
            },
            quoteCharacter = '`')
    void refusesWhatCannotWork(String arguments, String words) throws Exception {
        Launcher.call(command(arguments)).assertRefused(words);
    }

    /** A server that is given another version's name for its workers does not start. */
    @ParameterizedTest
    @ValueSource(ints = {18, 19})
    void setsTheWorkersOfARealServer(int version) {
        Servers.installation(version);
        Ended ended = Launcher.call(
                "sweep",
                Servers.PARENT,
                "--postgres",
                "--pg-version",
                version,
                "--size",
                "25MB",
                "--pattern",
                "random",
                "--fraction",
                "5%",
                "--depth",
                16,
                "--method",
                "worker",
                "--workers",
                "1,12",
                "--json");
        assertThat(ended.json().get("complete").asBoolean()).as(ended.err()).isTrue();
        assertThat(ended.json().get("results").findValuesAsString("workers")).containsExactly("1", "12");
    }

    @Test
    void ipcMeasuresBothEchoesAndEveryDistance() throws Exception {
        Launcher running = new Launcher(List.of(), "ipc", "--time", "2s", "--json");
        Set<ProcessHandle> children = new HashSet<>();
        while (!running.process.waitFor(Duration.ofMillis(20))) {
            running.process.descendants().forEach(children::add);
        }
        Ended ended = running.await();
        assertThat(ended.status()).as(ended.err()).isZero();
        JsonNode result = ended.json();
        for (String field : List.of(
                "signal_round_trip_us", "signal_after_idle_us", "thread_round_trip_us", "thread_after_idle_us")) {
            assertThat(result.get(field).asDouble()).isPositive();
        }
        assertThat(result.get("worker_ceiling_mb_per_s").asDouble()
                        * result.get("signal_round_trip_us").asDouble())
                .isBetween(8190.0, 8194.0);
        assertThat(result.get("by_distance"))
                .hasSize(7)
                .allMatch(point -> point.get("worker_busy_share").asDouble() > 0);
        assertThat(children).isNotEmpty().noneMatch(ProcessHandle::isAlive);
    }

    private Ended sweep(String arguments) throws Exception {
        return Launcher.run(command(arguments));
    }

    private Object[] command(String arguments) {
        return Stream.concat(Stream.of("sweep", directory), Stream.of(arguments.split(" ", -1)))
                .toArray();
    }
}
