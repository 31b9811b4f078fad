package pgahead.tune.probe;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import pgahead.host.Host;
import pgahead.measure.ColdProof;
import pgahead.measure.Pace;
import pgahead.measure.Rounds;
import pgahead.measure.Samples;
import pgahead.measure.ScratchFile;
import pgahead.postgres.datadir.RelationFile;
import pgahead.tune.profile.Conditions;
import pgahead.tune.profile.ConditionsBuilder;
import pgahead.util.BadInputException;
import pgahead.util.Progress;
import pgahead.util.Units;

/** Measures a disk with direct reads of a server's own files. It writes nothing, and neither fills nor empties the page cache. */
public final class DataFileProbe {
    private static final long SEGMENT_BLOCKS = Units.GB / Units.BLOCK_BYTES;
    private static final int MAX_SEGMENTS = 32;
    private static final long SLICE_NANOS = 30_000_000;

    private static final int USUAL_WINDOW_KB = 128;

    private static final int LONG_READ_BLOCKS = 128;

    private static final int COPIES = 2000;

    private record Relation(List<Path> segments, long blocks) {}

    private DataFileProbe() {}

    static Probe.Outcome run(Probe.Request request, Host host, Progress progress) throws IOException {
        long startNanos = System.nanoTime();
        Relation relation = largestRelation(host.directory());
        Pace pace = new Pace(request.limit(), true);
        ColdProof proof = new ColdProof();
        try (FileDisk disk = new FileDisk(
                reader -> reader.open(relation.segments(), SEGMENT_BLOCKS),
                relation.blocks(),
                true,
                host,
                request.limit(),
                proof)) {
            RandomReads reads = new RandomReads(disk, new SplittableRandom().nextInt());
            Rounds rounds = new Rounds(pace.clock());
            DirectTrials direct = new DirectTrials(disk, reads, pace, rounds, request.time());
            int windowBlocks = Math.clamp(
                    Math.min(host.volume().readAheadKb().orElse(USUAL_WINDOW_KB) * Units.KB, pace.burstBytes() / 2)
                            / Units.BLOCK_BYTES,
                    1,
                    LONG_READ_BLOCKS);
            Samples sequentialUs = rounds.add(
                    DirectTrials.PAGE_WEIGHT,
                    (_, slice) -> pace.resting(() -> reads.sequentialPageUs(windowBlocks, slice)));
            long timeNanos = request.time().toNanos();
            // Reads that a cache answers may also be filling it, so they end as soon as they can.
            long roundsEndNanos =
                    proof.whyUntrusted().isPresent() ? startNanos : startNanos + timeNanos - direct.sustainedNanos();
            rounds.run(
                    roundsEndNanos,
                    Math.min(SLICE_NANOS, rounds.longestSliceNanos((roundsEndNanos - System.nanoTime()) / 2)),
                    direct::sampleOtherLoad,
                    () -> progress.update(
                            "reading data files, round " + (rounds.roundsDone() + 1),
                            Math.min(1, (double) (System.nanoTime() - startNanos) / timeNanos)));
            Optional<String> whyUntrusted = host.volume()
                    .memoryKind()
                    .map(kind -> "This is " + kind + ", which is memory and not a disk.")
                    .or(proof::whyUntrusted);
            if (whyUntrusted.isEmpty()) {
                direct.measureSustained(progress);
            }
            Probe.Outcome outcome = direct.outcome(
                    whyUntrusted.isEmpty(),
                    request.version(),
                    new DirectTrials.Buffered(cachedPageUs(), sequentialUs, List.of(), List.of()),
                    ConditionsBuilder.builder()
                            .seconds(Units.significant((System.nanoTime() - startNanos) / 1e9))
                            .rounds(rounds.roundsDone())
                            .fileBytes(relation.blocks() * Units.BLOCK_BYTES)
                            .direct(true)
                            .gentle(true)
                            .reachedDevice(Units.significant(proof.reachedShare()))
                            .via(Optional.of(Conditions.VIA_DATA_FILES))
                            .build());
            List<String> warnings = new ArrayList<>(host.warnings());
            if (whyUntrusted.isPresent() && host.volume().fileSystem().equals("btrfs")) {
                warnings.addFirst("btrfs can send direct reads through the page cache, and always does for compressed"
                        + " files. Measure without --read-only instead.");
            }
            whyUntrusted.ifPresent(warnings::addFirst);
            warnings.addAll(outcome.warnings());
            warnings.add(
                    "Only direct reads of the server's files were timed, so scans were not. The sequential page time imitates the kernel's read-ahead.");
            return new Probe.Outcome(outcome.profile(), warnings);
        }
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
                (path, attributes) -> attributes.isRegularFile() && attributes.size() >= ScratchFile.MIN_BYTES)) {
            for (Path first : files.toList()) {
                Path parent = Objects.requireNonNull(first.getParent());
                List<Path> all =
                        RelationFile.named(0, 0, first.getFileName().toString())
                                .filter(file -> file.segment() == 0)
                                .stream()
                                .flatMap(file -> file.segmentsIn(parent))
                                .limit(MAX_SEGMENTS)
                                .map(file -> parent.resolve(file.name()))
                                .toList();
                if (all.isEmpty()) {
                    continue;
                }
                // Only a whole segment can be followed by another.
                long whole = all.stream()
                        .takeWhile(path -> path.toFile().length() == Units.GB)
                        .count();
                List<Path> segments = all.stream().limit(whole + 1).toList();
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
