package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A finished run of a program that prints JSON. */
record JsonProgram(JsonNode output, double seconds, double peakResidentMb) {
    private static final long POLL_MILLIS = 250;

    static String launcher() {
        return Objects.requireNonNull(System.getenv("PGAHEAD_LAUNCHER"), "start this with benchmarks/run");
    }

    static JsonProgram pgahead(String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(arguments));
        command.addFirst(launcher());
        command.add("--json");
        return run(command);
    }

    static JsonProgram run(List<String> command) throws IOException, InterruptedException {
        Path out = Files.createTempFile("pgahead-benchmark", ".out");
        Path err = Files.createTempFile("pgahead-benchmark", ".err");
        try {
            long startNanos = System.nanoTime();
            Process process = new ProcessBuilder(command)
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile())
                    .start();
            long peakKb = 0;
            while (!process.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
                peakKb = Math.max(peakKb, peakResidentKb(process.pid()));
            }
            double seconds = (System.nanoTime() - startNanos) / 1e9;
            if (process.exitValue() != 0) {
                throw new IOException(command + " failed: " + Files.readString(out) + Files.readString(err));
            }
            return new JsonProgram(new JsonMapper().readTree(out), seconds, peakKb / 1024.0);
        } finally {
            Files.delete(out);
            Files.delete(err);
        }
    }

    static long peakResidentKb(long pid) {
        try {
            return Files.readAllLines(Path.of("/proc/" + pid + "/status")).stream()
                    .filter(line -> line.startsWith("VmHWM:"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                    .sum();
        } catch (IOException ended) {
            return 0;
        }
    }
}
