package pgahead.output;

import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.history.Event;
import pgahead.history.Incident;
import pgahead.history.Prefetched;
import pgahead.history.Timeline;
import pgahead.util.Units;
import pgahead.watch.Cause;
import pgahead.watch.WaitKind;
import pgahead.watch.WatchResult;

/** The words for the incidents and events of a span of history. Times are in the reader's zone. */
record TimelineText(WatchResult result, Timeline timeline) {
    /** One line of the timeline. */
    record Line(Instant at, String time, String text) {}

    private static final int INCIDENTS_SHOWN = 12;
    private static final int EVENTS_SHOWN = 24;

    /** Reads that grow so near a start or a promotion may be due to it. */
    private static final Duration AFRESH_LASTS = Duration.ofMinutes(2);

    /** So a quick restart can be over before its loss is recorded. */
    private static final Duration NOTICING_TAKES = Duration.ofSeconds(2);

    String headline() {
        int count = timeline.incidents().size() + timeline.incidentsLeftOut();
        List<String> parts = new ArrayList<>();
        parts.add(count == 0 ? "no incident" : counted(count, "incident", "incidents"));
        addCount(parts, Event.Kind.CRASH, "crash", "crashes");
        addCount(parts, Event.Kind.RESTART, "restart", "restarts");
        addCount(parts, Event.Kind.PROMOTION, "promotion", "promotions");
        addCount(parts, Event.Kind.SETTING, "change of a setting", "changes of settings");
        return "From " + formatted("uuuu-MM-dd HH:mm", timeline.from()) + " to "
                + formatted(isOneDay() ? "HH:mm" : "uuuu-MM-dd HH:mm", timeline.to()) + " (" + timeline.timeZone()
                + "), the history shows " + (parts.size() == 2 ? String.join(" and ", parts) : Units.series(parts))
                + ".";
    }

    /** In the order of time. */
    List<Line> lines() {
        return Stream.concat(
                        timeline.incidents().stream()
                                .limit(INCIDENTS_SHOWN)
                                .map(incident ->
                                        new Line(incident.from().plusSeconds(59), timeOf(incident), summary(incident))),
                        shownEvents().stream()
                                .map(event -> new Line(
                                        event.kind() == Event.Kind.SERVER_LOST
                                                ? event.at().minus(NOTICING_TAKES)
                                                : event.at(),
                                        formatted(dayPattern() + "HH:mm:ss", event.at()),
                                        summary(event))))
                .sorted(Comparator.comparing(Line::at))
                .toList();
    }

    Optional<String> leftOut() {
        int incidents = Math.max(0, timeline.incidents().size() - INCIDENTS_SHOWN) + timeline.incidentsLeftOut();
        int events = timeline.events().size() - shownEvents().size() + timeline.eventsLeftOut();
        return Optional.of(Stream.of(
                                incidents > 0 ? counted(incidents, "smaller incident", "smaller incidents") : "",
                                events > 0 ? counted(events, "event", "events") : "")
                        .filter(part -> !part.isEmpty())
                        .collect(Collectors.joining(" and ")))
                .filter(both -> !both.isEmpty())
                .map(both -> "Left out: " + both + ". A shorter span shows them.");
    }

    Optional<String> prefetching() {
        Prefetched done = timeline.prefetched();
        List<String> parts = new ArrayList<>();
        if (done.savedSeconds() >= 1) {
            parts.add("spared queries about " + Units.span(done.savedSeconds()) + " of waiting");
        }
        if (done.replayBlocks() > 0) {
            parts.add("read " + Units.size(done.replayBlocks() * Units.BLOCK_BYTES) + " ahead of replay");
        }
        return Optional.of("Prefetching " + String.join(", and ", parts) + ".").filter(_ -> !parts.isEmpty());
    }

    String timeOf(Incident incident) {
        return formatted(dayPattern() + "HH:mm", incident.from()) + " to "
                + formatted(
                        (Duration.between(incident.from(), incident.to()).toHours() >= 20 ? dayPattern() : "")
                                + "HH:mm",
                        incident.to());
    }

    /** For {@code --from} and {@code --to}. */
    String option(Instant moment) {
        return formatted("uuuu-MM-dd'T'HH:mmXXX", moment);
    }

    String axisLabel(Instant moment) {
        return formatted(dayPattern() + "HH:mm", moment);
    }

    /** In a few words. */
    String title(Incident incident) {
        return switch (incident.kind()) {
            case LOCK_QUEUE -> "A lock queue";
            case DISK_LIMIT -> "The disk was at its limit";
            case REPLAY_LAG -> "Replay was held back";
            case QUERY ->
                incident.queryIsUsual()
                        ? "One query took far more time"
                        : "A batch job ran, or a quick query became slow";
            case WAIT ->
                "More time went on " + WatchAnswer.inWords(incident.waitKind().orElse(WaitKind.OTHER));
        };
    }

