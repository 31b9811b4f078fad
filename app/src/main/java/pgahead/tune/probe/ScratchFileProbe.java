package pgahead.tune.probe;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import pgahead.host.Host;
import pgahead.measure.ColdProof;
import pgahead.measure.FreeSpace;
import pgahead.measure.Pace;
import pgahead.measure.Rounds;
import pgahead.measure.ScratchFile;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.readahead.ScanSettings;
import pgahead.tune.profile.Conditions;
import pgahead.tune.profile.ConditionsBuilder;
import pgahead.util.Progress;
import pgahead.util.Units;

/** Measures the disk under a directory, on a scratch file. docs/tune.md gives the method. */
public final class ScratchFileProbe implements Probe {

    private static final long DEFAULT_FILE_BYTES = Units.GB;
    private static final double WRITING_SHARE = 0.14;
    private static final double FLUSHING_SHARE = 0.08;
    /** Where no advice can follow, a short look is enough to show why. */
    private static final Duration GLANCE_TIME = Duration.ofSeconds(1);

    private static final int REREAD_BLOCKS = 24;
    private static final long MIN_SLICE_NANOS = 20_000_000;
    private static final long MAX_GENTLE_SLICE_NANOS = 30_000_000;
    private static final int READS_PER_SLICE = 60;
    /** A scan is not paced, and with the largest read-ahead window it moves tens of megabytes at once. */
    private static final long LEAST_BURST_FOR_SCANS_BYTES = 64 * Units.MB;
    /** A second read of a block that is this much faster than the first came from some cache. */
    private static final double CACHE_SPEEDUP = 2.5;

    private final Request request;
    private final Host host;
    private final Progress progress;
    private final List<String> warnings;
    private final ColdProof proof = new ColdProof();
    private final long startNanos = System.nanoTime();
    private long deadlineNanos;
    private boolean trusted = true;

    ScratchFileProbe(Request request, Host host, Progress progress) {
        this.request = request;
        this.host = host;
        this.progress = progress;
        warnings = new ArrayList<>(host.warnings());
        deadlineNanos = startNanos + request.time().toNanos();
    }

    @Override
    public Outcome run() throws IOException {
        FreeSpace space = FreeSpace.in(host.directory());
        host.volume()
                .memoryKind()
                .ifPresent(kind -> distrust("This is " + kind + ", which is memory and not a disk;"
                        + " name a directory on the disk that holds the data."));
        long fileBytes = trusted
                ? request.fileBytes()
                        .orElse(Math.clamp(space.roomBytes() / 2, ScratchFile.MIN_BYTES, DEFAULT_FILE_BYTES))
                : ScratchFile.MIN_BYTES;
        space.require(fileBytes);
        Pace pace = new Pace(request.limit(), request.gentle() || noticeServer());
        try (ScratchFile scratch = writeScratch(fileBytes, pace);
                ScratchFile flush = writeFlush(scratch, pace);
                FileDisk disk = FileDisk.of(scratch, readsDirectly(scratch), host, request.limit(), proof);
                BufferedReads buffered = new BufferedReads(scratch, host, pace, proof)) {
            return measure(scratch, new Flush(flush, pace), disk, buffered, pace);
        }
    }

    private Outcome measure(ScratchFile scratch, Flush flush, Disk disk, BufferedReads buffered, Pace pace)
            throws IOException {
        progress.update("finding how many reads at once to try", shareDone());
        Rounds rounds = new Rounds(pace.clock());
        RandomReads random = new RandomReads(disk, new SplittableRandom().nextInt());
        BufferedTrials bufferedTrials = new BufferedTrials(rounds, random, buffered, host, pace);
        DirectTrials direct = new DirectTrials(disk, random, pace, rounds, request.time());
        DepthPrescan prescan = direct.prescan();
        Optional<String> ioUringRefusal = buffered.ioUringRefusal();
        ioUringRefusal.ifPresent(reason -> warnings.add(reason + ". Threads measured the depths instead."));
        boolean glance = !trusted || proof.whyUntrusted().isPresent();
        boolean timesScans = !glance && !prescan.capped() && pace.burstBytes() >= LEAST_BURST_FOR_SCANS_BYTES;
        int pinLimitBlocks = request.pinLimitBlocks().orElse(ScanSettings.PRODUCTION_PIN_SHARE_BLOCKS);
        if (glance) {
            deadlineNanos = System.nanoTime() + GLANCE_TIME.toNanos();
        } else if (timesScans) {
            bufferedTrials.addScans(
                    request.version(),
                    pinLimitBlocks,
                    ScanPlan.of(
                            request.version(),
                            prescan.saturatingDepth(),
                            prescan.depths().getLast(),
                            ioUringRefusal.isEmpty()));
        }
        buffered.warmUp();

        long roundsEndNanos = deadlineNanos - (glance ? 0 : direct.sustainedNanos());
        long budgetNanos = Math.max(0, roundsEndNanos - System.nanoTime()) / (pace.gentle() ? 2 : 1);
        long wantedNanos = pace.gentle()
                ? MAX_GENTLE_SLICE_NANOS
                : Math.max(MIN_SLICE_NANOS, (long) (READS_PER_SLICE * prescan.randomPageUs() * 1e3));
        long sliceNanos = Math.min(wantedNanos, rounds.longestSliceNanos(budgetNanos));
        rounds.run(
                roundsEndNanos,
                sliceNanos,
                () -> {
                    flush.push(4 * sliceNanos);
                    direct.sampleOtherLoad();
                },
                () -> progress.update("measuring, round " + (rounds.roundsDone() + 1), shareDone()));

        if (!glance) {
            progress.update("measuring what the volume sustains", shareDone());
            direct.measureSustained(progress);
        }
        if (trusted) {
            proof.whyUntrusted().ifPresent(this::distrust);
        }
        Conditions conditions = ConditionsBuilder.builder()
                .seconds(Units.significant((System.nanoTime() - startNanos) / 1e9))
                .rounds(rounds.roundsDone())
                .fileBytes(scratch.bytes())
                .flushBytes(flush.bytes())
                .direct(disk.isDirect())
                .gentle(pace.gentle())
                .residentBefore(Units.significant(proof.residentBefore()))
                .reachedDevice(Units.significant(proof.reachedShare()))
                .pinLimitBlocks(Optional.of(pinLimitBlocks).filter(_ -> timesScans))
                .build();
        Outcome outcome =
                direct.outcome(trusted, request.version(), bufferedTrials.results(direct.ceiling()), conditions);
        warnings.addAll(outcome.warnings());
        if (trusted && !timesScans) {
            warnings.add("Scans were not timed, because they cannot be held within the cap on the load.");
        }
        if (trusted) {
            warnings.add(
                    "Caches in a hypervisor, SAN or RAID controller, and burst credits that outlast the run, cannot be seen.");
        }
        return new Outcome(outcome.profile(), warnings);
    }

