package pgahead.tune.probe;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import pgahead.common.BadInputException;
import pgahead.common.Progress;
import pgahead.common.Samples;
import pgahead.common.Units;
import pgahead.host.Host;
import pgahead.scratch.ColdProof;
import pgahead.scratch.Pace;
import pgahead.scratch.ScratchFile;
import pgahead.stream.BlockFile;
import pgahead.stream.reader.StreamReader;
import pgahead.tune.profile.Conditions;
import pgahead.tune.profile.DepthPoint;
import pgahead.tune.profile.StorageProfile;

/** Measures a disk with direct reads of a server's own files. It writes nothing, and neither fills nor empties the page cache. */
public final class DataFileProbe {
    private static final long SEGMENT_BLOCKS = Units.GB / Units.BLOCK_BYTES;
    private static final int MAX_SEGMENTS = 32;
    private static final long SLICE_NANOS = 30_000_000;

    private static final int USUAL_WINDOW_KB = 128;

    private static final int LONG_READ_BLOCKS = 128;

    private static final int COPIES = 2000;

    private record Relation(List<Path> segments, long blocks) implements RandomReads.Target {
        @Override
        public BlockFile open(StreamReader reader, boolean direct) throws IOException {
            return reader.open(segments, SEGMENT_BLOCKS);
        }

        @Override
        public double evictAll() {
            throw new IllegalStateException("a server's files are only ever read directly");
        }
    }

    private DataFileProbe() {}

    public static Probe.Outcome run(Probe.Request request, Host host, Progress progress) throws IOException {
        long startNanos = System.nanoTime();
        Relation relation = largestRelation(host.directory());
        Pace pace = new Pace(request.limit(), true);
        ColdProof proof = new ColdProof();
        try (RandomReads reads = new RandomReads(relation, host, request.limit(), proof, true)) {
            Pilot pilot = Pilot.fly(reads, pace, SLICE_NANOS);
            Rounds rounds = new Rounds();
            int windowBlocks = Math.clamp(
                    host.volume().readAheadKb().orElse(USUAL_WINDOW_KB) * Units.KB / Units.BLOCK_BYTES,
                    1,
                    LONG_READ_BLOCKS);
            Samples randomUs = rounds.add(2, resting(pace, (_, slice) -> reads.pageUs(slice)));
            Samples sequentialUs =
                    rounds.add(2, resting(pace, (_, slice) -> reads.sequentialPageUs(windowBlocks, slice)));
            Samples longReads = rounds.add(
                    1,
                    resting(
                            pace,
                            (_, slice) ->
                                    reads.readsPerSecond(4, LONG_READ_BLOCKS, slice, RandomReads.newHistogram())));
            Map<Integer, Histogram> latencies = new TreeMap<>();
            Map<Integer, Samples> iops = new TreeMap<>();
            for (int depth : pilot.capped() ? List.of(1) : pilot.depths()) {
                Histogram latencyNanos = latencies.computeIfAbsent(depth, _ -> RandomReads.newHistogram());
                iops.put(
                        depth,
                        rounds.add(
                                1, resting(pace, (_, slice) -> reads.readsPerSecond(depth, 1, slice, latencyNanos))));
            }
            long deadlineNanos = startNanos + request.time().toNanos();
            rounds.run(
                    deadlineNanos,
                    SLICE_NANOS,
                    () -> {},
                    () -> progress.update(
                            "reading data files, round " + (rounds.roundsDone() + 1),
                            Math.min(
                                    1,
                                    (double) (System.nanoTime() - startNanos)
                                            / request.time().toNanos())));

            List<DepthPoint> curve = iops.entrySet().stream()
                    .map(entry -> Survey.depthPoint(
                            entry.getKey(), entry.getValue(), Objects.requireNonNull(latencies.get(entry.getKey()))))
                    .toList();
            List<String> warnings = new ArrayList<>(host.warnings());
            Optional<String> doubt = host.volume()
                    .memoryKind()
                    .map(kind -> "This is " + kind + ", which is memory and not a disk.")
                    .or(proof::doubt);
            doubt.ifPresent(warnings::addFirst);
            warnings.add(
                    "Only direct reads of the server's files were timed, so scans were not; the sequential time imitates the kernel's read-ahead."
                            + (reads.wasThrottled()
                                    ? " The cap on the load was reached, so the peaks are lower bounds."
                                    : ""));
            Conditions conditions = new Conditions(
                    Units.significant((System.nanoTime() - startNanos) / 1e9),
                    rounds.roundsDone(),
                    relation.blocks() * Units.BLOCK_BYTES,
                    0,
                    true,
                    true,
                    0,
                    Units.significant(proof.reachedShare()),
                    Optional.of(Conditions.VIA_DATA_FILES));
            return new Probe.Outcome(
                    StorageProfile.withoutScans(
                            doubt.isEmpty(),
                            reads.wasThrottled(),
                            cachedPageUs(),
                            sequentialUs,
                            randomUs,
                            longReads.median() * LONG_READ_BLOCKS * Units.BLOCK_BYTES / 1e6,
                            curve,
                            request.version(),
                            conditions),
                    warnings);
        }
    }

    private static Rounds.Trial resting(Pace pace, Rounds.Trial trial) {
        return (round, slice) -> {
            long startNanos = System.nanoTime();
            double figure = trial.measure(round, slice);
            pace.restAfter(startNanos, 0);
            return figure;
        };
    }

    /** On the Java runtime's own image, since a server's file would have to be brought into the cache. */
    private static Samples cachedPageUs() throws IOException {
        Samples pageUs = new Samples();
        ByteBuffer page = ByteBuffer.allocateDirect(Units.BLOCK_BYTES);
        try (FileChannel image = FileChannel.open(Path.of(System.getProperty("java.home", ""), "lib", "modules"))) {
            for (int round = 0; round < 15; round++) {
                long startNanos = System.nanoTime();
                for (long block = 0; block < COPIES; block++) {
                    image.read(page.clear(), block % 1024 * Units.BLOCK_BYTES);
                }
                pageUs.add((System.nanoTime() - startNanos) / 1e3 / COPIES);
            }
        }
        return pageUs;
    }

    /** Under a data directory's {@code base}, or a tablespace's directory. */
    private static Relation largestRelation(Path directory) throws IOException {
        Path top = Files.isDirectory(directory.resolve("base")) ? directory.resolve("base") : directory;
        Relation largest = new Relation(List.of(), 0);
        try (Stream<Path> files = Files.find(
                top,
                3,
                (path, attributes) -> attributes.isRegularFile()
                        && attributes.size() >= ScratchFile.MIN_BYTES
                        && path.getFileName().toString().matches("\\d+"))) {
            for (Path first : files.toList()) {
                // Only whole segments can be followed by another.
                List<Path> segments = new ArrayList<>(List.of(first));
                while (segments.size() < MAX_SEGMENTS
                        && Files.size(segments.getLast()) == Units.GB
                        && Files.exists(Path.of(first + "." + segments.size()))) {
                    segments.add(Path.of(first + "." + segments.size()));
                }
                long blocks =
                        (segments.size() - 1) * SEGMENT_BLOCKS + Files.size(segments.getLast()) / Units.BLOCK_BYTES;
                largest = blocks > largest.blocks() ? new Relation(segments, blocks) : largest;
            }
        }
        if (largest.blocks() == 0) {
            throw new BadInputException("--read-only needs a table or index of " + Units.size(ScratchFile.MIN_BYTES)
                    + " or more under " + directory);
        }
        return largest;
    }
}
