package pgahead.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import pgahead.experiment.sweep.Grid;
import pgahead.experiment.sweep.PolicyKind;
import pgahead.experiment.sweep.ServerSweep;
import pgahead.experiment.sweep.Variant;
import pgahead.postgres.readahead.ScanSettings;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.Setting;
import pgahead.stream.ReadMethod;
import pgahead.stream.engine.Window;
import pgahead.stream.policy.FixedPolicy;
import pgahead.util.BadInputException;
import picocli.CommandLine.Option;

/** The lists of a sweep that say how to read. */
final class GridOptions {
    private static final List<Integer> PUBLISHED_CONCURRENCIES = List.of(1, 2, 4, 8, 16, 32, 64, 128, 256, 1000);

    @Option(
            names = "--method",
            split = ",",
            paramLabel = "METHOD",
            description = "auto (default), pread, fadvise (or sync), worker, io_uring.")
    private List<ReadMethod> methods = List.of(ReadMethod.AUTO);

    @Option(
            names = "--policy",
            split = ",",
            paramLabel = "POLICY",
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
        Usage.requireRange("--depth", depths, 0, FixedPolicy.MAX_DEPTH);
        Usage.requireRange("--combine", combines, 1, Window.MAX_READ_BLOCKS);
        Usage.requireRange("--gap", gaps, 0, Window.MAX_READ_BLOCKS);
        Usage.requireRange("--workers", workers, 1, 1024);
        Usage.requireRange("--batch", batches, 1, FixedPolicy.MAX_DEPTH);
        if (List.of(methods, policies, depths, combines, gaps, variants, batches)
                .contains(List.of())) {
            throw new BadInputException("a list is empty; separate values with commas, as in --depth 1,16");
        }
        return new Grid(methods, policies, variants, depths, combines, gaps, workers, batches, direct);
    }

    /** The same lists, as a server's settings. */
    List<ServerSweep.Way> toWays(int version, boolean depthsGiven) {
        Usage.requireRange("--depth", depths, 0, 1000);
        Usage.requireRange("--workers", workers, 1, Setting.MAX_WORKERS);
        Usage.requireRange("--combine", combines, 1, ScanSettings.MAX_COMBINE_BLOCKS);
        if (!Feature.ASYNCHRONOUS_IO.isIn(version)
                && (!workers.isEmpty() || !combines.equals(List.of(ScanSettings.DEFAULT_COMBINE_BLOCKS)))) {
            throw new BadInputException("--workers and --combine act on bitmap scans only from PostgreSQL "
                    + Feature.ASYNCHRONOUS_IO.firstVersion() + ", and this is " + version);
        }
        List<ServerSweep.Way> ways = new ArrayList<>();
        for (String method : methods.stream()
                .flatMap(method -> ioMethods(method, version).stream())
                .distinct()
                .toList()) {
            for (int count : !method.equals("worker")
                    ? List.of(0)
                    : workers.isEmpty() ? List.of(Setting.DEFAULT_WORKERS) : workers) {
                for (int combine : combines) {
                    (depthsGiven ? depths : PUBLISHED_CONCURRENCIES)
                            .forEach(depth -> ways.add(new ServerSweep.Way(method, depth, count, combine)));
                }
            }
        }
        if (ways.isEmpty() || ways.size() > Grid.MAX_SETUPS) {
            throw new BadInputException(
                    "the lists must make from 1 to " + Grid.MAX_SETUPS + " combinations, not " + ways.size());
        }
        return ways.stream().distinct().toList();
    }

    private static List<String> ioMethods(ReadMethod method, int version) {
        boolean onlySync = !Feature.ASYNCHRONOUS_IO.isIn(version);
        String name = method.name().toLowerCase(Locale.ROOT);
        if (method == ReadMethod.PREAD || (onlySync && method != ReadMethod.AUTO && method != ReadMethod.FADVISE)) {
            throw new BadInputException("PostgreSQL " + version + " has no method " + name + "; use --method "
                    + (onlySync ? "sync" : "sync, worker or io_uring"));
        }
        return method == ReadMethod.FADVISE || onlySync
                ? List.of("sync")
                : method == ReadMethod.AUTO ? List.of("sync", "worker", "io_uring") : List.of(name);
    }
}
