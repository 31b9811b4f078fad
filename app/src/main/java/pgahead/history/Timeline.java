package pgahead.history;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import pgahead.util.Checks;
import pgahead.util.Units;
import pgahead.watch.WaitKind;

/**
 * What happened when, in a span of history; docs/reference.md explains each field.
 *
 * @param timeZone the reader's, in which its times are shown
 * @param incidents the largest first
 * @param points each is the busiest of {@code minutesPerPoint} minutes, so that no incident is averaged away
 */
@RecordBuilder
public record Timeline(
        @JsonProperty("from") Instant from,
        @JsonProperty("to") Instant to,
        @JsonProperty("time_zone") ZoneId timeZone,
        @JsonProperty("incidents") List<Incident> incidents,
        @JsonProperty("incidents_left_out") int incidentsLeftOut,
        @JsonProperty("events") List<Event> events,
        @JsonProperty("events_left_out") int eventsLeftOut,
        @JsonProperty("prefetched") Prefetched prefetched,
        @JsonProperty("minutes_per_point") long minutesPerPoint,
        @JsonProperty("points") List<Point> points) {
    static final int MAX_POINTS = 240;

    public Timeline {
        Checks.range("minutes_per_point", minutesPerPoint, 1, Integer.MAX_VALUE);
        Checks.range(
                "the points from from to to", Duration.between(from, to).toMinutes() / minutesPerPoint, 0, MAX_POINTS);
    }

    /** {@code savedSessions} is the number that would have been waiting for reads but for prefetching. */
    public record Point(
            @JsonProperty("at") Instant at,
            @JsonProperty("sessions") Map<WaitKind, Double> sessions,
            @JsonProperty("reads_per_s") double readsPerS,
            @JsonProperty("mb_per_s") double mbPerS,
            @JsonProperty("read_ms") double readMs,
            @JsonProperty("lag_bytes") long lagBytes,
            @JsonProperty("saved_sessions") double savedSessions) {
        /** Of some minutes, of which there is one. */
        static Point of(List<Minute> minutes) {
            Minute busiest = Collections.max(
                    minutes, Comparator.comparingDouble(minute -> minute.sessions() * minute.seconds()));
            Map<WaitKind, Double> sessions = new EnumMap<>(WaitKind.class);
            busiest.secondsByWait().keySet().stream()
                    .filter(wait -> busiest.sessions(wait) > 0)
                    .forEach(wait -> sessions.put(wait, Units.significant(busiest.sessions(wait))));
            return new Point(
                    busiest.start(),
                    sessions,
                    Units.significant(busiest.diskReads() / busiest.seconds()),
                    Units.significant(busiest.diskMb() / busiest.seconds()),
                    Units.significant(
                            busiest.diskReads() > 0 ? 1e3 * busiest.diskReadSeconds() / busiest.diskReads() : 0),
                    minutes.stream().mapToLong(Minute::lagBytes).max().orElse(0),
                    Units.significant(busiest.prefetched().savedSeconds() / busiest.seconds()));
        }
    }

    /** Which point a moment falls in. */
    public int placeOf(Instant moment) {
        return (int) (Duration.between(from, moment).toMinutes() / minutesPerPoint);
    }
}
