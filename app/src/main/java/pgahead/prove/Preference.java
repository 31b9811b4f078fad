package pgahead.prove;

import java.util.List;
import pgahead.measure.Ratio;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;

/** When settings give way to others, in the search and on the fresh runs alike. {@code current} is the server's now. */
record Preference(Scoring scoring, Settings current) {
    /** Among wide intervals, a cold total that is slower by more than this counts as slower even within the noise. */
    static final double COLD_TOLERANCE = 1.02;

    private static final double RESTART_GAIN = 1.25;

    /** The contenders that may replace the incumbent, in their order. The runs must have had two rounds. */
    List<Settings> betterThan(Settings incumbent, InterleavedRuns runs) {
        List<Settings> advisable =
                runs.contenders().stream().filter(this::isAdvisable).toList();
        return advisable.stream()
                .filter(contender -> beats(contender, incumbent, runs))
                .filter(contender -> !needsRestart(contender)
                        || advisable.stream()
                                .filter(other -> !needsRestart(other))
                                .allMatch(other ->
                                        runs.ratio(contender, other, scoring).ratio() * RESTART_GAIN <= 1))
                .toList();
    }

    /** That a scratch cluster starts with io_uring is no evidence that production would, unless production runs it. */
    boolean isAdvisable(Settings settings) {
        return !usesIoUring(settings) || usesIoUring(current);
    }

    boolean beats(Settings challenger, Settings holder, InterleavedRuns runs) {
        if (!runs.ratio(challenger, holder, scoring).faster()) {
            return false;
        }
        if (!scoring.guardsCold()) {
            return true;
        }
        Ratio cold = runs.ratio(challenger, holder, Scoring.COLD);
        return cold.low() <= 1 && cold.ratio() <= COLD_TOLERANCE;
    }

    private static boolean usesIoUring(Settings settings) {
        return Candidate.IO_URING.equals(settings.values().get(Setting.IO_METHOD));
    }

    private boolean needsRestart(Settings settings) {
        return !settings.only(Setting::needsRestart).equals(current.only(Setting::needsRestart));
    }
}
