package pgahead.history;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.Optional;
import pgahead.measure.Named;
import pgahead.util.Units;
import pgahead.watch.Cause;
import pgahead.watch.LockHolder;
import pgahead.watch.Stretch;
import pgahead.watch.WaitKind;
import pgahead.watch.Watch;
import pgahead.watch.WatchResult;
import pgahead.watch.disk.DiskLimit;
import pgahead.watch.disk.DiskLoad;

/**
 * Some minutes that stand out, with the diagnosis of the worst of them.
 *
 * @param waitKind the one that grew; empty for a query and for replay
 * @param sessions those in that wait or that query, in the worst minute
 * @param query the one that grew most
 * @param queryIsUsual whether it is among the heaviest at other times too
 * @param cause of that query's wait for reads, or of replay's lag
 * @param lagBytes the most that replay was behind
 */
@RecordBuilder
public record Incident(
        @JsonProperty("kind") Kind kind,
        @JsonProperty("from") Instant from,
        @JsonProperty("to") Instant to,
        @JsonProperty("wait") Optional<WaitKind> waitKind,
        @JsonProperty("sessions") double sessions,
        @JsonProperty("usual_sessions") double usualSessions,
        @JsonProperty("query") Optional<WatchResult.QueryWaits> query,
        @JsonProperty("query_is_usual") boolean queryIsUsual,
        @JsonProperty("cause") Optional<Cause> cause,
        @JsonProperty("lock_holder") Optional<LockHolder> lockHolder,
        @JsonProperty("disk") Optional<DiskLoad> disk,
        @JsonProperty("disk_limit") Optional<DiskLimit> diskLimit,
        @JsonProperty("lag_bytes") Optional<Long> lagBytes) {
    /** The vaguer come later. */
    public enum Kind {
        LOCK_QUEUE,
        DISK_LIMIT,
        REPLAY_LAG,
        /** One query took far more time than it usually does. */
        QUERY,
        /** So did one kind of wait, in several queries. */
        WAIT;

        boolean isVague() {
            return compareTo(QUERY) >= 0;
        }

        @Override
        public String toString() {
            return Named.withHyphens(this);
        }
    }

    /** {@code worst} is the stretch of its largest sign. */
    static Incident of(Episodes.Episode episode, Stretch worst, Watch.Disk disk) {
        Episodes.Sign sign = episode.ownSigns().getFirst();
        WatchResult result = worst.diagnosis(disk);
        Optional<WatchResult.QueryWaits> query = sign.query()
                .map(worst.queries().stream().map(Stretch.QueryTime::key).toList()::indexOf)
                .filter(at -> at >= 0)
                .map(result.queries()::get);
        Kind kind = episode.kind();
        boolean isOfReplay = kind == Kind.REPLAY_LAG;
        return IncidentBuilder.builder()
                .kind(kind)
                .from(episode.signs().getFirst().entry().minute().start())
                .to(episode.signs().getLast().entry().minute().start().plusSeconds(60))
                .waitKind(Optional.of(sign.waitKind()).filter(_ -> !isOfReplay && kind != Kind.QUERY))
                .sessions(Units.significant(sign.sessions()))
                .usualSessions(Units.significant(sign.usualSessions()))
                .query(query)
                .queryIsUsual(sign.queryIsUsual())
                .cause(
                        switch (kind) {
                            case LOCK_QUEUE -> Optional.empty();
                            case DISK_LIMIT -> Optional.of(Cause.DISK_LIMIT);
                            case REPLAY_LAG ->
                                result.findings().stream()
                                        .map(WatchResult.Finding::cause)
                                        .filter(Cause::isOfReplay)
                                        .findFirst();
                            case QUERY, WAIT ->
                                query.flatMap(WatchResult.QueryWaits::cause)
                                        .filter(_ -> kind == Kind.QUERY || sign.waitKind() == WaitKind.READS);
                        })
                .lockHolder(result.lockHolders().stream()
                        .findFirst()
                        .map(WatchResult.Share::name)
                        .filter(_ -> kind == Kind.LOCK_QUEUE))
                .disk(result.disk())
                .diskLimit(result.diskLimit().filter(_ -> kind == Kind.DISK_LIMIT))
                .lagBytes(episode.signs().stream()
                        .map(each -> each.entry().minute().lagBytes())
                        .max(Long::compare)
                        .filter(_ -> isOfReplay))
                .build();
    }
}
