package pgahead.watch;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import pgahead.postgres.workload.StatementText;
import pgahead.util.Units;

/**
 * Two results of one server, query by query.
 *
 * @param doubts why the two cannot be compared, as whole sentences; none if they can
 * @param total the time of the first result's runs at the second's speeds, over what they took
 */
public record BeforeAfter(
        List<String> changedSettings, List<String> doubts, List<Change> changes, Optional<Double> total) {
    /** One query that was seen both times, whose mean time went by a ratio within about these bounds. */
    public record Change(
            WatchResult.QueryWaits query, WatchResult.Runs before, WatchResult.Runs after, double low, double high) {
        /** Whole runs of a server differ by this much, whatever their own noise. */
        private static final double LEAST_DIFFERENCE = 1.15;

        public double ratio() {
            return after.meanMs() / before.meanMs();
        }

        public boolean differs() {
            return (low > 1 || high < 1) && Math.max(ratio(), 1 / ratio()) >= LEAST_DIFFERENCE;
        }
    }

    private static final double LEAST_SHARE = 0.01;
    private static final int LEAST_CALLS = 3;
    private static final double LEAST_COMMON_SHARE = 0.7;
    private static final double NOTABLE_FACTOR = 1.5;

    public static BeforeAfter of(WatchResult before, WatchResult after) {
        List<String> settings = before.settings().entrySet().stream()
                .filter(entry ->
                        !entry.getValue().equals(after.settings().getOrDefault(entry.getKey(), entry.getValue())))
                .map(entry -> entry.getKey() + " went from " + entry.getValue() + " to "
                        + after.settings().get(entry.getKey()))
                .toList();
        List<Change> changes = before.queries().stream()
                .filter(query -> query.timeShare() >= LEAST_SHARE)
                .flatMap(query -> change(query, before, after).stream())
                .toList();
        double share =
                changes.stream().mapToDouble(change -> change.query.timeShare()).sum();
        return new BeforeAfter(
                settings,
                doubts(before, after, changes),
                changes,
                Optional.of(share)
                        .filter(_ -> !changes.isEmpty())
                        .map(_ -> changes.stream()
                                        .mapToDouble(change -> change.query.timeShare() * change.ratio())
                                        .sum()
                                / share));
    }

    /** By the server's own counts where both results have them. */
    private static Optional<Change> change(WatchResult.QueryWaits query, WatchResult before, WatchResult after) {
        Optional<WatchResult.Runs> first = counted(query, before);
        Optional<WatchResult.Runs> second =
                counted(query, after).or(() -> sameIn(after, query).flatMap(same -> counted(same, after)));
        return first.isPresent() && second.isPresent()
                ? between(query, first.get(), second.get())
                : sameIn(after, query).flatMap(same -> between(query, query.sampled(), same.sampled()));
    }

    private static Optional<Change> between(
            WatchResult.QueryWaits query, WatchResult.Runs before, WatchResult.Runs after) {
        double margin = Math.exp(2
                * Math.hypot(
                        before.spread() / Math.sqrt((double) before.calls()),
                        after.spread() / Math.sqrt((double) after.calls())));
        double ratio = after.meanMs() / before.meanMs();
        return Optional.of(new Change(query, before, after, ratio / margin, ratio * margin))
                .filter(_ -> Math.min(before.calls(), after.calls()) >= LEAST_CALLS);
    }

    private static List<String> doubts(WatchResult before, WatchResult after, List<Change> changes) {
        List<String> doubts = new ArrayList<>();
        if (!before.server().equals(after.server())) {
            doubts.add("They are of different servers.");
        }
        double common = Math.min(
                changes.stream().mapToDouble(change -> change.query.timeShare()).sum(),
                after.queries().stream()
                        .filter(query -> sameIn(before, query).isPresent()
                                || counted(query, before).isPresent())
                        .mapToDouble(WatchResult.QueryWaits::timeShare)
                        .sum());
        if (common < LEAST_COMMON_SHARE) {
            doubts.add("Only " + Units.percent(common) + " of the time went on queries that ran often enough in both.");
        }
        // Quicker queries let the same clients run more of them, or leave fewer sessions active. Only more or fewer
        // clients move both the same way.
        double sessions = after.activeSessions() / before.activeSessions();
        double rate = changes.stream()
                        .mapToDouble(change -> change.query.timeShare() * callRatio(change, before, after))
                        .sum()
                / changes.stream()
                        .mapToDouble(change -> change.query.timeShare())
                        .sum();
        if (Math.max(sessions, 1 / sessions) >= NOTABLE_FACTOR && (sessions > 1 ? rate > 1.15 : rate < 0.85)) {
            doubts.add("There were " + Units.number(before.activeSessions()) + " active sessions before and "
                    + Units.number(after.activeSessions()) + " after, running " + (sessions > 1 ? "more" : "fewer")
                    + " queries.");
        }
        if (cacheDiffers(before, after)) {
            doubts.add(
                    "More of the data was in the kernel's cache one time than the other, which by itself changes the times.");
        }
        return doubts;
    }

    private static double callRatio(Change change, WatchResult before, WatchResult after) {
        return change.before.blocksReadPerCall().isPresent()
                ? ((double) change.after.calls() / after.seconds())
                        / ((double) change.before.calls() / before.seconds())
                : sameIn(after, change.query).orElseThrow().timeShare()
                        * after.activeSessions()
                        / (change.query.timeShare() * before.activeSessions())
                        / change.ratio();
    }

    /** Where the kernel's counts are out of sight: a query that reads the same pages one at a time is as quick as the cache lets it be. */
    private static boolean cacheDiffers(WatchResult before, WatchResult after) {
        if (before.diskShare().isPresent() && after.diskShare().isPresent()) {
            return isNotable(before.diskShare().get() + 0.01, after.diskShare().get() + 0.01);
        }
        return before.readsFromCache() != after.readsFromCache()
                || before.queries().stream()
                        .filter(query -> query.timeShare() >= 0.1
                                && query.cause().equals(Optional.of(Cause.SINGLE_READS))
                                && sameIn(after, query)
                                        .filter(same -> same.cause().equals(query.cause()))
                                        .isPresent())
                        .flatMap(query -> change(query, before, after).stream())
                        .anyMatch(change -> change.differs()
                                && isNotable(change.ratio(), 1)
                                && !isNotable(
                                        change.before.blocksReadPerCall().orElse(1.0),
                                        change.after.blocksReadPerCall().orElse(1.0)));
    }

    private static boolean isNotable(double one, double other) {
        return Math.max(one, other) >= NOTABLE_FACTOR * Math.min(one, other);
    }

    private static Optional<WatchResult.Runs> counted(WatchResult.QueryWaits query, WatchResult result) {
        return result.statements().stream()
                .filter(runs -> query.queryId().isPresent() && runs.queryId().equals(query.queryId()))
                .findFirst();
    }

    private static Optional<WatchResult.QueryWaits> sameIn(WatchResult result, WatchResult.QueryWaits query) {
        String shape = new StatementText(query.query()).shape();
        return result.queries().stream()
                .filter(other -> other.database().equals(query.database())
                        && ((query.queryId().isPresent() && other.queryId().equals(query.queryId()))
                                || new StatementText(other.query()).shape().equals(shape)))
                .findFirst();
    }
}
