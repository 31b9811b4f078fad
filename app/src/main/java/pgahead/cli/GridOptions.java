package pgahead.cli;

import java.util.List;
import pgahead.baseline.ScanSettings;
import pgahead.common.BadInputException;
import pgahead.stream.ReadMethod;
import pgahead.stream.engine.Window;
import pgahead.stream.policy.FixedPolicy;
import pgahead.sweep.Grid;
import pgahead.sweep.PolicyKind;
import pgahead.sweep.Variant;
import picocli.CommandLine.Option;

/** The lists of a sweep that say how to read. */
final class GridOptions {
    @Option(
            names = "--method",
            split = ",",
            paramLabel = "METHOD",
            converter = Values.Method.class,
            description = "auto (default), pread, fadvise, worker, io_uring.")
    private List<ReadMethod> methods = List.of(ReadMethod.AUTO);

    @Option(
            names = "--policy",
            split = ",",
            paramLabel = "POLICY",
            converter = Values.Policy.class,
            description = "fixed and adaptive (default), pg16, pg17, pg18, pg19.")
    private List<PolicyKind> policies = List.of(PolicyKind.FIXED, PolicyKind.ADAPTIVE);

    @Option(
            names = "--depth",
            split = ",",
            paramLabel = "N",
            description = "Reads in flight, or effective_io_concurrency; 0 to 65536 (default: 1,4,16,64,256).")
    private List<Integer> depths = List.of(1, 4, 16, 64, 256);

    @Option(
            names = "--combine",
            split = ",",
            paramLabel = "BLOCKS",
            converter = Values.Blocks.class,
            description = "The longest read, as blocks or a size (default: 16).")
    private List<Integer> combines = List.of(ScanSettings.DEFAULT_COMBINE_BLOCKS);

    @Option(
            names = "--gap",
            split = ",",
            paramLabel = "BLOCKS",
            converter = Values.Blocks.class,
            description = "The longest gap that fixed reads through (default: 0).")
    private List<Integer> gaps = List.of(0);

    @Option(
            names = "--workers",
            split = ",",
            paramLabel = "N",
            description = "Threads (default: 3 for PostgreSQL's rules, 1 for variants, else 32).")
    private List<Integer> workers = List.of();

    @Option(
            names = "--variant",
            split = ",",
            paramLabel = "VARIANT",
            converter = Values.AdviceVariant.class,
            description = "Of fixed on fadvise: plain (default), batch, ring, advice-threads, pread-threads.")
    private List<Variant> variants = List.of(Variant.PLAIN);

    @Option(
            names = "--batch",
            split = ",",
            paramLabel = "N",
            description = "Reads in a batch, for batch and ring (default: 32).")
    private List<Integer> batches = List.of(32);

    @Option(names = "--direct", description = "Read with O_DIRECT.")
    boolean direct;

    Grid toGrid() {
        requireRange("--depth", depths, 0, FixedPolicy.MAX_DEPTH);
        requireRange("--combine", combines, 1, Window.MAX_READ_BLOCKS);
        requireRange("--gap", gaps, 0, Window.MAX_READ_BLOCKS);
        requireRange("--workers", workers, 1, 1024);
        requireRange("--batch", batches, 1, FixedPolicy.MAX_DEPTH);
        if (List.of(methods, policies, depths, combines, gaps, variants, batches)
                .contains(List.of())) {
            throw new BadInputException("a list is empty; separate values with commas, as in --depth 1,16");
        }
        return new Grid(methods, policies, variants, depths, combines, gaps, workers, batches, direct);
    }

    static void requireRange(String option, List<Integer> values, int least, int most) {
        for (int value : values) {
            if (value < least || value > most) {
                throw new BadInputException(option + " must be from " + least + " to " + most + ", not " + value);
            }
        }
    }
}
