package pgahead.output;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.history.History;
import pgahead.history.Timeline;
import pgahead.result.ResultFile;
import pgahead.watch.WatchResult;
import tools.jackson.databind.node.ObjectNode;

/** A span of history: what happened when, and then what a live watch of all of it would have said. */
public final class HistorySection implements ReportSection {
    private final Timeline timeline;
    private final WatchSection whole;
    private final TimelineText text;

    public HistorySection(History.Result result) {
        timeline = result.timeline();
        whole = new WatchSection(result.watch());
        text = new TimelineText(result.watch(), timeline);
    }

    @Override
    public WatchResult result() {
        return whole.result();
    }

    @Override
    public Optional<Integer> pgVersion() {
        return whole.pgVersion();
    }

    @Override
    public ObjectNode forJson() {
        ObjectNode history = ResultFile.toTree(timeline).put("summary", text.headline());
        for (int at = 0; at < timeline.incidents().size(); at++) {
            history.withObject("/incidents/" + at)
                    .put("summary", text.summary(timeline.incidents().get(at)));
        }
        for (int at = 0; at < timeline.events().size(); at++) {
            history.withObject("/events/" + at)
                    .put("summary", text.summary(timeline.events().get(at)));
        }
        return whole.forJson().set("history", history);
    }

    @Override
    public List<String> warnings() {
        return whole.warnings();
    }

    @Override
    public List<Part> verdict() {
        List<Part> parts = new ArrayList<>(
                List.of(new Part.Verdict(text.headline()), new TimelineCharts(timeline, text).sessions()));
        parts.addAll(Part.Entries.ifAny(
                "", text.lines().stream().map(line -> Part.Entry.of(line.time(), line.text()))));
        Stream.of(text.leftOut(), text.prefetching())
                .flatMap(Optional::stream)
                .map(Part.Paragraph::new)
                .forEach(parts::add);
        parts.add(new Part.Heading("Over the whole span:"));
        parts.addAll(whole.verdict());
        return parts;
    }

    @Override
    public List<Part> evidence() {
        return Stream.concat(new TimelineCharts(timeline, text).others().stream(), whole.evidence().stream())
                .toList();
    }

    /** Where the span is little more than its largest incident, it has been looked at already. */
    @Override
    public String nextStep() {
        return timeline.incidents().stream()
                .findFirst()
                .filter(largest -> Duration.between(largest.from(), largest.to())
                                .multipliedBy(3)
                                .compareTo(Duration.between(timeline.from(), timeline.to())
                                        .multipliedBy(2))
                        < 0)
                .map(largest -> "For the largest incident's queries and what helps, ask again with --from "
                        + text.option(largest.from()) + " --to " + text.option(largest.to())
                        + ". To compare two spans, --save each, and give both to pgahead report.")
                .orElseGet(() -> new WatchAnswer(result()).nextStepAfterHistory());
    }

    @Override
    public List<Part> forTerminal() {
        return forTerminal(false);
    }

    public List<Part> forTerminal(boolean withDetail) {
        return withDetail ? ReportSection.super.forTerminal() : whole.inShort(this);
    }

    @Override
    public String method() {
        return whole.method()
                + " The agent samples up to five times a second, and stores the sums of each minute. An incident is a run of minutes in which the disk was at its limit, replay was held back, or a wait or a query took several times what it does in the surrounding hours.";
    }
}
