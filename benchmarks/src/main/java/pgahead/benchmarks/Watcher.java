package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.util.Units;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A running {@code pgahead watch}. */
final class Watcher implements AutoCloseable {
    private final Path out = Files.createTempFile("pgahead-benchmark", ".json");
    private final Process process;
    private final long startNanos = System.nanoTime();

    /** Without {@code onHost}, it sees none of the server's processes, which takes root. */
    Watcher(ScratchCluster cluster, boolean onHost, List<String> options) throws IOException {
        List<String> command =
                new ArrayList<>(onHost ? List.of() : List.of("unshare", "--pid", "--kill-child", "--mount-proc"));
        command.addAll(List.of(JsonProgram.launcher(), "watch", "-d", cluster.connectionString(), "--json"));
        command.addAll(options);
        process = new ProcessBuilder(command)
                .redirectOutput(out.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    /** Of a core, over the next stretch of time. */
    double processorShareOver(Duration time) throws InterruptedException {
        Duration before = process.info().totalCpuDuration().orElseThrow();
        Thread.sleep(time);
        return (double) process.info()
                        .totalCpuDuration()
                        .orElseThrow()
                        .minus(before)
                        .toNanos()
                / (double) time.toNanos();
    }

    JsonNode stop() throws IOException, InterruptedException {
        process.destroy();
        return await();
    }

    JsonNode await() throws IOException, InterruptedException {
        if (process.waitFor() != 0) {
            throw new IOException("watch failed after " + Units.duration((System.nanoTime() - startNanos) / 1e6));
        }
        return new JsonMapper().readTree(out);
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly();
        Files.delete(out);
    }
}
