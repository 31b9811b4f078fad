package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import pgahead.postgres.scratch.ScratchCluster;

/** A running {@code pgahead wal follow}. */
final class Sidecar implements AutoCloseable {
    private final Path log = Files.createTempFile("pgahead-benchmark", ".log");
    private final Process process;

    Sidecar(ScratchCluster cluster, boolean connected) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                JsonProgram.launcher(),
                "wal",
                "follow",
                "-D",
                cluster.dataDirectory().toString()));
        command.addAll(connected ? List.of("-d", cluster.connectionString()) : List.of());
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    double peakResidentMb() {
        return JsonProgram.peakResidentKb(process.pid()) / 1024.0;
    }

    Duration processorTime() {
        return process.info().totalCpuDuration().orElseThrow();
    }

    /** Returns its last words. */
    String stop() throws IOException {
        process.destroy();
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException("the sidecar failed: " + Files.readString(log));
        }
        return Files.readAllLines(log).getLast();
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly();
        Files.delete(log);
    }
}
