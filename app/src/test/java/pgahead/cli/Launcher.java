package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One run of ./pgahead. */
final class Launcher {
    record Ended(int status, String out, String err) {
        void assertRefused(String words) {
            assertThat(status).as(err).isEqualTo(2);
            assertThat(out).isEmpty();
            assertThat(err).contains(words).startsWith("pgahead: ");
            assertThat(err.lines()).hasSizeLessThanOrEqualTo(2);
        }

        /** For a command that may have printed something first. */
        void assertFailed(int expectedStatus, String words) {
            assertThat(status).as(err).isEqualTo(expectedStatus);
            assertThat(err).contains(words).doesNotContain("\tat ");
        }

        JsonNode json() {
            assertThat(out).as(err).isNotEmpty();
            return new JsonMapper().readTree(out);
        }
    }

    static final Path SCRIPT = Path.of(System.getProperty("launcher", "../pgahead"))
            .toAbsolutePath()
            .normalize();

    final Process process;
    private final Path out = Files.createTempFile("out", "");
    private final Path err = Files.createTempFile("err", "");

    /** The wrapper is a command that ends by running its arguments. */
    Launcher(List<String> wrapper, Object... arguments) throws IOException {
        this(SCRIPT, wrapper, arguments);
    }

    Launcher(Path script, List<String> wrapper, Object... arguments) throws IOException {
        List<String> command = new ArrayList<>(wrapper);
        command.add(script.toString());
        List.of(arguments).forEach(argument -> command.add(argument.toString()));
        process = new ProcessBuilder(command)
                .redirectOutput(out.toFile())
                .redirectError(err.toFile())
                .start();
    }

    static Ended run(Object... arguments) throws Exception {
        return new Launcher(List.of(), arguments).await();
    }

    /** As {@link #run}, but in this JVM, which saves a second. For commands that ask nothing and get no signal. */
    static Ended call(Object... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.run(
                new PrintWriter(out, true),
                new PrintWriter(err, true),
                Stream.of(arguments).map(Object::toString).toArray(String[]::new));
        return new Ended(status, out.toString(), err.toString());
    }

    /** Runs another program, which must succeed. */
    static String output(String... command) throws Exception {
        Process other = new ProcessBuilder(command).redirectErrorStream(true).start();
        String text = new String(other.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(other.waitFor()).as(text).isZero();
        return text.strip();
    }

    String errSoFar() throws IOException {
        return Files.readString(err);
    }

    void awaitProgress(String words) throws Exception {
        awaitProgress(words, 1);
    }

    int timesSaid(String words) throws IOException {
        return errSoFar().split(Pattern.quote(words), -1).length - 1;
    }

    void awaitProgress(String words, int times) throws Exception {
        while (timesSaid(words) < times) {
            if (!process.isAlive()) {
                throw new AssertionError("ended before saying '" + words + "': " + await());
            }
            try {
                Thread.sleep(20);
            } catch (InterruptedException timeLimit) {
                throw new AssertionError("never said '" + words + "': " + errSoFar(), timeLimit);
            }
        }
    }

    /** The page that {@code --metrics} serves. */
    String metrics() throws Exception {
        awaitProgress("/metrics");
        String address = errSoFar().replaceFirst("(?s).*(http://\\S+/metrics).*", "$1");
        try (InputStream page = URI.create(address).toURL().openStream()) {
            return new String(page.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    Ended await() throws Exception {
        Ended ended = new Ended(process.waitFor(), Files.readString(out), Files.readString(err));
        Files.delete(out);
        Files.delete(err);
        return ended;
    }
}