    String summary(Incident incident) {
        String sessions = Units.format("%.1f sessions", incident.sessions());
        String usually = incident.usualSessions() < 0.05
                ? " (usually none)"
                : Units.format(" (usually %.1f)", incident.usualSessions());
        String most = name(incident)
                .map(name -> ", most of all in " + name
                        + (incident.queryIsUsual() || incident.kind() == Incident.Kind.LOCK_QUEUE
                                ? ""
                                : ", which usually takes next to no time"))
                .orElse("");
        return title(incident)
                + switch (incident.kind()) {
                    case LOCK_QUEUE ->
                        ". Up to " + sessions + " waited" + usually + most + "."
                                + incident.lockHolder()
                                        .map(holder -> " At its head was " + WatchAnswer.inWords(holder) + ".")
                                        .orElse("");
                    case DISK_LIMIT ->
                        incident.diskLimit()
                                        .map(limit -> " of " + WatchDiskText.inWords(limit))
                                        .orElse("")
                                + incident.disk()
                                        .map(disk -> ", at " + Units.duration(disk.readMs()) + " a read")
                                        .orElse("")
                                + ". Up to " + sessions + " waited for it" + usually + most + "." + coldCache(incident);
                    case REPLAY_LAG ->
                        incident.lagBytes()
                                        .filter(bytes -> bytes >= Units.KB)
                                        .map(bytes -> ", by up to " + Units.size(bytes))
                                        .orElse("")
                                + "."
                                + incident.cause()
                                        .map(cause -> " It mostly " + WatchAnswer.doing(cause) + ".")
                                        .orElse("");
                    case QUERY ->
                        name(incident).map(name -> ": " + name).orElse("") + ", in up to " + sessions
                                + (incident.queryIsUsual() ? usually : "") + "."
                                + incident.query()
                                        .map(query -> " Its time went on " + WatchAnswer.timeOn(query.waits()) + ".")
                                        .orElse("")
                                + cause(incident);
                    case WAIT -> ": up to " + sessions + usually + most + "." + cause(incident);
                };
    }

    String summary(Event event) {
        return switch (event.kind()) {
            case AGENT_STARTED -> "The agent started.";
            case AGENT_STOPPED -> "The agent was stopped.";
            case SERVER_LOST -> "The server stopped answering.";
            case SERVER_BACK -> "The server answered again, and had not restarted.";
            case RESTART -> "The server was restarted.";
            case CRASH -> "The server restarted its processes, after one had crashed. Its log says which.";
            case PROMOTION -> "The server was promoted to primary.";
            case BECAME_STANDBY -> "The server became a standby.";
            case SETTING ->
                event.setting()
                        .map(setting -> setting.name() + " was changed"
                                + (setting.before().isEmpty() && setting.after().isEmpty()
                                        ? ""
                                        : " from " + setting.before().orElse("its default") + " to "
                                                + setting.after().orElse("its default"))
                                + ".")
                        .orElse("");
            case CACHE_LOADED ->
                event.bytes().orElse(0L) == 0
                        ? "The cache was still warm."
                        : "The agent had loaded " + Units.size(event.bytes().orElse(0L)) + " into the cache, in "
                                + Units.duration(1e3 * event.seconds().orElse(0.0)) + ".";
            case CLOCK_JUMP ->
                "The clock jumped " + (event.seconds().orElse(0.0) < 0 ? "back" : "ahead") + " by "
                        + Units.span(Math.abs(event.seconds().orElse(0.0))) + ".";
        };
    }

    private Optional<String> name(Incident incident) {
        return incident.query().map(query -> "\"" + new WatchQueryText(result, query).name() + "\"");
    }

    private String cause(Incident incident) {
        return incident.query()
                        .filter(_ -> incident.cause()
                                .filter(cause -> cause != Cause.UNDETERMINED)
                                .isPresent())
                        .map(query -> " The cause of its read wait: " + new WatchQueryText(result, query).cause() + ".")
                        .orElse("")
                + coldCache(incident);
    }

    private String coldCache(Incident incident) {
        boolean isAfresh = incident.waitKind().equals(Optional.of(WaitKind.READS))
                && timeline.events().stream()
                        .anyMatch(event -> event.beginsAfresh()
                                && Duration.between(event.at(), incident.from())
                                                .abs()
                                                .compareTo(AFRESH_LASTS)
                                        <= 0);
        return isAfresh ? " The server had just taken up work, so its cache may have been cold." : "";
    }

    /** Those that the headline counts come before the others, and then the latest. */
    private List<Event> shownEvents() {
        return timeline.events().reversed().stream()
                .sorted(Comparator.comparingInt(
                        event -> event.beginsAfresh() ? 0 : event.kind() == Event.Kind.SETTING ? 1 : 2))
                .limit(EVENTS_SHOWN)
                .sorted(Comparator.comparingInt(timeline.events()::indexOf))
                .toList();
    }

    private void addCount(List<String> parts, Event.Kind kind, String one, String many) {
        long count =
                timeline.events().stream().filter(event -> event.kind() == kind).count();
        if (count > 0) {
            parts.add(counted(count, one, many));
        }
    }

    private static String counted(long count, String one, String many) {
        return Units.format("%,d %s", count, count == 1 ? one : many);
    }

    private boolean isOneDay() {
        return Stream.concat(
                                Stream.of(timeline.from(), timeline.to().minusSeconds(1)),
                                timeline.events().stream().map(Event::at))
                        .map(moment -> formatted("uuuu-MM-dd", moment))
                        .distinct()
                        .count()
                == 1;
    }

    private String dayPattern() {
        return Duration.between(timeline.from(), timeline.to()).toHours() < 20
                        && timeline.events().stream()
                                .allMatch(event -> Duration.between(timeline.from(), event.at())
                                                .abs()
                                                .toHours()
                                        < 20)
                ? ""
                : "MMM d ";
    }

    private String formatted(String pattern, Instant moment) {
        return DateTimeFormatter.ofPattern(pattern, Locale.ENGLISH).format(moment.atZone(timeline.timeZone()));
    }
}
