package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.cli.Launcher.Ended;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.testkit.Seccomp;
import tools.jackson.databind.JsonNode;

class TuneIT {
    @TempDir
    static Path shared;

    private static final String CLOUD = "src/test/resources/pgahead/result/tune-format-1.json";

    private static Path saved;
    private static Ended first;

    @TempDir
    Path directory;

    @BeforeAll
    static void measureOnce() throws Exception {
        saved = shared.resolve("résultat 1.json");
        first = tune(Files.createDirectory(shared.resolve("dätä dir")), "--pg-version", 18, "--save", saved);
    }

    @Test
    void printsAndSavesTheSameResultWithEveryPromisedField() throws Exception {
        assertThat(first.status()).as(first.err()).isZero();
        assertThat(saved).hasContent(first.out());
        assertThat(shared.resolve("dätä dir")).isEmptyDirectory();
        JsonNode result = first.json();
        assertThat(result.propertyNames())
                .contains("format", "command", "machine", "warnings", "storage", "cost_by_cache_hit", "advice");
        JsonNode storage = result.get("storage");
        assertThat(storage.get("trusted").asBoolean()).isTrue();
        assertThat(storage.at("/conditions/reached_device").asDouble()).isGreaterThan(0.95);
        for (String field : List.of(
                "cached_read_us",
                "sequential_read_us",
                "random_read_us",
                "peak_iops",
                "peak_mb_per_s",
                "saturating_depth")) {
            assertThat(storage.get(field).asDouble()).isPositive();
        }
        assertThat(result.at("/cost_by_cache_hit/0").propertyNames()).containsExactly("cache_hit", "ratio");
        assertThat(result.get("advice")).hasSizeGreaterThanOrEqualTo(8).allSatisfy(advice -> {
            for (String field : List.of("name", "value", "current", "source", "scope", "reason")) {
                assertThat(advice.get(field).stringValue()).isNotBlank();
            }
        });
    }

    @Test
    void advisesTheSameFromTheSavedProfile() throws Exception {
        assertThat(Launcher.run("tune", "--profile", saved, "--json").out()).isEqualTo(first.out());
        Ended text = new Launcher(List.of("env", "PGAHEAD_JAVA_OPTIONS=-Duser.language=de"), "tune", "--profile", saved)
                .await();
        // A command stays on one line, so that it can be pasted.
        assertThat(text.out().lines()).allMatch(line -> line.length() <= 120 || line.contains("| sudo tee"));
        assertThat(text.out())
                .startsWith("Change ")
                .contains("for PostgreSQL 18.", "For mostly cached data", "effective_io_concurrency", "cannot be seen");
    }

    @ParameterizedTest
    @ValueSource(ints = {13, 14, 15, 16, 17, 18, 19})
    void eachVersionStartsWithItsAdviceAndHasTheDefaultsNamed(int version) throws Exception {
        // A cloud volume, for which every version gets changes.
        JsonNode advice = Launcher.call("tune", "--profile", CLOUD, "--pg-version", version, "--json")
                .json()
                .get("advice");
        String conf = Launcher.call("tune", "--profile", CLOUD, "--pg-version", version, "--format", "conf")
                .out();
        String sql = Launcher.call("tune", "--profile", CLOUD, "--pg-version", version, "--format", "sql")
                .out();
        assertThat(conf)
                .startsWith("# From pgahead, for PostgreSQL " + version + " only.\n")
                .contains("\nrandom_page_cost = 6\n");
        try (ScratchCluster cluster = Servers.cluster(version)) {
            cluster.start("");
            assertSettings(cluster, advice, "current");
            cluster.stop();
            cluster.start(conf);
            assertSettings(cluster, advice, "value");
            Servers.sql(cluster, sql.lines().toArray(String[]::new));
            cluster.stop();
            cluster.start("");
            assertSettings(cluster, advice, "value");
        }
    }

    @Test
    void aSnippetForAnAssumedVersionStartsAnother() throws Exception {
        // This result does not say that its version, 18, was given.
        String conf =
                Launcher.call("tune", "--profile", CLOUD, "--format", "conf").out();
        assertThat(conf).contains("io_workers = 16");
        try (ScratchCluster cluster = Servers.cluster(19)) {
            cluster.start(conf);
            assertThat(Servers.sql(cluster, "show random_page_cost")).isEqualTo("6");
        }
    }

    @Test
    void namesAnAssumedVersionAndRefusesAnUnknownOne() throws Exception {
        Ended assumed = Launcher.run("tune", directory, "--time", "1s", "--size", "16MB", "--format", "conf");
        assertThat(assumed.out()).contains("\n# PostgreSQL " + Servers.newest().majorVersion() + " was assumed");
        Path future = Files.writeString(
                directory.resolve("future.json"), first.out().replace("\"version\": 18", "\"version\": 20"));
        Launcher.call("tune", "--profile", future).assertRefused("has PostgreSQL 20");
        Files.writeString(directory.resolve("PG_VERSION"), "20\n");
        Launcher.call("tune", "-D", directory, "--profile", saved).assertRefused("has PostgreSQL 20");
    }

