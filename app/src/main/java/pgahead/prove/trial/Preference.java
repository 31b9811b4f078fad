package pgahead.prove.trial;

import java.util.List;
import java.util.function.ToDoubleFunction;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.prove.result.Candidate;

/** What settings must do beside being faster, in the search and in the runs that decide. {@code current} is the server's now. */
public record Preference(Scoring scoring, Settings current) {
    /** Among wide intervals, a cold total that is slower by more than this counts as slower even within the noise. */
    public static final double COLD_TOLERANCE = 1.02;

    /** That a scratch cluster starts with io_uring is no evidence that production would, unless production runs it. */
    public boolean isAdvisable(Settings settings) {
        return !usesIoUring(settings) || usesIoUring(current);
    }

    /** Whether it needs no restart, or is much faster than each rival that needs none. */
    boolean isWorthAnyRestart(Settings settings, List<Settings> rivals, ToDoubleFunction<Settings> time) {
        return !needsRestart(settings)
                || rivals.stream()
                        .filter(rival -> !needsRestart(rival))
                        .allMatch(rival -> time.applyAsDouble(settings) * Setting.LEAST_GAIN_FOR_RESTART
                                <= time.applyAsDouble(rival));
    }

    private static boolean usesIoUring(Settings settings) {
        return Candidate.IO_URING.equals(settings.values().get(Setting.IO_METHOD));
    }

    private boolean needsRestart(Settings settings) {
        return !settings.only(Setting::needsRestart).equals(current.only(Setting::needsRestart));
    }
}
