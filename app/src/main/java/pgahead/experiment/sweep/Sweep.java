package pgahead.experiment.sweep;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.IOException;
import java.nio.IntBuffer;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import pgahead.host.Host;
import pgahead.measure.BlockPattern;
import pgahead.measure.FreeSpace;
import pgahead.measure.Pace;
import pgahead.measure.ScratchFile;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.util.BadInputException;
import pgahead.util.Progress;
import pgahead.util.Units;

/** Runs every setup on every workload. Within a workload the setups take turns, so that they are comparable. */
public final class Sweep {
    /** One row of the table, before its size is known. */
    public record Row(BlockPattern pattern, double fraction) {}

    /**
     * What to run.
     *
     * @param trace the blocks of {@link BlockPattern#TRACE}
     * @param fileBytes if given, every pattern spans that much; if not, as much as fits in the time
     */
    public record Request(
            List<Row> rows,
            IntBuffer trace,
            List<Setup> setups,
            Conditions conditions,
            OptionalLong fileBytes,
            Duration time,
            int runs) {}

    /** What all runs share. */
    public record Conditions(
            @JsonProperty("warm") boolean warm,
            @JsonProperty("direct") boolean direct,
            @JsonProperty("held_share") double heldShare,
            @JsonProperty("cached_share") double cachedShare,
            @JsonProperty("work_us") double workUs) {}

    private static final long DEFAULT_FILE_BYTES = Units.GB;
    private static final double WRITING_SHARE = 0.06;
    /** Enough to hold a few runs of 32 blocks at any fraction worth asking for. */
    private static final int LEAST_EXTENT_BLOCKS = 256;

    private static final int LEAST_BLOCKS = 32;
    private static final int WARM_UP_BLOCKS = 60_000;

    private final Request request;
    private final Host host;
    private final Progress progress;
    private final BooleanSupplier stop;
    private final Findings findings;
    private long deadlineNanos;

    public Sweep(Request request, Host host, Progress progress, BooleanSupplier stop, Findings findings) {
        this.findings = findings;
        this.request = request;
        this.host = host;
        this.progress = progress;
        this.stop = stop;
    }

    /** Whether this returns, throws or is stopped, the cells finished so far are in the findings. */
    public void run() throws IOException {
        deadlineNanos = System.nanoTime() + request.time().toNanos();
        ServerProcesses.warningsForFullLoad(host, progress).forEach(findings::warn);
        FreeSpace space = FreeSpace.in(host.directory());
        long wantedBytes = request.fileBytes()
                .orElse(Math.clamp(space.roomBytes() / 2, ScratchFile.MIN_BYTES, DEFAULT_FILE_BYTES));
        space.require(wantedBytes);
        Duration writingTime = request.fileBytes().isPresent()
                ? ScratchFile.NO_TIME_LIMIT
                : Duration.ofNanos((long) (WRITING_SHARE * request.time().toNanos()));
        try (ScratchFile scratch = ScratchFile.write(host.directory(), wantedBytes, writingTime, Pace.FULL_SPEED, _ -> {
            progress.update("writing the scratch file", 0);
            if (stop.getAsBoolean()) {
                throw new CancellationException();
            }
        })) {
            findings.setFileBytes(scratch.bytes());
            Conditions conditions = request.conditions();
            if (conditions.direct() && !scratch.acceptsDirect()) {
                throw new BadInputException(
                        "the file system of " + host.directory() + " refuses O_DIRECT; leave out --direct");
            }
            Runner runner =
                    new Runner(scratch, new CacheState(scratch, host, conditions.warm()), conditions.direct(), (long)
                            (1e3 * conditions.workUs()));
            warmUpCompiler(scratch);
            for (int row = 0; row < request.rows().size(); row++) {
                measure(runner, row, workload(runner, row));
            }
            findings.markComplete();
        } catch (CancellationException stopped) {
            // The findings are left incomplete.
        }
    }

    /** Otherwise the first cells would time the interpreter. Cached blocks make it quick on any disk. */
    private void warmUpCompiler(ScratchFile scratch) throws IOException {
        Runner cached = new Runner(scratch, new CacheState(scratch, host, true), false, 0);
        int extent = (int) (ScratchFile.MIN_BYTES / Units.BLOCK_BYTES);
        Workload blocks = Workload.of(BlockPattern.INDEX, 2, extent, 0.1, 0);
        List<Setup> setups = withBaseline();
        for (int run = 0; run < WARM_UP_BLOCKS / blocks.blocks(); run++) {
            finish(cached, blocks, setups.get(setups.size() - 1 - run % setups.size()));
        }
    }

    private Workload workload(Runner runner, int row) throws IOException {
        Conditions conditions = request.conditions();
        Row shape = request.rows().get(row);
        int fileBlocks = (int) runner.scratch().blocks();
        if (shape.pattern() == BlockPattern.TRACE) {
            int[] blocks = request.trace().array();
            return Workload.ofTrace(blocks, fileBlocks, conditions.heldShare(), conditions.cachedShare());
        }
        IntFunction<Workload> spanning = extent -> Workload.of(
                shape.pattern(), shape.fraction(), extent, conditions.heldShare(), conditions.cachedShare());
        return spanning.apply(request.fileBytes().isPresent() ? fileBlocks : fit(runner, row, spanning, fileBlocks));
    }

    /** Times ever larger rounds until one is long enough to scale from, and returns the extent that fills the row's time. */
    private int fit(Runner runner, int row, IntFunction<Workload> spanning, int fileBlocks) throws IOException {
        long rowDeadlineNanos = System.nanoTime()
                + (deadlineNanos - System.nanoTime()) / (request.rows().size() - row);
        double leastExtent = Math.max(
                LEAST_EXTENT_BLOCKS, LEAST_BLOCKS / request.rows().get(row).fraction());
        for (int extent = (int) Math.min(leastExtent, fileBlocks); extent < fileBlocks; ) {
            long startNanos = System.nanoTime();
            Workload trial = spanning.apply(extent);
            for (Setup setup : withBaseline()) {
                finish(runner, trial, setup);
            }
            long nowNanos = System.nanoTime();
            double growth = (double) (rowDeadlineNanos - nowNanos) / request.runs() / (nowNanos - startNanos);
            if (growth < 12) {
                return (int) Math.clamp(growth * extent, extent, fileBlocks);
            }
            extent = (int) Math.min(fileBlocks, extent * growth / 6);
        }
        return fileBlocks;
    }

    private void measure(Runner runner, int row, Workload workload) throws IOException {
        String activity = workload.pattern() + " " + Units.percent(workload.fraction());
        Findings.RowTrial<Setup, Run> trial = (setup, rowShare) -> {
            progress.update(activity, (row + rowShare) / request.rows().size());
            Run run = finish(runner, workload, setup);
            run.fallbackReason().ifPresent(reason -> findings.warn(reason + ". See method_used."));
            return run;
        };
        findings.addRow(
                Setup.NO_PREFETCH,
                request.setups(),
                request.runs(),
                trial,
                (setup, runs) -> Cell.of(workload, setup, runs));
    }

    private Run finish(Runner runner, Workload workload, Setup setup) throws IOException {
        Run run = runner.run(workload, setup, stop);
        if (!run.finished() || stop.getAsBoolean()) {
            throw new CancellationException();
        }
        return run;
    }

    private List<Setup> withBaseline() {
        return Stream.concat(Stream.of(Setup.NO_PREFETCH), request.setups().stream())
                .distinct()
                .toList();
    }
}
