package pgahead.prove;

import java.util.List;
import java.util.OptionalDouble;
import java.util.function.ToDoubleFunction;
import pgahead.testbed.Testbed;
import pgahead.testbed.Timing;

/** Which of a turn's times count. Each is a term of its own in a geometric mean, so that cold times cannot drown warm ones. */
record Scoring(List<ToDoubleFunction<Timing>> times) {
    static final Scoring COLD = new Scoring(List.of(timing -> timing.coldMs().orElseThrow()));
    static final Scoring WARM = new Scoring(List.of(Timing::warmMs));

    static Scoring of(Testbed testbed, OptionalDouble cacheHit) {
        if (!testbed.controlsCache()) {
            return WARM;
        }
        if (cacheHit.isEmpty()) {
            return new Scoring(List.of(COLD.times.getFirst(), WARM.times.getFirst()));
        }
        double hit = cacheHit.getAsDouble();
        return new Scoring(List.of(
                timing -> hit * timing.warmMs() + (1 - hit) * timing.coldMs().orElseThrow()));
    }
}
