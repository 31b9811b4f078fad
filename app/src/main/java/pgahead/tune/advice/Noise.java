package pgahead.tune.advice;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.measure.Samples;
import pgahead.tune.profile.DepthPoint;
import pgahead.tune.profile.Disturbance;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;

/**
 * How far a run's figures can be relied on.
 *
 * @param drift how many times the disk's speed moved during the run; 1 if not notably
 * @param causes of noise, as clauses; none on a quiet host
 */
public record Noise(double drift, List<String> causes) {
    // From any of these on, noise alone could produce about the least gain for which a setting is changed.
    private static final double NOTABLE_DRIFT = 1.33;
    private static final double NOTABLE_SPREAD = 0.3;
    private static final double NOTABLE_DISK_SHARE = 0.25;
    private static final double NOTABLE_CPU_SHARE = 0.35;

    public static Noise of(StorageProfile storage) {
        List<String> causes = new ArrayList<>();
        double drift = storage.disturbance()
                .map(Disturbance::drift)
                .filter(moved -> moved >= NOTABLE_DRIFT)
                .orElse(1.0);
        if (drift > 1) {
            causes.add("the disk's speed moved by " + Units.times(drift));
        }
        double spread = Samples.of(Stream.concat(
                                Stream.of(storage.randomReadSpread(), storage.sequentialReadSpread()),
                                storage.depthCurve().stream().map(DepthPoint::spread))
                        .toList())
                .median();
        if (spread >= NOTABLE_SPREAD) {
            causes.add("repeated trials differed by " + Units.percent(spread));
        }
        storage.disturbance().ifPresent(others -> {
            if (others.otherLoadShare() >= NOTABLE_DISK_SHARE) {
                causes.add("other processes were using the disk");
            }
            if (others.otherCpuShare() >= NOTABLE_CPU_SHARE) {
                causes.add("other work took " + Units.percent(others.otherCpuShare()) + " of the processors");
            }
        });
        return new Noise(drift, List.copyOf(causes));
    }

    public boolean isHigh() {
        return !causes.isEmpty();
    }

    /** For the top of a result; empty on a quiet host. */
    public Optional<String> warning() {
        return isHigh()
                ? Optional.of("This run was noisy: " + Units.series(causes)
                        + ". Noise can hide a gain, so a run at a quieter time may advise more.")
                : Optional.empty();
    }

    /** The ratio that noise alone could make between two figures. Each is off by half of its spread, and independently. */
    double ratio(double spread) {
        return Math.max(drift, 1 + Math.hypot(spread / 2, spread / 2));
    }
}
