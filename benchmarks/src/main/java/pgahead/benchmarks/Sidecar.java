package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import pgahead.postgres.scratch.ScratchCluster;

/** A running {@code pgahead wal follow} or {@code pgahead index follow}. */
final class Sidecar implements AutoCloseable {
    private final Path log = Files.createTempFile("pgahead-benchmark", ".log");
    private final Process process;

    Sidecar(String job, ScratchCluster cluster, boolean connected) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                JsonProgram.launcher(),
                job,
                "follow",
                "-D",
                cluster.dataDirectory().toString()));
        command.addAll(connected ? List.of("-d", cluster.connectionString()) : List.of());
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    /** Returns once it watches the cluster, which must be running. */
    static Sidecar forIndexes(ScratchCluster cluster) throws IOException, InterruptedException {
        Sidecar sidecar = new Sidecar("index", cluster, false);
        while (!Files.readString(sidecar.log).contains("watching")) {
            if (!sidecar.process.isAlive() || Files.readString(sidecar.log).contains("cannot")) {
                try (sidecar) {
                    throw new IOException("the sidecar failed: " + Files.readString(sidecar.log));
                }
            }
            Thread.sleep(20);
        }
        return sidecar;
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
