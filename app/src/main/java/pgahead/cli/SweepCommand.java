package pgahead.cli;

import java.io.IOException;
import java.nio.IntBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import pgahead.experiment.Experiment;
import pgahead.experiment.sweep.ServerSweep;
import pgahead.experiment.sweep.Sweep;
import pgahead.experiment.sweep.SweepResult;
import pgahead.host.Host;
import pgahead.host.SystemFiles;
import pgahead.linux.Linux;
import pgahead.measure.BlockPattern;
import pgahead.measure.ScratchFile;
import pgahead.output.SweepSection;
import pgahead.output.json.ResultJson;
import pgahead.output.text.Text;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.workload.ModelTable;
import pgahead.util.BadInputException;
import pgahead.util.Receiver;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "sweep",
        abbreviateSynopsis = true,
        description =
                "Time ways of reading ahead on patterns of blocks, against no prefetch. Lists are comma-separated.")
final class SweepCommand extends Subcommand {
    enum Format {
        TEXT,
        CSV,
        JSON
    }

    enum Cache {
        COLD,
        WARM
    }

    enum Colour {
        AUTO,
        ALWAYS,
        NEVER
    }

    private static final List<Double> USUAL_FRACTIONS = List.of(0.01, 0.05, 0.25, 0.5);
    private static final long TRACE_FILE_BYTES = Units.GB;
    private static final long TABLE_BYTES = 128 * Units.MB;

    @Parameters(
            arity = "0..1",
            paramLabel = "DIR",
            description = "A writable directory on the disk (default: the current one).")
    private Path directory = Path.of(".");

    @Option(
            names = "--pattern",
            split = ",",
            paramLabel = "PATTERN",
            description = "random, random-8, random-32, sequential, alternating, index (default: all).")
    private @Nullable List<BlockPattern> patterns;

    @Option(
            names = "--fraction",
            split = ",",
            paramLabel = "SHARE",
            description = "The share of the blocks to read, as 0.05 or 5%% (default: 1%%,5%%,25%%,50%%).")
    private @Nullable List<String> fractions;

    @Option(names = "--trace", paramLabel = "FILE", description = "Read the blocks in this file, one number a line.")
    private @Nullable Path trace;

    @Mixin
    private GridOptions grid = new GridOptions();

    @Option(names = "--cache", paramLabel = "STATE", description = "cold (default) or warm.")
    private Cache cache = Cache.COLD;

    @Option(
            names = "--held",
            paramLabel = "SHARE",
            converter = Values.Share.class,
            description = "For index and traces: the share of blocks that the caller holds (default: 0).")
    private double heldShare;

    @Option(
            names = "--cached",
            paramLabel = "SHARE",
            converter = Values.Share.class,
            description = "For index and traces: the share of the rest that starts in the page cache (default: 0).")
    private double cachedShare;

