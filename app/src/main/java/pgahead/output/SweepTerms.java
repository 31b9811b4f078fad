package pgahead.output;

import java.util.List;
import java.util.stream.Stream;
import pgahead.experiment.sweep.Cell;
import pgahead.experiment.sweep.PolicyKind;
import pgahead.experiment.sweep.SweepResult;
import pgahead.measure.BlockPattern;

/** Explains the words that one sweep's tables use. */
final class SweepTerms {
    private SweepTerms() {}

    static Stream<Part.Entry> of(SweepResult result) {
        List<Cell> cells = result.results();
        return Stream.of(
                        Stream.of(
                                Part.Entry.of(
                                        "depth",
                                        "The most reads that are under way at once; for PostgreSQL, effective_io_concurrency.")),
                        cells.stream()
                                .map(Cell::pattern)
                                .map(pattern -> Part.Entry.of(pattern.toString(), about(pattern))),
                        cells.stream().map(Cell::method).map(method -> Part.Entry.of(method, aboutMethod(method))),
                        cells.stream().map(Cell::policy).map(policy -> Part.Entry.of(policy.toString(), about(policy))),
                        cells.stream()
                                .filter(cell -> cell.gap() > 0 && cell.policy() != PolicyKind.ADAPTIVE)
                                .map(_ -> Part.Entry.of(
                                        "gap",
                                        "So many unwanted blocks are read too, where that joins two reads into one.")),
                        Stream.of(Part.Entry.of("combine", "The most blocks in one read, as io_combine_limit sets it."))
                                .filter(_ -> new SweepTable(result).combineVaries()),
                        cells.stream()
                                .filter(cell -> !cell.verified())
                                .map(_ -> Part.Entry.of(
                                        "?",
                                        "The cache was not in the state asked for, so the figure cannot be trusted.")))
                .flatMap(entries -> entries)
                .distinct();
    }

    private static String about(BlockPattern pattern) {
        return switch (pattern) {
            case RANDOM ->
                "That share of the blocks, chosen at random and read in ascending order, as by a bitmap scan.";
            case RANDOM_8 -> "Random runs of 8 neighbouring blocks, in ascending order.";
            case RANDOM_32 -> "Random runs of 32 neighbouring blocks, in ascending order.";
            case SEQUENTIAL -> "One unbroken run of blocks.";
            case ALTERNATING -> "Every second block.";
            case INDEX -> "Blocks in no order, as an index scan reads them.";
            case TRACE -> "The blocks in your trace file, in its order.";
        };
    }

    private static String aboutMethod(String method) {
        return switch (method) {
            case "pread" -> "Each read is made when its block is needed, and only the kernel reads ahead.";
            case "fadvise", "sync" ->
                "The kernel is told of reads ahead of time, as up to PostgreSQL 17, and later with io_method = sync.";
            case "worker" -> "Workers make the reads, as with io_method = worker.";
            case "io_uring" -> "The kernel makes the reads, as with io_method = io_uring.";
            default -> "pgahead's read stream chooses how to make the reads.";
        };
    }

    private static String about(PolicyKind policy) {
        return switch (policy) {
            case ADAPTIVE -> "pgahead's read stream finds its own depth, and which reads to join.";
            case FIXED -> "The full depth is kept up all the time.";
            case POSTGRES -> "A real server's bitmap scan.";
            default -> "The rules by which PostgreSQL " + policy.toString().replaceAll("\\D", "") + " reads ahead.";
        };
    }
}
