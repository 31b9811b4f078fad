package pgahead.experiment.ipc;

import static pgahead.util.Units.significant;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import pgahead.host.Host;
import pgahead.measure.FreeSpace;
import pgahead.measure.Pace;
import pgahead.measure.Samples;
import pgahead.measure.ScratchFile;
import pgahead.measure.Turns;
import pgahead.result.ResultFormat;
import pgahead.util.Io;
import pgahead.util.Progress;
import pgahead.util.Units;

/** Measures the price of handing a read to someone else. */
public final class Ipc {
    private static final int ROUNDS = 9;
    /** Rounds that only give the compilers of both processes time. */
    private static final int WARM_UP_ROUNDS = 2;

    private static final int SLICES_PER_ROUND = 6 + WorkerCurve.DISTANCES.size();
    private static final long FILE_BYTES = 64 * Units.MB;

    private Ipc() {}

    public static IpcResult run(Host host, Duration time, int workers, Duration work, Progress progress)
            throws IOException {
        long sliceNanos = time.toNanos() / (WARM_UP_ROUNDS + ROUNDS) / SLICES_PER_ROUND;
        FreeSpace.in(host.directory()).require(FILE_BYTES);
        try (ScratchFile scratch =
                        ScratchFile.write(host.directory(), FILE_BYTES, time.dividedBy(10), Pace.FULL_SPEED, _ -> {});
                WorkerCurve curve = new WorkerCurve(scratch, workers, work.toNanos());
                Echo process = new SignalEcho();
                Echo thread = new ThreadEcho()) {
            HandOff signals = new HandOff();
            HandOff threads = new HandOff();
            for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
                progress.update("measuring hand-offs", (double) (round + WARM_UP_ROUNDS) / (ROUNDS + WARM_UP_ROUNDS));
                if (round == 0) {
                    signals = new HandOff();
                    threads = new HandOff();
                    curve.forget();
                }
                HandOff ofSignals = signals;
                HandOff ofThreads = threads;
                List<Io.Action> steps = List.of(
                        () -> ofSignals.measureRound(process, sliceNanos),
                        () -> ofThreads.measureRound(thread, sliceNanos),
                        () -> curve.measureRound(sliceNanos));
                for (Io.Action step : Turns.inRound(steps, round)) {
                    step.run();
                }
            }
            return toResult(host, signals, threads, curve, workers, work);
        }
    }

    /** The least distance from which every greater one pays too. */
    static Optional<Integer> payoffDistance(List<DistancePoint> points) {
        return points.reversed().stream()
                .takeWhile(point -> point.relative() <= 1)
                .map(DistancePoint::distance)
                .reduce((_, nearer) -> nearer);
    }

    private static IpcResult toResult(
            Host host, HandOff signals, HandOff threads, WorkerCurve curve, int workers, Duration work) {
        List<String> warnings = new ArrayList<>();
        host.limits()
                .cores()
                .ifPresent(cores -> warnings.add("A cgroup limits this process to " + Units.number(cores)
                        + " cores, which may slow the spinning figures."));
        if (!HandOff.canSpin()) {
            warnings.add("With one core, spinning cannot be measured.");
        }
        return IpcResultBuilder.builder()
                .format(ResultFormat.CURRENT)
                .command(IpcResult.COMMAND)
                .machine(host.machine())
                .warnings(warnings)
                .signalRoundTripUs(median(signals.sleepingUs))
                .signalRoundTripSpread(spread(signals.sleepingUs))
                .signalSpinningUs(signals.spinningUs().map(Ipc::median))
                .signalSpinningSpread(signals.spinningUs().map(Ipc::spread))
                .signalAfterIdleUs(median(signals.afterIdleUs))
                .signalAfterIdleSpread(spread(signals.afterIdleUs))
                .threadRoundTripUs(median(threads.sleepingUs))
                .threadRoundTripSpread(spread(threads.sleepingUs))
                .threadSpinningUs(threads.spinningUs().map(Ipc::median))
                .threadSpinningSpread(threads.spinningUs().map(Ipc::spread))
                .threadAfterIdleUs(median(threads.afterIdleUs))
                .threadAfterIdleSpread(spread(threads.afterIdleUs))
                .idleGapMs(HandOff.IDLE_GAP.toNanos() / 1e6)
                .workerCeilingMbPerS(ceilingMbPerS(signals.sleepingUs))
                .workerCeilingSpinningMbPerS(signals.spinningUs().map(Ipc::ceilingMbPerS))
                .workers(workers)
                .workUs(work.toNanos() / 1e3)
                .inlineUsPerBlock(significant(curve.inlineUsPerBlock()))
                .byDistance(curve.points())
                .payoffDistance(payoffDistance(curve.points()))
                .build();
    }

    private static double ceilingMbPerS(Samples roundTripUs) {
        return significant(Units.BLOCK_BYTES / roundTripUs.median());
    }

    private static double median(Samples samples) {
        return significant(samples.median());
    }

    private static double spread(Samples samples) {
        return significant(samples.spread());
    }
}