    private boolean noticeServer() {
        Optional<ServerProcesses.Neighbour> server =
                trusted ? ServerProcesses.near(host.volume(), host.files()) : Optional.empty();
        server.map(found -> "A PostgreSQL server (process " + found.pid() + ") is running"
                        + (found.certain() ? " on this device" : ", and this user cannot see on which devices")
                        + ". The disk is therefore measured in short bursts with rests, and its cache is not flushed.")
                .ifPresent(message -> {
                    progress.note(message);
                    warnings.add(message);
                });
        return server.isPresent();
    }

    private ScratchFile writeScratch(long bytes, Pace pace) throws IOException {
        boolean exact = request.fileBytes().isPresent();
        ScratchFile scratch = ScratchFile.write(
                host.directory(),
                bytes,
                exact ? ScratchFile.NO_TIME_LIMIT : shareOfTime(WRITING_SHARE),
                pace,
                share -> progress.update("writing the scratch file", share * WRITING_SHARE));
        if (exact) {
            deadlineNanos += Math.max(
                    0,
                    System.nanoTime() - startNanos - shareOfTime(WRITING_SHARE).toNanos());
        }
        return scratch;
    }

    private @Nullable ScratchFile writeFlush(ScratchFile scratch, Pace pace) throws IOException {
        if (!trusted || pace.gentle()) {
            return null;
        }
        long bytes = Math.min(scratch.bytes(), FreeSpace.in(host.directory()).roomBytes());
        if (bytes < ScratchFile.MIN_BYTES) {
            warnings.add("There was no room for a second file to flush the device's cache with.");
            return null;
        }
        return ScratchFile.write(
                host.directory(),
                bytes,
                shareOfTime(FLUSHING_SHARE),
                pace,
                _ -> progress.update("flushing the device's cache", shareDone()));
    }

    /** Reads a few blocks twice, which shows whether direct reads pass the page cache, and any cache below it. */
    private boolean readsDirectly(ScratchFile scratch) throws IOException {
        String problem = "refuses";
        if (scratch.acceptsDirect()) {
            try (FileDisk disk = FileDisk.of(scratch, true, host, request.limit(), new ColdProof())) {
                RandomReads reads = new RandomReads(disk, new SplittableRandom().nextInt());
                long[] few = reads.nextBlocks(REREAD_BLOCKS);
                double firstUs = reads.medianUs(few);
                long bytesBefore = host.bytesReadFromStorage();
                double againUs = reads.medianUs(few);
                if (host.bytesReadFromStorage() - bytesBefore >= (long) few.length * Units.BLOCK_BYTES / 2) {
                    if (firstUs > CACHE_SPEEDUP * againUs) {
                        warnings.add("A cache below the file system answers a repeated read in " + Units.number(againUs)
                                + " us, against " + Units.number(firstUs)
                                + " us for the first. Give a --size well beyond that cache.");
                    }
                    return true;
                }
            }
            problem = "ignores";
        }
        if (trusted) {
            warnings.add("This file system " + problem + " O_DIRECT, so random reads went through the page cache,"
                    + " evicted before each trial.");
        }
        return false;
    }

    private void distrust(String reason) {
        trusted = false;
        warnings.addFirst(reason);
    }

    private Duration shareOfTime(double share) {
        return Duration.ofNanos((long) (share * request.time().toNanos()));
    }

    private double shareDone() {
        return Math.min(1, (double) (System.nanoTime() - startNanos) / (deadlineNanos - startNanos));
    }
}