    @Option(
            names = "--work",
            paramLabel = "TIME",
            converter = Values.WorkTime.class,
            description = "Processor time to spend on each block, such as 5us (default: none).")
    private Duration work = Duration.ZERO;

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = Values.FileSize.class,
            description = "The size of the file that every pattern spans (default: as much of 1GB as fits in --time).")
    private @Nullable Long sizeBytes;

    @Option(
            names = "--time",
            paramLabel = "TIME",
            converter = Values.RunTime.class,
            description = "Without --size, about how long to run at most (default: 2min).")
    private Duration time = Duration.ofMinutes(2);

    @Option(names = "--runs", paramLabel = "N", description = "Runs of each cell (default: 3).")
    private int runs = 3;

    @Option(
            names = "--postgres",
            description =
                    "Run bitmap scans on a scratch cluster instead: by default the published grid, once, on 128MB.")
    private boolean postgres;

    @Mixin
    private ServerOptions server = new ServerOptions();

    @Option(names = "--format", paramLabel = "FORMAT", description = "text (default), csv or json.")
    private Format format = Format.TEXT;

    @Option(names = "--color", paramLabel = "WHEN", description = "auto (default), always or never.")
    private Colour colour = Colour.AUTO;

    @Mixin
    private ResultOptions output = new ResultOptions();

    @Override
    public Integer call() throws IOException {
        output.checkBeforeMeasuring(format);

        Usage.requireRange("--runs", List.of(runs), 1, 1000);

        Host host = Host.inspect(directory, SystemFiles.REAL);
        try (ConsoleProgress progress = new ConsoleProgress(err())) {
            Receiver<SweepResult> receiver = finished -> {
                progress.finish();
                deliver(finished);
            };
            SweepResult result = postgres
                    ? Experiment.sweep(serverRequest(), host, progress, receiver)
                    : Experiment.sweep(request(), host, progress, receiver);
            return result.trusted() ? ExitStatus.DONE : ExitStatus.UNTRUSTED;
        }
    }

    private ServerSweep.Request serverRequest() {
        Usage.refuse(
                command,
                "is for pgahead's own reads, and cannot go with --postgres",
                List.of(
                        "--trace",
                        "--policy",
                        "--gap",
                        "--variant",
                        "--batch",
                        "--direct",
                        "--held",
                        "--cached",
                        "--work",
                        "--time"));
        List<Sweep.Row> rows = rows(ModelTable.LAYOUTS, ModelTable.FRACTIONS);
        for (Sweep.Row row : rows) {
            if (!ModelTable.LAYOUTS.contains(row.pattern()) || row.fraction() < ModelTable.LEAST_FRACTION) {
                throw new BadInputException("--postgres takes the patterns " + ModelTable.LAYOUTS
                        + ", and fractions from " + Units.exactPercent(ModelTable.LEAST_FRACTION));
            }
        }
        if (sizeBytes != null && sizeBytes > ModelTable.MAX_BYTES) {
            throw new BadInputException(
                    "with --postgres, --size is " + Units.exactSize(ModelTable.MAX_BYTES) + " at most");
        }
        Installation installation = server.installation();
        return new ServerSweep.Request(
                installation,
                rows,
                grid.toWays(installation.majorVersion(), Usage.isGiven(command, "--depth")),
                cache == Cache.WARM,
                sizeBytes == null ? TABLE_BYTES : sizeBytes,
                Usage.isGiven(command, "--runs") ? runs : 1);
    }

    private Sweep.Conditions conditions() {
        return new Sweep.Conditions(cache == Cache.WARM, grid.direct, heldShare, cachedShare, work.toNanos() / 1e3);
    }

    private Sweep.Request request() {
        Usage.refuse(command, "needs --postgres", ServerOptions.NAMES);
        if (grid.direct && (cache == Cache.WARM || cachedShare > 0)) {
            throw new BadInputException(
                    "direct reads bypass the page cache, so --direct cannot go with --cache warm or --cached");
        }
        List<Sweep.Row> rows = rows(BlockPattern.GENERATED, USUAL_FRACTIONS);
        boolean ordered = rows.stream()
                .anyMatch(row -> row.pattern() == BlockPattern.INDEX || row.pattern() == BlockPattern.TRACE);
        if (!ordered && (heldShare > 0 || cachedShare > 0)) {
            throw new BadInputException("--held and --cached apply only to --pattern index and to --trace");
        }
        OptionalLong fileBytes = Values.given(sizeBytes);
        int[] blocks = {};
        if (trace != null) {
            blocks = Experiment.readTrace(trace, fileBytes.orElse(TRACE_FILE_BYTES) / Units.BLOCK_BYTES);
            long neededMb =
                    Math.ceilDiv((Arrays.stream(blocks).max().orElseThrow() + 1L) * Units.BLOCK_BYTES, Units.MB);
            fileBytes = OptionalLong.of(fileBytes.orElse(Math.max(ScratchFile.MIN_BYTES, neededMb * Units.MB)));
        }
        return new Sweep.Request(
                rows, IntBuffer.wrap(blocks), grid.toGrid().setups(), conditions(), fileBytes, time, runs);
    }

    private List<Sweep.Row> rows(List<BlockPattern> usualPatterns, List<Double> usualFractions) {
        List<BlockPattern> chosen = patterns != null ? patterns : trace == null ? usualPatterns : List.of();
        if (trace == null && chosen.contains(BlockPattern.TRACE)) {
            throw new BadInputException("the pattern trace needs --trace FILE");
        }
        List<Sweep.Row> rows = new ArrayList<>();
        for (BlockPattern pattern : chosen.stream()
                .distinct()
                .filter(BlockPattern.GENERATED::contains)
                .toList()) {
            (fractions == null ? usualFractions : Fractions.parse(fractions))
                    .forEach(fraction -> rows.add(new Sweep.Row(pattern, fraction)));
        }
        if (trace != null) {
            rows.add(new Sweep.Row(BlockPattern.TRACE, 1));
        }
        if (rows.isEmpty()) {
            throw new BadInputException("--pattern and --fraction each need at least one value");
        }
        return rows;
    }

    private void deliver(SweepResult result) throws IOException {
        boolean coloured = colour == Colour.ALWAYS
                || (colour == Colour.AUTO
                        && Linux.isTerminal(1)
                        && System.getenv().getOrDefault("NO_COLOR", "").isEmpty());
        if (format == Format.CSV || (output.json && !(result.trusted() && result.complete()))) {
            result.warnings().forEach(this::say);
        }
        String text = format == Format.CSV
                ? ResultJson.csv(result.results())
                : Text.of(new SweepSection(result).forTerminal(), coloured);
        output.deliver(result, text);
    }
}
