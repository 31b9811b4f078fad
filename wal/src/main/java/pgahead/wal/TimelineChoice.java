package pgahead.wal;

import java.util.List;

/** Which line of history a reader follows. */
sealed interface TimelineChoice {
    record Fixed(long id) implements TimelineChoice {}

    record Newest() implements TimelineChoice {}

    /** As a server does whose replay has reached this position on this timeline. */
    record NewestReachable(long id, long lsn) implements TimelineChoice {}

    /** Whether a timeline with this lineage may take the place of the one that is followed. */
    default boolean allows(List<Timeline> lineage, long followedId) {
        return switch (this) {
            case Fixed _ -> false;
            case Newest _ -> true;
            case NewestReachable(long id, long lsn) ->
                lineage.stream().anyMatch(part -> part.id() == followedId)
                        && lineage.stream().anyMatch(part -> part.id() == id && !Lsn.isBefore(part.endLsn(), lsn));
        };
    }
}