    @Test
    void goesGentlyBesideARunningServer() throws Exception {
        try (ScratchCluster cluster = Servers.cluster(Servers.newest())) {
            cluster.start("");
            Ended ended = tune(Servers.PARENT, "--pg-version", 15);
            assertThat(ended.err()).contains("is running on this device");
            assertThat(ended.json().at("/storage/conditions/gentle").asBoolean())
                    .isTrue();
            assertThat(ended.json().at("/storage/conditions/flush_bytes").asLong())
                    .isZero();
        }
    }

    @ParameterizedTest
    @CsvSource({"--max-iops, 100, peak_iops, 100", "--max-throughput, 8MB, peak_mb_per_s, 8.4"})
    void aCappedCurveIsALowerBoundWithNoConcurrencyAdvice(String option, String cap, String field, double limit)
            throws Exception {
        JsonNode result = Launcher.run("tune", directory, "--time", "4s", "--json", option, cap)
                .json();
        assertThat(result.at("/storage/lower_bound").asBoolean()).isTrue();

        assertThat(result.get("storage").get(field).asDouble()).isLessThan(1.25 * limit);
        assertThat(result.get("advice"))
                .filteredOn(advice -> !advice.get("outcome").asString().equals("not-measured"))
                .extracting(advice -> advice.get("name").asString())
                .isSubsetOf("random_page_cost", "effective_cache_size", "io_max_workers", "io_max_combine_limit")
                .contains("random_page_cost");
    }

    @Test
    void saysWhyAndCarriesOnWhenIoUringIsRefused() throws Exception {
        FutureTask<Ended> task = new FutureTask<>(() -> {
            Seccomp.denyIoUringToThisThread();
            return tune(directory, "--pg-version", 18);
        });
        Thread.ofPlatform().start(task);
        assertThat(task.get().status()).isZero();
        assertThat(task.get().json().get("warnings").toString()).contains("seccomp");
        assertThat(task.get().json().at("/storage/scans").toString()).doesNotContain("io_uring");
    }

    @Test
    void memoryGetsNoAdvice() throws Exception {
        Ended ended = tune(Path.of("/dev/shm"));
        assertThat(ended.status()).isEqualTo(3);
        assertThat(ended.json().at("/storage/trusted").asBoolean()).isFalse();
        assertThat(ended.json().get("advice")).isEmpty();
        assertThat(ended.err()).contains("tmpfs");
        Path untrusted = Files.writeString(directory.resolve("memory.json"), ended.out());
        Ended again = Launcher.run("tune", "--profile", untrusted, "--format", "sql");
        assertThat(again.status()).isEqualTo(3);
        assertThat(again.out()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "tune /no/such/place | does not exist",
                "tune /etc/passwd | is not a directory",
                "tune --size 1TB | not enough free space",
                "tune --size 12 | units: B, kB",
                "tune --time 0s | from 1s to 1h",
                "tune --cache-hit 90 | 0.9 or 90%",
                "tune --pg-version 12 | from 13 to 19",
                "tune --max-iops -5 | whole number",
                "tune --format yaml | --format",
                "tune --jsno | Did you mean --json",
                "tune --json --format sql | --save",
                "tune --save /no/such/place/r.json | there is no directory",
                "tune --profile /etc/passwd | not valid JSON",
                "tune --profile /no/such/file | no such file",
                "tun | Did you mean"
            })
    void badInputGetsOneOrTwoLines(String arguments, String words) throws Exception {
        Launcher.call((Object[]) arguments.split(" ", -1)).assertRefused(words);
    }

    @Test
    void aFailedWriteIsAClearErrorAndLeavesNothing() throws Exception {
        List<String> fileSizeLimit = List.of("bash", "-c", "ulimit -f 4096 && exec \"$@\"", "-");
        Ended ended = new Launcher(fileSizeLimit, "tune", directory).await();
        assertThat(ended.status()).isEqualTo(1);
        assertThat(ended.err())
                .contains("the scratch file in", "File too large")
                .doesNotContain("\tat ");
        assertThat(directory).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(strings = {"INT", "KILL"})
    void aSignalLeavesNoFile(String signal) throws Exception {
        Launcher running = new Launcher(List.of("env", "--default-signal=INT"), "tune", directory, "--size", "64MB");
        running.awaitProgress("scratch file");
        assertThat(directory).isEmptyDirectory();
        new ProcessBuilder("bash", "-c", "kill -" + signal + " " + running.process.pid())
                .start()
                .waitFor();
        assertThat(running.await().status()).isEqualTo(signal.equals("INT") ? 130 : 137);
        assertThat(directory).isEmptyDirectory();
    }

    private static Ended tune(Path place, Object... more) throws Exception {
        return Launcher.run(
                Stream.concat(Stream.of("tune", place, "--time", "3s", "--size", "64MB", "--json"), Stream.of(more))
                        .toArray());
    }

    private static void assertSettings(ScratchCluster cluster, JsonNode advice, String field) throws Exception {
        for (JsonNode setting : advice) {
            if (setting.get("scope").asString().equals("server")) {
                assertThat(Servers.sql(cluster, "show " + setting.get("name").asString()))
                        .isEqualTo(setting.get(field).asString());
            }
        }
    }
}
