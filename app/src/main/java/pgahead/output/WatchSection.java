package pgahead.output;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.result.ResultFile;
import pgahead.util.Units;
import pgahead.watch.Recommendation;
import pgahead.watch.Step;
import pgahead.watch.WatchResult;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

public record WatchSection(WatchResult result) implements ReportSection {
    private static final double LEAST_WAIT_SHOWN_US = 10;

    @Override
    public Optional<Integer> pgVersion() {
        return Optional.of(result.pgVersion());
    }

    /** The facts, with the sentences that scripts may read. */
    @Override
    public ObjectNode forJson() {
        ObjectNode json = ResultFile.toTree(result).put("answer", new WatchAnswer(result).answer());
        warnings().forEach(json.putArray("warnings")::add);
        json.put("recommendation", Recommendation.of(result).toString());
        ArrayNode steps = json.putArray("steps");
        for (Step step : result.steps()) {
            WatchStepText text = new WatchStepText(result, step);
            steps.add(ResultFile.toTree(step)
                    .put("summary", text.sentence())
                    .put("command", text.command().orElse(null)));
        }
        List<String> names = WatchQueryText.names(result);
        for (int at = 0; at < result.findings().size(); at++) {
            WatchFindingText text =
                    new WatchFindingText(result, result.findings().get(at));
            json.withObject("/findings/" + at).put("summary", text.summary()).put("remedy", text.remedy());
        }
        for (int at = 0; at < result.queries().size(); at++) {
            WatchQueryText text = new WatchQueryText(result, result.queries().get(at));
            ObjectNode query = json.withObject("/queries/" + at);
            text.relations().forEach(query.putArray("relations")::add);
            query.put("name", names.get(at))
                    .put("explanation", text.explanation())
                    .put("remedy", text.remedy().orElse(null));
        }
        return json;
    }

    @Override
    public List<String> warnings() {
        return new WatchAnswer(result).warnings();
    }

    @Override
    public List<Part> verdict() {
        List<Part> parts = new ArrayList<>(List.of(new Part.Verdict(new WatchAnswer(result).answer())));
        for (WatchResult.Finding finding : result.findings()) {
            WatchFindingText text = new WatchFindingText(result, finding);
            // The leading finding's remedy is the next step.
            if (finding.cause().isOfReplay()) {
                parts.add(
                        finding.equals(result.findings().getFirst())
                                ? new Part.Paragraph(text.summary())
                                : Part.Entry.of(text.summary(), "What helps: " + text.remedy())
                                        .alone());
            }
        }
        WatchSummary summary = new WatchSummary(result);
        Stream.of(summary.table(), summary.locks(), summary.diskAndMemory(), summary.steps())
                .forEach(parts::addAll);
        result.replay()
                .map(this::aboutReplay)
                .filter(text -> !text.isEmpty())
                .ifPresent(text -> parts.add(Part.Entry.of("Replay", text).alone()));
        return parts;
    }

    @Override
    public String nextStep() {
        return new WatchAnswer(result).nextStep();
    }

    @Override
    public List<Part> evidence() {
        List<Part> parts =
                new ArrayList<>(new WatchDiskText(result).memoryChart().stream().toList());
        WatchSummary summary = new WatchSummary(result);
        summary.shownQueries()
                .forEach(at -> parts.add(
                        entry(summary.nameOf(at), result.queries().get(at)).alone()));
        result.workers()
                .map(WatchSection::aboutWorkers)
                .ifPresent(text -> parts.add(Part.Entry.of("I/O workers", text).alone()));
        parts.add(new Part.Paragraph(extent()));
        return parts;
    }

    @Override
    public List<Part> forTerminal() {
        return forTerminal(false);
    }

    public List<Part> forTerminal(boolean withDetail) {
        return withDetail ? ReportSection.super.forTerminal() : inShort(this);
    }

    /** Of this section, or of one that adds to it. */
    List<Part> inShort(ReportSection section) {
        return Stream.of(
                        section.verdict(),
                        Part.Note.all(warnings()),
                        List.of(new Part.Paragraph(extent()), Part.Note.next(section.nextStep())))
                .flatMap(List::stream)
                .toList();
    }

