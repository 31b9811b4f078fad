package pgahead.apply;

import java.util.List;
import java.util.Optional;
import pgahead.watch.BeforeAfter;
import pgahead.watch.WatchResult;

/**
 * How a trial ended.
 *
 * @param after empty unless both watches were whole
 * @param undone the steps that took the change back
 */
public record TrialResult(Ending ending, WatchResult before, Optional<WatchResult> after, List<Undo.Step> undone) {
    public enum Ending {
        KEPT,
        WORSE,
        CANNOT_TELL,
        /** By a signal, or by the loss of the server. */
        INTERRUPTED,
        /** Too little ran to compare anything with, so nothing was changed. */
        NO_LOAD
    }

    /** Where some queries gained and others lost, the whole must gain this much. */
    private static final double LEAST_MIXED_GAIN = 1.25;

    static Ending of(BeforeAfter compared) {
        return switch (compared.verdict()) {
            case FASTER -> Ending.KEPT;
            case MIXED ->
                LEAST_MIXED_GAIN * compared.total() <= 1
                        ? Ending.KEPT
                        : compared.total() > 1 ? Ending.WORSE : Ending.CANNOT_TELL;
            case SLOWER -> Ending.WORSE;
            case NO_DIFFERENCE, NOT_COMPARABLE -> Ending.CANNOT_TELL;
        };
    }
}
