package pgahead.experiment.ipc;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Optional;
import pgahead.host.Machine;
import pgahead.result.CommandResult;
import pgahead.util.Checks;

/**
 * What {@code ipc} prints and saves. The plain round trips have both sides sleeping. The spinning ones are missing on a
 * single core.
 *
 * @param workerCeilingMbPerS one 8 kB block for each signal round trip
 * @param payoffDistance the least distance from which workers are no slower than reading inline, if there is one
 */
@RecordBuilder
public record IpcResult(
        @JsonProperty("format") int format,
        @JsonProperty("command") String command,
        @JsonProperty("machine") Machine machine,
        @JsonProperty("warnings") List<String> warnings,
        @JsonProperty("signal_round_trip_us") double signalRoundTripUs,
        @JsonProperty("signal_round_trip_spread") double signalRoundTripSpread,
        @JsonProperty("signal_spinning_us") Optional<Double> signalSpinningUs,
        @JsonProperty("signal_spinning_spread") Optional<Double> signalSpinningSpread,
        @JsonProperty("signal_after_idle_us") double signalAfterIdleUs,
        @JsonProperty("signal_after_idle_spread") double signalAfterIdleSpread,
        @JsonProperty("thread_round_trip_us") double threadRoundTripUs,
        @JsonProperty("thread_round_trip_spread") double threadRoundTripSpread,
        @JsonProperty("thread_spinning_us") Optional<Double> threadSpinningUs,
        @JsonProperty("thread_spinning_spread") Optional<Double> threadSpinningSpread,
        @JsonProperty("thread_after_idle_us") double threadAfterIdleUs,
        @JsonProperty("thread_after_idle_spread") double threadAfterIdleSpread,
        @JsonProperty("idle_gap_ms") double idleGapMs,
        @JsonProperty("worker_ceiling_mb_per_s") double workerCeilingMbPerS,
        @JsonProperty("worker_ceiling_spinning_mb_per_s") Optional<Double> workerCeilingSpinningMbPerS,
        @JsonProperty("workers") int workers,
        @JsonProperty("work_us") double workUs,
        @JsonProperty("inline_us_per_block") double inlineUsPerBlock,
        @JsonProperty("by_distance") List<DistancePoint> byDistance,
        @JsonProperty("payoff_distance") Optional<Integer> payoffDistance)
        implements CommandResult {
    public static final String COMMAND = "ipc";

    public IpcResult {
        Checks.figure("signal_round_trip_us", signalRoundTripUs);
        Checks.figure("signal_after_idle_us", signalAfterIdleUs);
        Checks.figure("thread_round_trip_us", threadRoundTripUs);
        Checks.figure("thread_after_idle_us", threadAfterIdleUs);
    }
}
