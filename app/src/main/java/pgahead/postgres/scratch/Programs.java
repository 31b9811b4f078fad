package pgahead.postgres.scratch;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs a program to its end. No shell is involved, so arguments stay text. */
final class Programs {
    private static final int LINES_IN_MESSAGE = 3;

    private Programs() {}

    /** Returns all that it printed; if it fails or overruns, throws with its last words. */
    static String run(ProcessBuilder command, Duration limit) throws IOException {
        Process process = command.redirectErrorStream(true).start();
        String name = String.join(" ", command.command());
        try {
            process.getOutputStream().close();
            FutureTask<byte[]> reader = new FutureTask<>(process.getInputStream()::readAllBytes);
            Thread.ofPlatform().daemon().start(reader);
            String output = new String(reader.get(limit.toMillis(), TimeUnit.MILLISECONDS), StandardCharsets.UTF_8);
            if (process.waitFor() != 0) {
                throw new IOException(lastLines(output) + " (from " + name + ")");
            }
            return output;
        } catch (TimeoutException | ExecutionException failure) {
            throw new IOException(name + " gave no answer within " + limit.toSeconds() + " s", failure);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while running " + name);
        } finally {
            process.destroyForcibly();
        }
    }

    static boolean succeeds(ProcessBuilder command) throws IOException {
        return command.redirectErrorStream(true)
                        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                        .start()
                        .onExit()
                        .join()
                        .exitValue()
                == 0;
    }

    static String lastLines(String output) {
        List<String> lines = output.lines().filter(line -> !line.isBlank()).toList();
        return String.join(" / ", lines.subList(Math.max(0, lines.size() - LINES_IN_MESSAGE), lines.size()));
    }
}
