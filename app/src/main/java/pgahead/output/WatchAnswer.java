package pgahead.output;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.live.Look;
import pgahead.postgres.workload.QueryName;
import pgahead.util.Units;
import pgahead.watch.Cause;
import pgahead.watch.Limitation;
import pgahead.watch.LockHolder;
import pgahead.watch.Outcome;
import pgahead.watch.Step;
import pgahead.watch.WaitKind;
import pgahead.watch.WatchResult;
import pgahead.watch.WatchResult.Share;

/** The words for a whole result of {@code watch}. The answer and the next step both follow its outcome. */
record WatchAnswer(WatchResult result) {
    static final String NOTHING_HELPS =
            "No setting is seen to help. Read less, by better indexes, or keep more of the data cached.";

    private static final double LEAST_SHARE_NAMED = 0.05;
    private static final String NO_CHANGE =
            "Change no I/O setting on this evidence. If the server is slow at other times, watch it then, or let pgahead agent keep a history.";

    String answer() {
        return Stream.of(
                        result.replay().map(this::aboutReplay),
                        Optional.of(aboutSessions()),
                        aboutWorkers(),
                        recommendation())
                .flatMap(Optional::stream)
                .collect(Collectors.joining(" "));
    }

    String nextStep() {
        return leadingReplayFinding()
                .map(finding -> new WatchFindingText(result, finding).remedy())
                .or(() -> result.recommendedStep().map(this::toTake))
                .orElseGet(this::withoutSteps);
    }

    /** The agent is there already. */
    String nextStepAfterHistory() {
        boolean hasNothingToDo = leadingReplayFinding().isEmpty()
                && result.recommendedStep().isEmpty()
                && result.outcome() != Outcome.READS
                && result.outcome() != Outcome.UNKNOWN_WAITS;
        return hasNothingToDo
                ? "Change no I/O setting on this evidence. --from and --to choose another span."
                : nextStep();
    }

    Optional<WatchResult.Finding> leadingReplayFinding() {
        return result.findings().stream()
                .findFirst()
                .filter(finding -> finding.cause().isOfReplay());
    }

    private Optional<String> recommendation() {
        return result.recommendedStep()
                .filter(_ -> leadingReplayFinding().isEmpty())
                .map(step -> new WatchStepText(result, step))
                .map(text -> "First, " + text.brief()
                        + text.gain()
                                .map(gain -> ", which should remove " + gain + " of that wait")
                                .orElse("") + ".");
    }

    private String toTake(Step step) {
        int number = result.steps().indexOf(step) + 1;
        return "Take step " + number + (number > 1 ? ", which costs nothing and gains nearly as much as step 1." : ".")
                + (List.of(Step.Action.FIND_LIMIT, Step.Action.PROVE_PLANS, Step.Action.TUNE_LONG_READS)
                                .contains(step.action())
                        ? ""
                        : " To see its gain, --save a watch before and after, and give both to pgahead report.");
    }

    private String withoutSteps() {
        return switch (result.outcome()) {
            case NO_SESSIONS, TOO_FEW_SESSIONS ->
                "Watch again while the server is busy, or let pgahead agent keep a history.";
            case UNKNOWN_WAITS -> "Look those events up in the manual of the service or extension that reports them.";
            case NOT_READS, CACHED_READS -> NO_CHANGE;
            case READS ->
                result.queries().stream()
                                .filter(query -> query.reads().isPresent())
                                .allMatch(query -> query.backendType().equals(Look.AUTOVACUUM))
                        ? "Change nothing. Only autovacuum waits, and it is not seen to hold a query up."
                        : NOTHING_HELPS;
        };
    }

    List<String> warnings() {
        return result.limitations().stream().map(WatchAnswer::inWords).toList();
    }

    /** As in "a session that was idle in its transaction, after X". */
    static String inWords(LockHolder holder) {
        String name = holder.query().isEmpty()
                ? ""
                : "\"" + QueryName.ofAll(List.of(holder.query())).getFirst() + "\"";
        return holder.idle()
                ? "an idle session that had left its transaction or a lock open"
                        + (name.isEmpty() ? "" : ", after " + name)
                : name.isEmpty() ? "a session that showed no query" : "a session that ran " + name;
    }

    /** As in "reads (70%) and the processor (30%)". */
    static String timeOn(List<Share<WaitKind>> waits) {
        return withShares(waits.stream()
                .map(wait -> new Share<>(inWords(wait.name()), wait.share()))
                .toList());
    }

