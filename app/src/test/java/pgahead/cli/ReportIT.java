package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.pdfbox.Loader;
import org.apache.pdfbox.pdmodel.PDDocument;
import org.apache.pdfbox.text.PDFTextStripper;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.print.PrintOptions;
import pgahead.linux.Linux;
import pgahead.testkit.Needs;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Opens reports in headless Chromium, offline. With {@code -Dscreenshots} it leaves each view in target/screenshots, to be looked at. */
class ReportIT {
    private static final Path RESULTS = Path.of("src/test/resources/pgahead/result");
    private static final Path TUNE = RESULTS.resolve("tune-format-1.json");
    private static final String HOSTILE = "</script><img src=x onerror=\"window.injected=1\">'&amp; {a|b}";
    private static final Path SCREENSHOTS = Path.of("target/screenshots");

    /** The texts that reach beyond the page, or beyond their table's or their chart's box. */
    private static final String CUT_OFF = """
        (() => {
          document.querySelectorAll('details').forEach(figures => { figures.open = true; });
          return [...document.querySelectorAll('main :is(th, td, p, pre, dt, li, button, svg text)')].filter(element => {
            const own = element.getBoundingClientRect();
            const box = element.closest('.table, .chart, main').getBoundingClientRect();
            return own.width > 0 && (own.left < box.left - 1 || own.right > Math.min(box.right, innerWidth) + 1
                || (element instanceof HTMLElement && element.scrollWidth > element.clientWidth + 1));
          }).map(element => element.textContent);
        })()""";

    private static ChromeDriver browser;

    @TempDir
    Path directory;

