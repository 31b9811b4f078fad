package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import pgahead.measure.ScratchFile;
import tools.jackson.databind.JsonNode;

/** fio, reading a file, which {@code evictor} makes cold again afterwards. */
record Fio(Path file, Evicting evictor) {
    @FunctionalInterface
    interface Evicting {
        void evict() throws IOException;
    }

    Fio(ScratchFile scratch) {
        this(scratch.path(), () -> scratch.drop(0, scratch.blocks()));
    }

    /** Direct reads of 1 MB, 32 at once. */
    double peakBytesPerSecond() throws IOException, InterruptedException {
        return run(
                        Duration.ofSeconds(2),
                        "--rw=read",
                        "--bs=1m",
                        "--direct=1",
                        "--ioengine=io_uring",
                        "--iodepth=32",
                        "--time_based")
                .path("bw_bytes")
                .asDouble();
    }

    static final Duration LEAST_TIME = Duration.ofMillis(500);

    /** Long enough for draining a deep queue to be a small part, on a disk with this latency. */
    static Duration timeFor(double latencyUs) {
        return Duration.ofMillis(Math.max(LEAST_TIME.toMillis(), (long) (0.4 * latencyUs)));
    }

    double randomUs(Duration time) throws IOException, InterruptedException {
        return run(time, "--rw=randread", "--direct=1", "--ioengine=psync")
                        .at("/lat_ns/mean")
                        .asDouble()
                / 1e3;
    }

    /**
     * Without fio's usual advice to double the read-ahead, which PostgreSQL does not give. An untimed run comes first: a
     * virtual machine may have given its free memory back, and the first touch of that would be timed as reading.
     */
    double sequentialUs(Duration time) throws IOException, InterruptedException {
        String[] options = {"--rw=read", "--ioengine=psync", "--fadvise_hint=0", "--invalidate=1"};
        run(time.plus(time.dividedBy(2)), options);
        return 1e6 / run(time, options).path("iops").asDouble();
    }

    /** After an untimed lead-in of a fifth of the time. fio times the draining of its queue too, so give it long. */
    double iops(int depth, Duration time) throws IOException, InterruptedException {
        return iops(depth, time.dividedBy(5), time);
    }

    /** The lead-in uses up the credit that a volume may have saved while it was idle. */
    double sustainedIops(int depth, Duration time) throws IOException, InterruptedException {
        return iops(depth, Duration.ofSeconds(1), time);
    }

    double iops(int depth, Duration leadIn, Duration time) throws IOException, InterruptedException {
        return run(
                        time,
                        "--rw=randread",
                        "--direct=1",
                        "--ioengine=io_uring",
                        "--iodepth=" + depth,
                        "--time_based",
                        "--ramp_time=" + leadIn.toMillis() + "ms")
                .path("iops")
                .asDouble();
    }

    private JsonNode run(Duration time, String... options) throws IOException, InterruptedException {
        String path = file.toString()
                .replace("self", String.valueOf(ProcessHandle.current().pid()));
        List<String> command = new ArrayList<>(List.of(
                "fio",
                "--name=peer",
                "--readonly",
                "--output-format=json",
                "--bs=8k",
                "--randrepeat=0",
                "--filename=" + path,
                "--runtime=" + time.toMillis() + "ms"));
        command.addAll(List.of(options));
        JsonNode read = JsonProgram.run(command).output().at("/jobs/0/read");
        evictor.evict();
        return read;
    }
}
