package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgahead.host.SystemFiles;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.scratch.ScratchCluster;

/** One timed replay, from a cold cache, with the server and any sidecar started together. */
record ReplayRun(ScratchCluster cluster, RecordedWal wal, String settings, Help help, OptionalLong cacheBytes) {
    enum Help {
        NONE,
        SIDECAR,
        /** Every file is in the page cache before the start, which shows how long replay takes without reads. */
        WARM_CACHE
    }

    /**
     * What a run gave.
     *
     * @param main the seconds of redo, or of catching up, or the transactions a second
     * @param readySeconds from the start until connections were accepted
     */
    record Outcome(double main, double readySeconds, long deviceReads, double residentMb, String sidecarSaid) {}

    @FunctionalInterface
    private interface Measure {
        double afterReady(long startNanos, @Nullable Sidecar sidecar) throws IOException, InterruptedException;
    }

    static final int CLIENTS = 16;

    Outcome crashRecovery() throws IOException, InterruptedException {
        cluster.copyFrom(wal.crashed());
        return timed("", false, (_, _) -> logTime("redo done") - logTime("redo starts"));
    }

    /** {@code source} is the setting that says where the WAL comes from. */
    Outcome catchUp(String source, boolean connected) throws IOException, InterruptedException {
        cluster.copyFrom(wal.before());
        Files.writeString(cluster.dataDirectory().resolve("standby.signal"), "");
        return timed(source, connected, (startNanos, _) -> {
            awaitReplay(wal.endLsn());
            return (System.nanoTime() - startNanos) / 1e9;
        });
    }

    /** The cluster must be a stopped standby of the primary that has caught up. */
    Outcome remoteApply(ScratchCluster primary) throws IOException, InterruptedException {
        return timed(standbyOf(primary), true, (_, _) -> {
            try (Session session = primary.connect()) {
                session.execute("CHECKPOINT");
                awaitReplay(session.value("SELECT pg_current_wal_flush_lsn()"));
            }
            String output = primary.run(
                    "pgbench",
                    List.of(
                            "-n",
                            "-M",
                            "prepared",
                            "-c",
                            String.valueOf(CLIENTS),
                            "-T",
                            "6",
                            primary.connectionString() + " options='-c synchronous_commit=remote_apply'"));
            cluster.stop();
            return number(output, "tps = ([\\d.]+)");
        });
    }

    /** The share of one core that the sidecar uses beside a standby with nothing to replay. */
    double idleShare(ScratchCluster primary) throws IOException, InterruptedException {
        Duration time = Duration.ofSeconds(20);
        return timed(standbyOf(primary), true, (_, sidecar) -> {
                    Thread.sleep(time.dividedBy(2));
                    Duration before = Objects.requireNonNull(sidecar).processorTime();
                    Thread.sleep(time);
                    return (double) sidecar.processorTime().minus(before).toNanos() / time.toNanos();
                })
                .main();
    }

    private String standbyOf(ScratchCluster primary) throws IOException {
        Files.writeString(cluster.dataDirectory().resolve("standby.signal"), "");
        return streamingFrom(primary);
    }

    static String streamingFrom(ScratchCluster primary) {
        return "primary_conninfo = '" + primary.connectionString() + "'\n";
    }

    /** The requests that the data directory's device has served, of all processes. */
    private long deviceReads() throws IOException {
        long device = (Long) Files.getAttribute(cluster.dataDirectory(), "unix:dev");
        Path statistics = Path.of("/sys/dev/block/" + (device >> 8 & 0xFFF) + ":"
                + ((device & 0xFF) | (device >> 12 & ~0xFFL)) + "/stat");
        return Long.parseLong(SystemFiles.words(Files.readString(statistics)).getFirst());
    }

    private Outcome timed(String role, boolean connected, Measure measure) throws IOException, InterruptedException {
        Evictor.evictAll(cluster.dataDirectory());
        if (help == Help.WARM_CACHE) {
            Bench.millisOf(List.of("vmtouch", "-tq", cluster.dataDirectory().toString()));
        }
        long readsBefore = deviceReads();
        long startNanos = System.nanoTime();
        try (Sidecar sidecar = help == Help.SIDECAR ? new Sidecar("wal", cluster, connected) : null;
                Evictor _ = cacheBytes.isPresent()
                        ? Evictor.within(cluster.dataDirectory(), cacheBytes.getAsLong())
                        : null) {
            cluster.launch(wal.commonSettings() + settings + role, List.of());
            cluster.awaitReady(RecordedWal.PATIENCE);
            double readySeconds = (System.nanoTime() - startNanos) / 1e9;
            double main = measure.afterReady(startNanos, sidecar);
            long reads = deviceReads() - readsBefore;
            if (sidecar == null) {
                return new Outcome(main, readySeconds, reads, 0, "");
            }
            // A short recovery can end before the sidecar is ready to be stopped.
            Thread.sleep(Math.max(0, 1500 - (System.nanoTime() - startNanos) / 1_000_000));
            return new Outcome(main, readySeconds, reads, sidecar.peakResidentMb(), sidecar.stop());
        } finally {
            cluster.kill();
        }
    }

    private void awaitReplay(String lsn) throws IOException, InterruptedException {
        try (Session session = cluster.connect()) {
            while (!hasReplayed(session, lsn)) {
                Thread.sleep(10);
            }
        }
    }

    private static boolean hasReplayed(Session session, String lsn) throws IOException {
        try {
            return session.value("SELECT pg_last_wal_replay_lsn() >= '" + lsn + "'")
                    .equals("t");
        } catch (SqlFailure failure) {
            if (!failure.isRecoveryConflict()) {
                throw failure;
            }
            return false;
        }
    }

    private double logTime(String event) throws IOException {
        return number(cluster.log(), "(?m)^([\\d.]+) LOG: +" + event);
    }

    private static double number(String text, String pattern) throws IOException {
        Matcher found = Pattern.compile(pattern).matcher(text);
        if (!found.find()) {
            throw new IOException("nothing matches " + pattern + " in: " + text);
        }
        return Double.parseDouble(found.group(1));
    }
}
