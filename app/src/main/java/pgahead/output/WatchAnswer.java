package pgahead.output;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.live.Look;
import pgahead.util.Units;
import pgahead.watch.Limitation;
import pgahead.watch.WaitKind;
import pgahead.watch.WatchResult;
import pgahead.watch.WatchResult.Share;

/** The words for a whole result of {@code watch}. The answer and the next step both follow its outcome. */
record WatchAnswer(WatchResult result) {
    private static final double LEAST_SHARE_NAMED = 0.05;
    private static final String NO_CHANGE =
            "Change no I/O setting on this evidence. If the server is slow at other times, watch it then, or all the time with --metrics PORT.";

    String answer() {
        return Stream.of(result.replay().map(this::aboutReplay), Optional.of(aboutSessions()), aboutWorkers())
                .flatMap(Optional::stream)
                .collect(Collectors.joining(" "));
    }

    /** The largest finding's remedy, if there is one. */
    String nextStep() {
        if (!result.findings().isEmpty()) {
            return new WatchFindingText(result, result.findings().getFirst()).remedy();
        }
        return switch (result.outcome()) {
            case NO_SESSIONS, TOO_FEW_SESSIONS ->
                "Watch again while the server is busy, or all the time with --metrics PORT.";
            case UNKNOWN_WAITS -> "Look those events up in the manual of the service or extension that reports them.";
            case NOT_READS, CACHED_READS -> NO_CHANGE;
            case READS ->
                result.queries().stream()
                        .flatMap(query -> new WatchQueryText(result, query).remedy().stream())
                        .findFirst()
                        .orElse(NO_CHANGE);
        };
    }

    List<String> warnings() {
        return result.limitations().stream().map(WatchAnswer::inWords).toList();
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
                    ? "This standby's replay keeps up."
                    : "This standby does not tell whether its replay keeps up.";
        }
        return "This standby's replay is held back"
                + lag.lagBytes()
                        .filter(bytes -> bytes >= Units.KB)
                        .map(bytes -> ", with " + Units.size(bytes) + " of WAL still to replay.")
                        .orElse(".");
    }

    private static String inWords(WaitKind wait) {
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
            case REFUSED -> "The server refused " + names + ", whose figures are left out.";
        };
    }
}
