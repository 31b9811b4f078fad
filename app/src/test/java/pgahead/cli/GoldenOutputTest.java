package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.output.Snippets;
import pgahead.prove.result.ProveResult;
import pgahead.result.ResultFile;
import pgahead.tune.TuneResult;

/**
 * Every word that a stored result is told in, against the files in {@code pgahead/golden}. After a change of wording, {@code ./check
 * golden} rewrites those; read their diff as a user would. To cover a further result, save it there as NAME.json.
 */
class GoldenOutputTest {
    private static final Path GOLDEN = Path.of("src/test/resources/pgahead/golden");
    private static final Path EARLIER = Path.of("src/test/resources/pgahead/result");

    @TempDir
    Path directory;

    static List<Path> results() throws IOException {
        List<Path> results = new ArrayList<>(ReleasedSamplesTest.results().toList());
        // These have a tablespace, distrust, and a proof that found a gain in a log's queries.
        Stream.of("tune-server", "tune-untrusted", "prove-log")
                .forEach(name -> results.add(EARLIER.resolve(name + "-format-1.json")));
        try (Stream<Path> files = Files.list(GOLDEN)) {
            files.filter(file -> file.toString().endsWith(".json")).sorted().forEach(results::add);
        }
        return results;
    }

    @ParameterizedTest
    @MethodSource("results")
    void oneResult(Path result) throws IOException {
        assertReport(result.getFileName().toString().replace(".json", ""), result);
    }

    @ParameterizedTest
    @CsvSource({"watch-before, watch-after", "tune, tune-server", "prove-log, prove-copy"})
    void aComparison(String first, String second) throws IOException {
        assertReport(first + "-against-" + second, sample(first), sample(second));
    }

    @ParameterizedTest
    @ValueSource(strings = {"tune", "tune-server", "prove-scratch", "prove-copy", "prove-log"})
    void whatToPaste(String name) throws IOException {
        Snippets snippets = name.startsWith("tune")
                ? Snippets.of(ResultFile.read(sample(name), List.of("tune"), TuneResult.class))
                : Snippets.of(ResultFile.read(sample(name), List.of("prove"), ProveResult.class));
        assertGolden(
                name + "-snippets.txt",
                String.join(
                        "\n",
                        "== conf\n" + snippets.conf(),
                        "== sql\n" + snippets.sql(),
                        "== patroni\n" + snippets.patroni(),
                        "== cloudnative-pg\n" + snippets.cloudNativePg(),
                        "== parameters\n" + snippets.parameterGroup()));
    }

    private static Path sample(String name) {
        return Released.SAMPLES.resolve(name + ".json");
    }

    private void assertReport(String name, Path... results) throws IOException {
        assertGolden(name + ".txt", report(Stream.of(results)));

        Path page = directory.resolve("page.html");
        report(Stream.concat(Stream.of(results), Stream.of("-o", page)));
        assertGolden(name + ".html", readable(Files.readString(page)));
    }

    private static String report(Stream<?> arguments) {
        Launcher.Ended ended =
                Launcher.call(Stream.concat(Stream.of("report"), arguments).toArray());
        assertThat(ended.status()).as(ended.err()).isZero();
        return ended.out();
    }

    /** Without the scripts and styles that every page has, and with a line for each block, so that a diff shows the change. */
    private static String readable(String html) {
        return html.replaceAll("(?s)<(script|style)>.*?</\\1>", "<$1></$1>")
                .replaceAll("sha256-[\\w+/=]+", "sha256-")
                .replaceAll("(?<!\n)<(h\\d|p|pre|li|tr|dt|div|table|section|figure|details|script)\\b", "\n<$1");
    }

    private static void assertGolden(String name, String output) throws IOException {
        Path file = GOLDEN.resolve(name);
        if (Boolean.getBoolean("golden.rewrite")) {
            Files.writeString(file, output);
        }
        assertThat(file)
                .as("if the change is meant, run ./check golden")
                .usingCharset(StandardCharsets.UTF_8)
                .hasContent(output);
    }
}
