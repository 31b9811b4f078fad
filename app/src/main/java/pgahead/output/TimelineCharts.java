package pgahead.output;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import pgahead.history.Timeline;
import pgahead.util.Units;
import pgahead.watch.WaitKind;

/** A span of history as charts over time, with its incidents and restarts marked. */
record TimelineCharts(Timeline timeline, TimelineText text) {
    /** As many as there are colours. */
    private static final int WAITS_SHOWN = 8;

    private static final int INCIDENTS_MARKED = 12;
    private static final int EVENTS_MARKED = 8;

    Chart sessions() {
        return chart(
                "Active sessions, by what their time went on",
                "Sessions",
                Stream.of(WaitKind.values())
                        .filter(wait -> mostOf(wait) > 0)
                        .sorted(Comparator.comparingDouble(wait -> -mostOf(wait)))
                        .limit(WAITS_SHOWN)
                        .sorted()
                        .map(wait -> series(
                                WatchAnswer.inWords(wait),
                                point -> point.sessions().getOrDefault(wait, 0.0)))
                        .toList(),
                marks(),
                (timeline.minutesPerPoint() == 1
                                ? "Each bar is a minute."
                                : "Each bar is the busiest of " + timeline.minutesPerPoint() + " minutes.")
                        + " There is none where the server was idle or not watched.");
    }

    /** Without those that would be empty. */
    List<Chart> others() {
        return Stream.of(
                        single(
                                "The disk's reads",
                                "Reads a second",
                                Timeline.Point::readsPerS,
                                "A flat top is a volume at its limit."),
                        single("The time of a read", "ms", Timeline.Point::readMs, "It rises when reads queue."),
                        single(
                                "Replay's lag",
                                "MB of WAL",
                                point -> (double) point.lagBytes() / Units.MB,
                                "The most in each bar's time."),
                        single(
                                "What prefetching saved",
                                "Sessions",
                                Timeline.Point::savedSessions,
                                "An estimate of how many more sessions would have been waiting for reads."))
                .filter(chart -> chart.series().getFirst().points().stream().anyMatch(point -> point.y() > 0))
                .toList();
    }

    private double mostOf(WaitKind wait) {
        return timeline.points().stream()
                .mapToDouble(point -> point.sessions().getOrDefault(wait, 0.0))
                .max()
                .orElse(0);
    }

    private Chart single(String title, String unit, ToDoubleFunction<Timeline.Point> figure, String caption) {
        return chart(title, unit, List.of(series(unit, figure)), List.of(), caption);
    }

    private Chart.Series series(String name, ToDoubleFunction<Timeline.Point> figure) {
        return Chart.Series.line(
                name,
                timeline.points().stream().filter(point -> isInside(point.at())).toList(),
                point -> timeline.placeOf(point.at()),
                figure);
    }

    private Chart chart(String title, String unit, List<Chart.Series> series, List<Chart.Mark> marks, String caption) {
        List<String> times = Stream.iterate(
                        timeline.from(), this::isInside, at -> at.plusSeconds(60 * timeline.minutesPerPoint()))
                .map(text::axisLabel)
                .toList();
        return new Chart(
                title,
                new Chart.Axis("Time (" + timeline.timeZone() + ")", Chart.Scale.TIME, times, false),
                Chart.Axis.linear(unit),
                series,
                marks,
                caption);
    }

    private List<Chart.Mark> marks() {
        return Stream.concat(
                        timeline.incidents().stream()
                                .limit(INCIDENTS_MARKED)
                                .map(incident -> new Chart.Mark(
                                        timeline.placeOf(incident.from()),
                                        text.timeOf(incident) + ". " + text.title(incident))),
                        timeline.events().stream()
                                .filter(event -> event.beginsAfresh() && isInside(event.at()))
                                .limit(EVENTS_MARKED)
                                .map(event -> new Chart.Mark(
                                        timeline.placeOf(event.at()),
                                        text.axisLabel(event.at()) + ". "
                                                + text.summary(event).replaceFirst("\\..*", ""))))
                .sorted(Comparator.comparingDouble(Chart.Mark::x))
                .toList();
    }

    private boolean isInside(Instant moment) {
        return !moment.isBefore(timeline.from()) && moment.isBefore(timeline.to());
    }
}
