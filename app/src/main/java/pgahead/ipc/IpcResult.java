package pgahead.ipc;

import java.util.List;
import java.util.Optional;
import pgahead.tune.profile.CommandResult;
import pgahead.tune.profile.Machine;

/**
 * What {@code ipc} prints and saves. The plain round trips have both sides sleeping. The spinning ones are missing on a
 * single core.
 *
 * @param workerCeilingMbPerS one 8 kB block for each signal round trip
 * @param payoffDistance the least distance from which workers are no slower than reading inline, if there is one
 */
public record IpcResult(
        int format,
        String command,
        Machine machine,
        List<String> warnings,
        double signalRoundTripUs,
        double signalRoundTripSpread,
        Optional<Double> signalSpinningUs,
        Optional<Double> signalSpinningSpread,
        double signalAfterIdleUs,
        double signalAfterIdleSpread,
        double threadRoundTripUs,
        double threadRoundTripSpread,
        Optional<Double> threadSpinningUs,
        Optional<Double> threadSpinningSpread,
        double threadAfterIdleUs,
        double threadAfterIdleSpread,
        double idleGapMs,
        double workerCeilingMbPerS,
        Optional<Double> workerCeilingSpinningMbPerS,
        int workers,
        double workUs,
        double inlineUsPerBlock,
        List<DistancePoint> byDistance,
        Optional<Integer> payoffDistance)
        implements CommandResult {
    public static final String COMMAND = "ipc";
}
