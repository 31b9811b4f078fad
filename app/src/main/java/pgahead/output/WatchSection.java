package pgahead.output;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.result.ResultFile;
import pgahead.util.Units;
import pgahead.watch.Cause;
import pgahead.watch.WatchResult;
import tools.jackson.databind.node.ObjectNode;

public record WatchSection(WatchResult result) implements ReportSection {
    private static final int QUERIES_SHOWN = 10;
    private static final int QUERIES_ON_SCREEN = 5;
    private static final int QUERY_COLUMNS_ON_SCREEN = 44;
    private static final double LEAST_SHARE_SHOWN = 0.01;

    @Override
    public Optional<Integer> pgVersion() {
        return Optional.of(result.pgVersion());
    }

    /** The facts, with the sentences that scripts may read. */
    @Override
    public ObjectNode forJson() {
        ObjectNode json = ResultFile.toTree(result).put("answer", new WatchAnswer(result).answer());
        warnings().forEach(json.putArray("warnings")::add);
        for (int at = 0; at < result.findings().size(); at++) {
            WatchFindingText text =
                    new WatchFindingText(result, result.findings().get(at));
            json.withObject("/findings/" + at).put("summary", text.summary()).put("remedy", text.remedy());
        }
        for (int at = 0; at < result.queries().size(); at++) {
            WatchQueryText text = new WatchQueryText(result, result.queries().get(at));
            ObjectNode query = json.withObject("/queries/" + at);
            text.relations().forEach(query.putArray("relations")::add);
            query.put("explanation", text.explanation())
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
            // The largest finding's remedy is the next step.
            parts.add(
                    finding.equals(result.findings().getFirst())
                            ? new Part.Paragraph(text.summary())
                            : Part.Entry.of(text.summary(), "What helps: " + text.remedy())
                                    .alone());
        }
        return parts;
    }

    @Override
    public String nextStep() {
        return new WatchAnswer(result).nextStep();
    }

    @Override
    public List<Part> evidence() {
        List<Part> parts = new ArrayList<>();
        List<WatchResult.QueryWaits> queries = heaviest(QUERIES_SHOWN);
        boolean severalDatabases = Variety.varies(queries, WatchResult.QueryWaits::database);
        if (!queries.isEmpty()) {
            parts.add(new Part.Entries("These queries take the largest shares of the sessions' time:", List.of()));
        }
        queries.forEach(query -> parts.add(entry(query, severalDatabases).alone()));
        result.workers()
                .map(WatchSection::aboutWorkers)
                .ifPresent(text -> parts.add(Part.Entry.of("I/O workers:", text).alone()));
        result.replay()
                .map(WatchSection::aboutReplay)
                .filter(text -> !text.isEmpty())
                .ifPresent(text -> parts.add(Part.Entry.of("Replay:", text).alone()));
        parts.add(new Part.Paragraph(extent()));
        return parts;
    }

    /** Short enough for a small terminal, which is redrawn while the watching goes on. */
    public List<Part> forScreen() {
        List<List<String>> rows = new ArrayList<>(List.of(List.of("Query", "Time", "Reading", "Cause")));
        heaviest(QUERIES_ON_SCREEN)
                .forEach(query -> rows.add(List.of(
                        QueryText.brief(new WatchQueryText(result, query).title(), QUERY_COLUMNS_ON_SCREEN),
                        Units.percent(query.timeShare()),
                        Units.percent(query.readWaitShare()),
                        query.cause().map(WatchSection::inWords).orElse("-"))));
        List<Part> parts = new ArrayList<>(List.of(new Part.Verdict(new WatchAnswer(result).answer())));
        result.findings()
                .forEach(finding -> parts.add(new Part.Paragraph(new WatchFindingText(result, finding).summary())));
        parts.add(Part.Table.of("", rows));
        result.workers()
                .map(WatchSection::aboutWorkers)
                .ifPresent(text -> parts.add(new Part.Note("I/O workers", text)));
        parts.add(new Part.Paragraph(
                Units.format("%.0f s so far. Ctrl-C ends it, and prints the summary.", result.seconds())));
        return parts;
    }

    @Override
    public String method() {
        return "Each sample reads pg_stat_activity, and from PostgreSQL 18 on pg_aios. Shares are of the time of client sessions that were running a query, and of the server's own workers that were at work. Queries are shown without their values.";
    }

    private List<WatchResult.QueryWaits> heaviest(int count) {
        return result.queries().stream()
                .filter(query -> query.timeShare() >= LEAST_SHARE_SHOWN)
                .limit(count)
                .toList();
    }

    private String extent() {
        return Units.format(
                "Watched PostgreSQL %d in %s for %.0f s, with %,d samples. On average, %s sessions were at work.",
                result.pgVersion(),
                result.server(),
                result.seconds(),
                result.samples(),
                Units.number(result.activeSessions()));
    }

    private Part.Entry entry(WatchResult.QueryWaits query, boolean withDatabase) {
        WatchQueryText text = new WatchQueryText(result, query);
        List<String> sentences = new ArrayList<>();
        if (query.readWaitShare() > 0
                && (query.reads().isPresent() || !query.relations().isEmpty())) {
            sentences.add(Units.percent(query.readWaitShare()) + " of its time waits for reads"
                    + (query.relations().isEmpty()
                            ? ""
                            : ", of " + QueryText.brief(String.join(", ", text.relations())))
                    + ".");
        }
        sentences.add(text.explanation()
                + (query.parallelShare() >= LEAST_SHARE_SHOWN
                        ? " Its parallel workers account for " + Units.percent(query.parallelShare()) + " of its time."
                        : ""));
        text.remedy().ifPresent(remedy -> sentences.add("What helps: " + remedy));
        return Part.Entry.of(
                Units.percent(query.timeShare())
                        + (withDatabase && !query.database().isEmpty() ? " in " + query.database() : "") + ": "
                        + QueryText.brief(text.title()),
                sentences);
    }

    private static String aboutReplay(WatchResult.ReplayLag lag) {
        return Stream.of(
                        lag.replayedBytesPerS()
                                .map(rate -> "It went through " + Units.number(rate / Units.MB) + " MB of WAL a second"
                                        + lag.lagBytes()
                                                .map(bytes -> ", and had " + Units.size(bytes) + " left at the end.")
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
                + (workers.busyShare() >= LEAST_SHARE_SHOWN
                        ? ", and a read waited " + Units.duration(workers.queueWaitUs() / 1e3) + " for one"
                        : "")
                + "."
                + (workers.ownReadShare() > 0
                        ? " Backends were making " + Units.percent(workers.ownReadShare()) + " of the reads themselves"
                                + (workers.overflowShare() >= LEAST_SHARE_SHOWN
                                        ? ", " + Units.percent(workers.overflowShare())
                                                + " because the workers' queue was full."
                                        : ".")
                        : "");
    }

    private static String inWords(Cause cause) {
        return switch (cause) {
            case SINGLE_READS -> "one page at a time";
            case IO_WORKERS -> "too few I/O workers";
            case LOW_CONCURRENCY -> "too little read-ahead";
            case DISK_LIMIT -> "the disk's limit";
            default -> "replay";
        };
    }
}
