package pgahead.history;

import com.google.common.collect.Comparators;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import pgahead.host.SystemFiles;
import pgahead.stream.engine.Clock;
import pgahead.util.BadInputException;
import pgahead.util.FollowerLog;
import pgahead.util.Io;
import pgahead.util.Service;
import pgahead.util.StatusMetrics;
import pgahead.watch.Limitation;
import pgahead.watch.Recorder;
import pgahead.watch.Stretch;
import pgahead.watch.Watch;
import pgahead.watch.WatchResult;

/** The entry to a server's history: the agent records it, and {@code watch --history} asks it. */
public final class History {
    /** An empty end is the history's own. */
    public record Request(
            Path directory, Optional<Instant> from, Optional<Instant> to, Watch.Disk disk, ZoneId timeZone) {
        /** Those that are read. */
        public List<Path> files() {
            return List.of(directory, directory.resolve(HistoryFile.NAME));
        }
    }

    /** What a live watch would have found, and when it happened. */
    public record Result(WatchResult watch, Timeline timeline) {}

    /** {@code prefetched} gives the totals so far, and other threads add to {@code events}. */
    public record Sources(
            Io.Supplier<Path> directory,
            Recorder.Options sampling,
            Supplier<Prefetched> prefetched,
            Queue<Event> events) {}

    private static final int MAX_INCIDENTS = 20;
    private static final int MAX_EVENTS = 200;

    private History() {}

    /** It has yet to be started. */
    public static Service recorder(Sources sources, PrometheusRegistry metrics) {
        FollowerLog log = sources.sampling().log();
        Backlog backlog = new Backlog(sources.directory(), Clock.SYSTEM, log.under(""));
        MinuteRecorder recorder = new MinuteRecorder(
                backlog, InstantSource.system(), Clock.SYSTEM, sources.prefetched(), sources.events());
        Io.Action recording = Watch.recording(recorder, sources.sampling());
        Service service = new Service(log);
        service.add("pgahead-history", () -> {
            try (backlog) {
                recorder.note(Event.Kind.AGENT_STARTED);
                recording.run();
                recorder.note(Event.Kind.AGENT_STOPPED);
            }
        });
        new StatusMetrics<>(metrics, "pgahead_history_", backlog::status)
                .gauge("size_bytes", "What the history takes", Backlog.Status::bytes)
                .gauge(
                        "unwritten_minutes",
                        "Minutes that are held in memory, since they could not be written",
                        Backlog.Status::unwritten)
                .gauge(
                        "last_minute_timestamp_seconds",
                        "The start of the last minute that was written; 0 before the first",
                        status -> (double)
                                status.lastMinute().map(Instant::getEpochSecond).orElse(0L));
        return service;
    }

    public static Result ask(Request request) throws IOException {
        Path directory = directoryOf(request.directory());
        try (HistoryFile file = HistoryFile.forReading(directory)) {
            Span all = file.extent()
                    .orElseThrow(
                            () -> new IOException(
                                    "no minute has been recorded in " + directory
                                            + " yet. Each is written as it ends, and the agent's log says if it cannot reach the server"));
            Span span = new Span(request.from().orElse(all.from()), request.to().orElse(all.to()));
            List<HistoryFile.Entry> around = span.to().isBefore(span.from())
                    ? List.of()
                    : file.minutesOf(span.widenedBy(Usual.REACH.plusHours(1)));
            List<HistoryFile.Entry> entries =
                    around.stream().filter(entry -> span.covers(entry.minute())).toList();
            List<Block> damaged = new ArrayList<>();
            Stretch sum = file.sumOf(
                            Block.covering(entries.stream()
                                    .map(HistoryFile.Entry::serial)
                                    .sorted()
                                    .toList()),
                            damaged::add)
                    .orElseThrow(() -> new IOException(
                            damaged.isEmpty()
                                    ? "the history has no sample of that span. It goes from "
                                            + shown(all.from(), request) + " to " + shown(all.to(), request)
                                            + ", and each minute is written as it ends"
                                    : "that span of " + directory.resolve(HistoryFile.NAME) + " is damaged"));
            List<Event> events = file.eventsOf(
                    request.to().isEmpty() ? new Span(span.from(), Comparators.max(span.to(), Instant.now())) : span);
            List<Minute> minutes =
                    entries.stream().map(HistoryFile.Entry::minute).toList();
            Span seen = new Span(
                    minutes.getFirst().start(), minutes.getLast().start().plusSeconds(60));
            boolean hasGap =
                    minutes.stream().mapToLong(Minute::epochMinute).distinct().count()
                                    < seen.endMinute() - seen.firstMinute()
                            || !damaged.isEmpty()
                            || events.stream().anyMatch(event -> event.kind() == Event.Kind.SERVER_LOST);
            List<Episodes.Episode> episodes = new Episodes(request.disk().paidLimit()).in(span, around);
            return new Result(
                    (hasGap ? sum.with(Limitation.Kind.INTERRUPTED) : sum).diagnosis(request.disk()),
                    timelineOf(seen, minutes, events)
                            .timeZone(request.timeZone())
                            .incidents(incidentsOf(episodes, file, request.disk()))
                            .incidentsLeftOut(Math.max(0, episodes.size() - MAX_INCIDENTS))
                            .build());
        } catch (Sqlite.Damaged damaged) {
            throw new BadInputException(String.valueOf(damaged.getMessage()), damaged);
        }
    }

