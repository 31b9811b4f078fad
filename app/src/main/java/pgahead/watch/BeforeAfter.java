package pgahead.watch;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import pgahead.measure.Difference;
import pgahead.postgres.live.Look;
import pgahead.watch.WatchResult.QueryWaits;
import pgahead.watch.WatchResult.Runs;
import pgahead.watch.WatchResult.Share;

/**
 * Two results of one server, query by query.
 *
 * @param doubts why the two cannot be compared; with any, no change has an effect
 * @param commonShare of the clients' time, that of queries which could be compared
 * @param total the time of the first result's runs with the changes that were found, over what they took
 */
public record BeforeAfter(
        List<ChangedSetting> changedSettings,
        List<Doubt> doubts,
        double commonShare,
        List<Change> changes,
        double total) {
    public enum Verdict {
        NOT_COMPARABLE,
        NO_DIFFERENCE,
        FASTER,
        SLOWER,
        MIXED
    }

    public enum Doubt {
        OTHER_SERVER,
        OTHER_QUERIES,
        MORE_CLIENTS,
        FEWER_CLIENTS,
        OTHER_BACKGROUND_WORK,
        OTHER_CACHE
    }

    public enum Effect {
        FASTER,
        SLOWER,
        NONE_SHOWN
    }

    public record ChangedSetting(String name, String before, String after) {}

    /** One query that ran both times. It is counted if its runs are those of {@code pg_stat_statements}. */
    public record Change(
            QueryWaits query, double shareBefore, Runs before, Runs after, boolean counted, Effect effect) {
        public double ratio() {
            return after.meanMs() / before.meanMs();
        }
    }

    private static final double LEAST_COMMON_SHARE = 0.7;
    private static final double NOTABLE_FACTOR = 1.5;
    private static final double NOTABLE_RATE_FACTOR = 1.15;
    private static final double MOST_RATE_FACTOR_BY_CHANCE = 1.35;
    private static final double CHANCE_DEVIATIONS = 2.5;
    private static final double NOTABLE_SHARE = 0.2;
    private static final double NOTABLE_SESSIONS = 0.5;

    /** The same first result is compared with so many later ones in all, any of which could show a change by chance. */
    public static BeforeAfter of(WatchResult before, WatchResult after, int laterResults) {
        List<QueryPair> pairs = QueryPair.allIn(before, after);
        double common = commonShare(before, after, pairs);
        List<Doubt> doubts = doubts(before, after, pairs, common);
        HostDrift drift = new HostDrift(before.hostLoad(), after.hostLoad(), pairs);
        List<Change> changes = pairs.stream()
                .map(pair -> new Change(
                        pair.query(),
                        pair.shareBefore(),
                        pair.before(),
                        pair.after(),
                        pair.counted(),
                        doubts.isEmpty()
                                ? effectOn(pair, drift.of(pair), pairs.size() * laterResults)
                                : Effect.NONE_SHOWN))
                .toList();
        return new BeforeAfter(changedSettings(before, after), doubts, common, changes, total(before, changes));
    }

    public Verdict verdict() {
        Set<Effect> effects = changes.stream().map(Change::effect).collect(Collectors.toSet());
        if (!doubts.isEmpty()) {
            return Verdict.NOT_COMPARABLE;
        }
        if (effects.contains(Effect.SLOWER)) {
            return effects.contains(Effect.FASTER) ? Verdict.MIXED : Verdict.SLOWER;
        }
        return effects.contains(Effect.FASTER) ? Verdict.FASTER : Verdict.NO_DIFFERENCE;
    }

    /** Never against what was measured, whatever the host is thought to have done. */
    private static Effect effectOn(QueryPair pair, HostDrift.Range host, int comparisons) {
        Difference measured = pair.difference().withDrift(host.deviation());
        if (pair.logRatio() > 0) {
            return measured.beyond(host.most()).among(comparisons).slower() ? Effect.SLOWER : Effect.NONE_SHOWN;
        }
        return measured.beyond(host.least()).among(comparisons).faster() ? Effect.FASTER : Effect.NONE_SHOWN;
    }

    private static double total(WatchResult before, List<Change> changes) {
        double allMs = 1e3 * clientSessions(before) * before.seconds();
        double beforeMs = 0;
        double afterMs = 0;
        for (Change change : changes) {
            double ms = change.counted
                    ? (double) change.before.calls() * change.before.meanMs()
                    : change.shareBefore * allMs;
            beforeMs += ms;
            afterMs += change.effect == Effect.NONE_SHOWN ? ms : ms * change.ratio();
        }
        return beforeMs > 0 ? afterMs / beforeMs : 1;
    }

    private static List<ChangedSetting> changedSettings(WatchResult before, WatchResult after) {
        return before.settings().entrySet().stream()
                .map(entry -> new ChangedSetting(
                        entry.getKey(),
                        entry.getValue(),
                        after.settings().getOrDefault(entry.getKey(), entry.getValue())))
                .filter(setting -> !setting.before.equals(setting.after))
                .toList();
    }

    private static double commonShare(WatchResult before, WatchResult after, List<QueryPair> pairs) {
        return Math.min(
                Seconds.share(pairs.stream().mapToDouble(QueryPair::shareBefore).sum(), clientShare(before)),
                Seconds.share(
                        QueryPair.clientsIn(after)
                                .filter(query -> QueryPair.isIn(before, query))
                                .mapToDouble(QueryWaits::timeShare)
                                .sum(),
                        clientShare(after)));
    }

    private static List<Doubt> doubts(WatchResult before, WatchResult after, List<QueryPair> pairs, double common) {
        List<Doubt> doubts = new ArrayList<>();
        if (!before.server().equals(after.server())) {
            doubts.add(Doubt.OTHER_SERVER);
        }
        if (common < LEAST_COMMON_SHARE) {
            doubts.add(Doubt.OTHER_QUERIES);
        }
        // Quicker queries let the same clients run more of them, or leave fewer sessions active. Only more or fewer
        // clients move both the same way.
        double sessions = clientSessions(after) / clientSessions(before);
        double rate = pairs.stream()
                        .filter(pair -> pair.first().isPresent())
                        .mapToDouble(pair -> pair.shareBefore() * callRatio(pair, before, after))
                        .sum()
                / pairs.stream().mapToDouble(QueryPair::shareBefore).sum();
        double notableRate = notableRateFactor(pairs);
        if (sessions >= NOTABLE_FACTOR && rate > notableRate) {
            doubts.add(Doubt.MORE_CLIENTS);
        } else if (1 / sessions >= NOTABLE_FACTOR && 1 / rate > notableRate) {
            doubts.add(Doubt.FEWER_CLIENTS);
        }
        double background = Math.abs(
                after.activeSessions() - clientSessions(after) - before.activeSessions() + clientSessions(before));
        if (background >= Math.max(NOTABLE_SESSIONS, NOTABLE_SHARE * clientSessions(before))) {
            doubts.add(Doubt.OTHER_BACKGROUND_WORK);
        }
        if (cacheDiffers(before, after, pairs)) {
            doubts.add(Doubt.OTHER_CACHE);
        }
        return doubts;
    }

    /** Calls that arrive at random differ in number by chance, the more so the fewer they are. */
    private static double notableRateFactor(List<QueryPair> pairs) {
        double variance = pairs.stream()
                .filter(QueryPair::counted)
                .mapToDouble(pair -> Math.pow(pair.shareBefore(), 2)
                        * (1.0 / (double) Math.max(1, pair.before().calls())
                                + 1.0 / (double) Math.max(1, pair.after().calls())))
                .sum();
        return Math.clamp(
                Math.exp(CHANCE_DEVIATIONS * Math.sqrt(variance)), NOTABLE_RATE_FACTOR, MOST_RATE_FACTOR_BY_CHANCE);
    }

    private static double clientShare(WatchResult result) {
        return Share.of(Look.CLIENT, result.processes());
    }

    private static double clientSessions(WatchResult result) {
        return result.activeSessions() * clientShare(result);
    }

    private static double callRatio(QueryPair pair, WatchResult before, WatchResult after) {
        return pair.counted()
                ? ((double) pair.after().calls() / after.seconds())
                        / ((double) pair.before().calls() / before.seconds())
                : pair.second().orElseThrow().timeShare()
                        * after.activeSessions()
                        / (pair.shareBefore() * before.activeSessions())
                        / Math.exp(pair.logRatio());
    }

    /** Where the kernel's counts are out of sight: a query that reads the same pages one at a time is as quick as the cache lets it be. */
    private static boolean cacheDiffers(WatchResult before, WatchResult after, List<QueryPair> pairs) {
        if (before.outcome() != Outcome.READS && after.outcome() != Outcome.READS) {
            return false;
        }
        if (before.diskShare().isPresent() && after.diskShare().isPresent()) {
            return isNotable(before.diskShare().get() + 0.01, after.diskShare().get() + 0.01);
        }
        return before.readsFromCache() != after.readsFromCache()
                || pairs.stream()
                        .anyMatch(pair -> pair.shareBefore() >= 0.1
                                && readsSingly(pair.first())
                                && readsSingly(pair.second())
                                && pair.difference().among(1).differs()
                                && isNotable(
                                        pair.before().meanMs(), pair.after().meanMs())
                                && !isNotable(
                                        pair.before().blocksReadPerCall().orElse(1.0),
                                        pair.after().blocksReadPerCall().orElse(1.0)));
    }

    private static boolean readsSingly(Optional<QueryWaits> query) {
        return query.flatMap(QueryWaits::cause).equals(Optional.of(Cause.SINGLE_READS));
    }

    private static boolean isNotable(double one, double other) {
        return Math.max(one, other) >= NOTABLE_FACTOR * Math.min(one, other);
    }
}
