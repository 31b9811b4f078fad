package pgahead.output;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import pgahead.util.Units;
import pgahead.watch.Cause;
import pgahead.watch.WatchResult;

public record WatchSection(WatchResult result) implements ReportSection {
    private static final int QUERIES_SHOWN = 10;
    private static final int QUERIES_ON_SCREEN = 5;
    private static final int QUERY_COLUMNS_ON_SCREEN = 44;
    private static final double LEAST_SHARE_SHOWN = 0.01;

    @Override
    public Optional<Integer> pgVersion() {
        return Optional.of(result.pgVersion());
    }

    @Override
    public List<Part> verdict() {
        List<Part> parts = new ArrayList<>(List.of(new Part.Verdict(result.answer())));
        for (WatchResult.Finding finding : result.findings()) {
            // The largest finding's remedy is the next step.
            parts.add(
                    finding.equals(result.findings().getFirst())
                            ? new Part.Paragraph(finding.summary())
                            : Part.Entry.of(finding.summary(), "What helps: " + finding.remedy())
                                    .alone());
        }
        return parts;
    }

    @Override
    public String nextStep() {
        return result.findings().stream()
                .map(WatchResult.Finding::remedy)
                .findFirst()
                .orElse(
                        "Change no I/O setting on this evidence. If the server is slow at other times, watch it then, or all the time with --metrics PORT.");
    }

    @Override
    public List<Part> evidence() {
        List<Part> parts = new ArrayList<>();
        List<WatchResult.QueryWaits> queries = heaviest(QUERIES_SHOWN);
        boolean severalDatabases = queries.stream()
                        .map(WatchResult.QueryWaits::database)
                        .distinct()
                        .count()
                > 1;
        if (!queries.isEmpty()) {
            parts.add(new Part.Entries("These queries take the largest shares of the sessions' time:", List.of()));
        }
        queries.forEach(query -> parts.add(new Part.Entries("", List.of(entry(query, severalDatabases)))));
        result.workers()
                .map(WatchSection::aboutWorkers)
                .ifPresent(text -> parts.add(new Part.Entries("", List.of(Part.Entry.of("I/O workers:", text)))));
        result.replay()
                .ifPresent(lag -> parts.add(new Part.Entries(
                        "",
                        List.of(Part.Entry.of(
                                "Replay:",
                                "It went through " + Units.number(lag.replayedBytesPerS() / Units.MB)
                                        + " MB of WAL a second, and had " + Units.size(lag.lagBytes())
                                        + " left at the end. The standby is " + (lag.streaming() ? "" : "not ")
                                        + "streaming.")))));
        parts.add(new Part.Paragraph(extent()));
        return parts;
    }

    /** Short enough for a small terminal, which is redrawn while the watching goes on. */
    public List<Part> forScreen() {
        List<List<String>> rows = new ArrayList<>(List.of(List.of("Query", "Time", "Reading", "Cause")));
        heaviest(QUERIES_ON_SCREEN)
                .forEach(query -> rows.add(List.of(
                        QueryText.brief(query.query(), QUERY_COLUMNS_ON_SCREEN),
                        Units.percent(query.timeShare()),
                        Units.percent(query.readWaitShare()),
                        query.cause().map(WatchSection::inWords).orElse("-"))));
        List<Part> parts = new ArrayList<>(List.of(new Part.Verdict(result.answer())));
        result.findings().forEach(finding -> parts.add(new Part.Paragraph(finding.summary())));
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
        return "Each sample reads pg_stat_activity, and from PostgreSQL 18 on pg_aios. Shares are of the time of client sessions and parallel workers that were running a query. Queries are shown without their values.";
    }

    private List<WatchResult.QueryWaits> heaviest(int count) {
        return result.queries().stream()
                .filter(query -> query.timeShare() >= LEAST_SHARE_SHOWN)
                .limit(count)
                .toList();
    }

    private String extent() {
        return Units.format(
                "Watched PostgreSQL %d in %s for %.0f s, with %,d samples. On average, %s sessions were running a query.",
                result.pgVersion(),
                result.server(),
                result.seconds(),
                result.samples(),
                Units.number(result.activeSessions()));
    }

    private static Part.Entry entry(WatchResult.QueryWaits query, boolean withDatabase) {
        List<String> sentences = new ArrayList<>();
        if (query.readWaitShare() > 0
                && (query.cause().isPresent() || !query.relations().isEmpty())) {
            sentences.add(Units.percent(query.readWaitShare()) + " of its time waits for reads"
                    + (query.relations().isEmpty()
                            ? ""
                            : ", of " + QueryText.brief(String.join(", ", query.relations())))
                    + ".");
        }
        sentences.add(query.explanation());
        query.remedy().ifPresent(remedy -> sentences.add("What helps: " + remedy));
        return Part.Entry.of(
                Units.percent(query.timeShare()) + (withDatabase ? " in " + query.database() : "") + ": "
                        + QueryText.brief(query.query()),
                sentences);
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
            case REPLAY_PAUSED, REPLAY_CONFLICT, REPLAY_WAITS_FOR_WAL, REPLAY_READS, REPLAY_CPU -> "replay";
        };
    }
}