    /** The largest, and all that are large enough. */
    static String withShares(List<Share<String>> shares) {
        List<String> parts = shares.stream()
                .filter(part -> part.share() >= LEAST_SHARE_NAMED || part.equals(shares.getFirst()))
                .map(part -> part.name() + " (" + Units.percent(part.share()) + ")")
                .toList();
        return parts.size() < 2
                ? String.join("", parts)
                : String.join(", ", parts.subList(0, parts.size() - 1)) + " and " + parts.getLast();
    }

    private String aboutSessions() {
        return switch (result.outcome()) {
            case NO_SESSIONS -> "No session was seen running a query.";
            case TOO_FEW_SESSIONS -> "Sessions ran queries too seldom to tell what they wait for.";
            case UNKNOWN_WAITS ->
                "It cannot be told whether reads are the problem. Much of the sessions' time goes on wait events that pgahead does not know: "
                        + withShares(result.unknownWaits()) + ".";
            case NOT_READS -> "Reads are not the problem. The sessions' time goes on " + timeOn(result.waits()) + ".";
            case CACHED_READS ->
                "The disk is not the problem. The sessions' time goes on " + timeOn(result.waits())
                        + ", and those reads come from the kernel's cache; a larger shared_buffers would save copying them.";
            case READS -> "Sessions wait for reads for " + Units.percent(result.readWaitShare()) + " of their time.";
        };
    }

    private Optional<String> aboutWorkers() {
        return Optional.of(result.processes().stream()
                        .filter(process -> !process.name().equals(Look.CLIENT) && process.share() >= LEAST_SHARE_NAMED)
                        .toList())
                .filter(workers -> !workers.isEmpty())
                .map(workers -> "The sessions include the server's own: " + withShares(workers) + ".");
    }

    private String aboutReplay(WatchResult.ReplayLag lag) {
        if (result.findings().stream().noneMatch(finding -> finding.cause().isOfReplay())) {
            return lag.lagBytes().isPresent()
                    ? lag.peak()
                            .flatMap(peak -> peak.cause()
                                    .map(cause -> "This standby's replay keeps up now, but was up to "
                                            + behind(peak.lagBytes(), peak.lagSeconds()) + " behind, and then mostly "
                                            + doing(cause) + "."))
                            .orElse("This standby's replay keeps up.")
                    : "This standby does not tell whether its replay keeps up.";
        }
        return "This standby's replay is held back"
                + lag.lagBytes()
                        .filter(bytes -> bytes >= Units.KB)
                        .map(bytes -> ", with " + Units.size(bytes) + " of WAL still to replay.")
                        .orElse(".");
    }

    /** The time is that for which WAL was seen to wait, so it may have been longer. */
    static String behind(long bytes, double seconds) {
        return Units.size(bytes) + (seconds >= 1 ? Units.format(" and %.0f s", seconds) : "");
    }

    static String doing(Cause cause) {
        return switch (cause) {
            case REPLAY_PAUSED -> "paused";
            case REPLAY_CONFLICT -> "waited for queries on this standby";
            case REPLAY_WAITS_FOR_WAL -> "waited for WAL to arrive";
            case REPLAY_READS -> "waited for data pages";
            case REPLAY_READS_WAL -> "waited for WAL to be read";
            case REPLAY_WRITES -> "waited for its writes";
            case REPLAY_CPU -> "computed";
            default -> "waited in other events";
        };
    }

    static String inWords(WaitKind wait) {
        return switch (wait) {
            case READS -> "reads";
            case CPU -> "the processor";
            case LOCKS -> "other sessions' locks";
            case WAL -> "WAL and commits";
            case TEMPORARY_FILES -> "temporary files";
            case WRITES -> "writes";
            case INTERNAL_LOCKS -> "the server's internal locks";
            case CLIENT -> "waiting for the client";
            case SLEEP -> "sleeping";
            case OTHER -> "other waits";
            case UNKNOWN -> "wait events that pgahead does not know";
        };
    }

    private static String inWords(Limitation limitation) {
        String names = String.join(", ", limitation.names());
        return switch (limitation.kind()) {
            case INTERRUPTED -> "The server could not be watched for part of the time, which is left out.";
            case TOO_MANY_RELATIONS ->
                Units.format(
                        "This database has more than %,d relations, so their counters were not read, and less is known of how queries scan them.",
                        Limitation.MAX_RELATIONS);
            case OTHER_DATABASES ->
                "To have relations named and scans told apart, connect to the database that the queries run in: "
                        + names + ".";
            case ACTIVITIES_NOT_TRACKED ->
                "track_activities is off, so sessions do not show what they run; turn it on.";
            case CUT_QUERIES ->
                "Some queries are cut short before their tables. Install pg_stat_statements, or raise track_activity_query_size.";
            case REFUSED -> "The server refused " + names + ", whose figures are left out.";
        };
    }
}