    @BeforeAll
    static void startBrowser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--host-resolver-rules=MAP * ~NOTFOUND");
        if (Linux.userId() == 0) {
            options.addArguments("--no-sandbox");
        }
        browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .build(),
                options);
    }

    @AfterAll
    static void stopBrowser() {
        if (browser != null) {
            browser.quit();
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "tune | Reads at once | ALTER SYSTEM SET;IOPS by the number of reads at once;Next: ",
                "tune-cloud | Reads at once | Gain: ",
                "prove-log | | Risk: ",
                "tune-server | Reads at once | Next: ",
                "prove | log scale | Candidates side by side;Overall;Next: ",
                "prove-server | | old_orders;Next: ",
                "sweep | in reads at once | Read by;✓",
                "ipc | Blocks ahead | The wait for a worker;Both poll;Next: ",
                "watch | | Sessions wait for reads",
                "watch-memory | Extra memory | What more memory would save",
                "watch-history | Sessions | A lock queue;The server was promoted",
                "wal-inspect | | Blocks to read;Next: ",
                "warm-status | | public.orders;Next: "
            })
    void showsEveryKindOfResultWhole(String kind, String inChart, String inText) throws Exception {
        // The oldest result of tune does not record its command.
        Path result = switch (kind) {
            case "tune" -> Released.SAMPLES.resolve("tune.json");
            case "watch-memory", "watch-history" -> RESULTS.resolveSibling("golden/" + kind + ".json");
            default -> RESULTS.resolve(kind + "-format-1.json");
        };
        assertShownWhole(
                report(result),
                kind,
                new JsonMapper().readTree(result).get("command").asString(),
                inChart,
                inText);
    }

    @Test
    void showsAnUntrustedResultWholeAndWithNothingToPaste() throws Exception {
        assertShownWhole(
                report(RESULTS.resolve("tune-untrusted-format-1.json")),
                "untrusted",
                "tune",
                null,
                "cannot be trusted");
        assertThat(text()).doesNotContain("ALTER SYSTEM", "Gain: ");
    }

    @ParameterizedTest
    @CsvSource({"tune, tune-server", "watch, watch-after", "prove, prove-server"})
    void showsAComparisonWhole(String first, String second) throws Exception {
        Path report = report(RESULTS.resolve(first + "-format-1.json"), RESULTS.resolve(second + "-format-1.json"));
        assertShownWhole(report, "compare-" + first, first, null, "Next: ");
    }

    @Test
    void copiesEachBlockByKeyboard() throws Exception {
        open(report(TUNE), "copy", "light");
        browser.executeScript("navigator.clipboard.writeText = async text => { (window.copied ??= []).push(text); }");
        List<?> blocks = (List<?>) script("[...document.querySelectorAll('pre')].map(block => block.textContent)");
        for (long left = (Long) script("document.querySelectorAll('button, summary').length"); left > 0; left--) {
            new Actions(browser).sendKeys(Keys.TAB, Keys.ENTER).perform();
        }
        assertThat(script("window.copied")).isEqualTo(blocks);
        assertThat(blocks)
                .hasSizeGreaterThan(2)
                .anyMatch(block -> block.toString().contains("ALTER SYSTEM SET"));
    }

    private static void assertShownWhole(Path report, String name, String command, String inChart, String inText)
            throws IOException {
        for (String view : List.of("dark", "phone", "print", "light")) {
            open(report, name, view);
            assertThat(
                            script(
                                    "[...document.querySelectorAll('.chart')].every(chart => chart.querySelectorAll('svg path').length > 8)"))
                    .isEqualTo(true);
            if (inChart != null) {
                assertThat(script("[...document.querySelectorAll('svg text')].map(text => text.textContent).join('|')"))
                        .asString()
                        .contains(inChart);
            }
            // Two watches are compared in the verdict's own table.
            assertThat(text())
                    .containsSubsequence(
                            "Verdict",
                            name.equals("compare-watch") ? "Each result" : "Evidence",
                            "Machine and method",
                            "pgahead " + command);
            assertThat(script("document.documentElement.scrollWidth <= innerWidth"))
                    .as("fits the " + view + " view")
                    .isEqualTo(true);
            assertThat((List<?>) script(CUT_OFF))
                    .as("cut off in the " + view + " view")
                    .isEmpty();
            assertThat(script("getComputedStyle(document.body).backgroundColor === 'rgb(255, 255, 255)'"))
                    .isEqualTo(!view.equals("dark"));
        }
        // In the last view, since a phone's shows a table's headings in each row instead.
        assertThat(text()).contains(inText.split(";", -1));

        // From the screen, as a reader would print it, so that the charts are drawn again on the way.
        browser.executeCdpCommand("Emulation.setEmulatedMedia", Map.of("media", ""));
        String lastBlock = (String) script("[...document.querySelectorAll('pre')].at(-1).textContent");
        byte[] pdf =
                Base64.getDecoder().decode(browser.print(new PrintOptions()).getContent());
        keep(name + ".pdf", () -> pdf);
        try (PDDocument printed = Loader.loadPDF(pdf)) {
            PDFTextStripper reader = new PDFTextStripper();
            reader.setSortByPosition(true);
            assertThat(reader.getText(printed).replaceAll("\\s", ""))
                    .contains("Machineandmethod")
                    .endsWith(lastBlock.replaceAll("\\s", ""));
        }
    }

    @Test
    void marksOnlyDifferencesBeyondNoiseAndKeepsUsersTextAsText() throws Exception {
        ObjectNode after = (ObjectNode) new JsonMapper().readTree(TUNE);
        ObjectNode storage = after.withObjectProperty("storage");
        storage.put("random_read_us", 3 * storage.get("random_read_us").asDouble());
        storage.put(
                "sequential_read_us", 1.03 * storage.get("sequential_read_us").asDouble());
        after.withObjectProperty("machine").put("directory", HOSTILE);
        after.withArrayProperty("warnings").add(HOSTILE);
        String label = "<img src=x onerror=injected=1>";

        open(
                report(TUNE, Files.writeString(directory.resolve(label + ".json"), after.toString())),
                "comparison",
                "light");
        assertThat(
                        script(
                                "[...document.querySelectorAll('.worse, .better')].map(cell => cell.parentNode.firstChild.textContent + cell.className)"))
                .isEqualTo(List.of("Random page, µsworse"));
        assertThat(text()).contains("is better than", "slower in 1 of 4 figures (3.00× slower", HOSTILE);
        assertThat(script("document.querySelector('ul.key').textContent"))
                .asString()
                .contains(label);
        assertThat(script("window.injected === undefined && document.images.length === 0"))
                .isEqualTo(true);
    }

    @Test
    void aMeasuringCommandWritesTheSameReportAsItsSavedResultGives() throws Exception {
        Path direct = directory.resolve("direct.html");
        Path saved = directory.resolve("saved.json");
        Launcher.run(
                "sweep",
                directory,
                "--size",
                "8MB",
                "--pattern",
                "random,alternating",
                "--runs",
                1,
                "--depth",
                "1,4",
                "--save",
                saved,
                "--report",
                direct);
        assertThat(report(saved)).hasSameBinaryContentAs(direct);
        open(direct, "direct", "light");
        assertThat(text())
                .contains(
                        "pgahead sweep " + directory + " --size 8MB --pattern random,alternating --runs 1 --depth 1,4");
    }

    @Test
    void refusesADamagedOrNewerResultAndWritesNothing() throws Exception {
        String whole = Files.readString(RESULTS.resolve("prove-format-1.json"));
        ObjectNode uneven = (ObjectNode) new JsonMapper().readTree(whole);
        ((ObjectNode) uneven.at("/candidates/1")).putArray("queries");
        Path output = directory.resolve("report.html");
        Map.of(
                        whole.substring(0, whole.length() / 2), "not valid JSON",
                        whole.replaceFirst("\"format\": ?1", "\"format\": 2"), "has format 2",
                        whole.replaceFirst("\"trusted\"", "\"x\""), "trusted is missing",
                        uneven.toString(), "the same queries")
                .forEach((content, words) -> assertThatNoException()
                        .isThrownBy(() -> Launcher.call(
                                        "report",
                                        Files.writeString(directory.resolve("bad.json"), content),
                                        "-o",
                                        output)
                                .assertRefused(words)));
        assertThat(output).doesNotExist();
        Launcher.run("report", TUNE, "-o", TUNE).assertRefused("would write over");
    }

    private Path report(Path... results) throws Exception {
        Path output = directory.resolve("report.html");
        Launcher.Ended ended = Launcher.call(Stream.concat(Stream.of("report", "-o", output), Stream.of(results))
                .toArray());
        assertThat(ended.status()).as(ended.err()).isZero();
        return output;
    }

    private static void open(Path report, String name, String view) throws IOException {
        int width = view.equals("phone") ? 375 : view.equals("print") ? 760 : 1100;
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 4000, "deviceScaleFactor", 1, "mobile", false));
        browser.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of(
                        "media",
                        view.equals("print") ? "print" : "screen",
                        "features",
                        List.of(Map.of(
                                "name",
                                "prefers-color-scheme",
                                "value",
                                view.equals("dark") || view.equals("print") ? "dark" : "light"))));
        browser.executeCdpCommand(
                "Emulation.setEmulatedVisionDeficiency",
                Map.of("type", view.equals("print") ? "deuteranopia" : "none"));
        browser.get(report.toUri().toString());
        assertThat(browser.manage().logs().get(LogType.BROWSER).getAll())
                .as("errors, and anything that it tried to load")
                .isEmpty();
        keep(name + "-" + view + ".png", () -> browser.getScreenshotAs(OutputType.BYTES));
    }

    /** Only on request, since a screenshot takes longer than all the checks of its page. */
    private static void keep(String name, Supplier<byte[]> picture) throws IOException {
        if (System.getProperty("screenshots") != null) {
            Files.write(Files.createDirectories(SCREENSHOTS).resolve(name), picture.get());
        }
    }

    private static Object script(String expression) {
        return browser.executeScript("return " + expression);
    }

    private static String text() {
        return (String) script("document.body.innerText");
    }

    private static File onPath(String program) {
        Optional<File> found = Stream.of(System.getenv("PATH").split(":", -1))
                .map(place -> new File(place, program))
                .filter(File::canExecute)
                .findFirst();
        Needs.that(found.isPresent(), program + ", which ./check installs with apt");
        return found.orElseThrow();
    }
}