    /** Short enough for a small terminal, which is redrawn while the watching goes on. */
    public List<Part> forScreen() {
        WatchSummary summary = new WatchSummary(result);
        return Stream.of(
                        List.of(new Part.Verdict(new WatchAnswer(result).answer())),
                        summary.table(),
                        summary.diskAndMemory(),
                        List.of(new Part.Paragraph(Units.format(
                                "%.0f s so far. Ctrl-C ends it, and prints the summary.", result.seconds()))))
                .<Part>flatMap(List::stream)
                .toList();
    }

    @Override
    public String method() {
        return "Each sample reads pg_stat_activity, and from PostgreSQL 18 on pg_aios. Shares are of the time of client sessions that were running a query, and of the server's own workers that were at work. On the server's host it also reads the disk's counters, and asks the kernel which of a sample of the data's pages are cached. Queries are shown without their values.";
    }

    private String extent() {
        return Units.format(
                "Watched PostgreSQL %d in %s for %s, with %,d samples%s.",
                result.pgVersion(),
                result.server(),
                Units.span(result.seconds()),
                result.samples(),
                result.activeSessions() > 0 ? " of " + Units.number(result.activeSessions()) + " active sessions" : "");
    }

    private Part.Entry entry(String name, WatchResult.QueryWaits query) {
        WatchQueryText text = new WatchQueryText(result, query);
        List<String> sentences =
                new ArrayList<>(query.query().isEmpty() ? List.of() : List.of(QueryText.brief(query.query())));
        if (query.readWaitShare() > 0
                && (query.reads().isPresent() || !query.relations().isEmpty())) {
            sentences.add(Units.percent(query.readWaitShare()) + " of its time waits for reads"
                    + (query.relations().isEmpty()
                            ? ""
                            : ", of " + QueryText.brief(String.join(", ", text.relations())))
                    + ".");
        }
        sentences.add(text.explanation()
                + (query.parallelShare() >= WatchSummary.LEAST_SHARE_SHOWN
                        ? " Its parallel workers account for " + Units.percent(query.parallelShare()) + " of its time."
                        : ""));
        return Part.Entry.of(name, sentences);
    }

    private String aboutReplay(WatchResult.ReplayLag lag) {
        return Stream.of(
                        lag.replayedBytesPerS()
                                .map(rate -> "It went through " + Units.number(rate / Units.MB) + " MB of WAL a second"
                                        + lag.lagBytes()
                                                .map(bytes -> ", and was "
                                                        + WatchAnswer.behind(
                                                                bytes,
                                                                lag.lagSeconds().orElse(0.0)) + " behind at the end"
                                                        + lag.peak()
                                                                .filter(peak -> peak.cause()
                                                                                .isPresent()
                                                                        && peak.lagBytes() > bytes
                                                                        && result.findings().stream()
                                                                                .anyMatch(finding -> finding.cause()
                                                                                        .isOfReplay()))
                                                                .map(peak -> ", and "
                                                                        + WatchAnswer.behind(
                                                                                peak.lagBytes(), peak.lagSeconds())
                                                                        + " at most.")
                                                                .orElse("."))
                                                .orElse(".")),
                        lag.streaming().map(streaming -> "The standby is " + (streaming ? "" : "not ") + "streaming."))
                .flatMap(Optional::stream)
                .collect(Collectors.joining(" "));
    }

    private static String aboutWorkers(WatchResult.Workers workers) {
        return (workers.leastCount() == workers.mostCount()
                        ? "There are " + workers.count()
                        : "The pool had from " + workers.leastCount() + " to " + workers.mostCount() + ", and has "
                                + workers.count() + " now")
                + ". They were busy for " + Units.percent(workers.busyShare()) + " of the time"
                + (workers.queueWaitUs() >= LEAST_WAIT_SHOWN_US
                        ? ", and a read waited " + Units.duration(workers.queueWaitUs() / 1e3) + " for one"
                        : "")
                + "."
                + (workers.ownReadShare() > 0
                        ? " Backends were making " + Units.percent(workers.ownReadShare()) + " of the reads themselves"
                                + (workers.overflowShare() >= WatchSummary.LEAST_SHARE_SHOWN
                                        ? ", " + Units.percent(workers.overflowShare())
                                                + " because the workers' queue was full."
                                        : ".")
                        : "");
    }
}