    private static List<Incident> incidentsOf(List<Episodes.Episode> episodes, HistoryFile file, Watch.Disk disk)
            throws IOException {
        List<Incident> incidents = new ArrayList<>();
        for (Episodes.Episode episode : episodes.subList(0, Math.min(episodes.size(), MAX_INCIDENTS))) {
            file.sumOf(
                            List.of(Block.ofMinute(
                                    episode.ownSigns().getFirst().entry().serial())),
                            _ -> {})
                    .ifPresent(worst -> incidents.add(Incident.of(episode, worst, disk)));
        }
        return incidents;
    }

    private static TimelineBuilder timelineOf(Span span, List<Minute> minutes, List<Event> events) {
        long minutesPerPoint = Math.ceilDiv(span.endMinute() - span.firstMinute(), Timeline.MAX_POINTS);
        return TimelineBuilder.builder()
                .from(span.from())
                .to(span.to())
                .events(events.subList(Math.max(0, events.size() - MAX_EVENTS), events.size()))
                .eventsLeftOut(Math.max(0, events.size() - MAX_EVENTS))
                .prefetched(minutes.stream().map(Minute::prefetched).reduce(Prefetched.NONE, Prefetched::plus))
                .minutesPerPoint(minutesPerPoint)
                .points(minutes.stream()
                        .collect(Collectors.groupingBy(
                                minute -> (minute.epochMinute() - span.firstMinute()) / minutesPerPoint,
                                TreeMap::new,
                                Collectors.toList()))
                        .values()
                        .stream()
                        .map(Timeline.Point::of)
                        .toList());
    }

    /** Takes the file too. */
    private static Path directoryOf(Path given) {
        Path directory = given.endsWith(HistoryFile.NAME) && Files.isRegularFile(given)
                ? given.toAbsolutePath().resolveSibling("")
                : given;
        if (!Files.isReadable(directory.resolve(HistoryFile.NAME))) {
            List<Path> inside = SystemFiles.list(directory).stream()
                    .filter(part -> Files.exists(part.resolve(HistoryFile.NAME)))
                    .sorted()
                    .toList();
            throw new BadInputException(
                    Files.notExists(directory.resolve(HistoryFile.NAME)) || Files.isRegularFile(directory)
                            ? "there is no " + HistoryFile.NAME + " in " + directory + "; give "
                                    + (inside.isEmpty()
                                            ? "the directory that the agent names as it starts"
                                            : inside.stream()
                                                    .map(Path::toString)
                                                    .collect(Collectors.joining(" or ")))
                            : "this user may not read " + directory + "; run this as the agent's user");
        }
        return directory;
    }

    private static String shown(Instant moment, Request request) {
        return moment.atZone(request.timeZone()).toOffsetDateTime().toString();
    }
}
