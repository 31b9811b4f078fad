package pgahead.watch;

import java.util.List;
import pgahead.measure.Named;
import pgahead.postgres.settings.Feature;

/** The kind of step to take first. Scripts rely on these names. */
public enum Recommendation {
    SETTING,
    FOLLOWER,
    MEMORY,
    VOLUME,
    NOTHING,
    /** More has to be found out first. */
    UNDETERMINED;

    public static Recommendation of(WatchResult result) {
        return result.findings().stream()
                .findFirst()
                .filter(finding -> finding.cause().isOfReplay())
                .map(finding -> forReplay(finding, result.pgVersion()))
                .or(() -> result.recommendedStep().map(step -> step.action().kind))
                .orElse(
                        List.of(Outcome.NOT_READS, Outcome.CACHED_READS, Outcome.READS)
                                        .contains(result.outcome())
                                ? NOTHING
                                : UNDETERMINED);
    }

    private static Recommendation forReplay(WatchResult.Finding finding, int version) {
        return switch (finding.cause()) {
            case REPLAY_READS -> Feature.RECOVERY_READS_AHEAD.isIn(version) ? SETTING : FOLLOWER;
            case REPLAY_READS_WAL -> SETTING;
            default -> finding.settings().isEmpty() ? NOTHING : SETTING;
        };
    }

    @Override
    public String toString() {
        return Named.withHyphens(this);
    }
}
