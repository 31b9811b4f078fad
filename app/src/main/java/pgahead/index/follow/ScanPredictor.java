package pgahead.index.follow;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import pgahead.index.backends.Backend;
import pgahead.index.backends.Backends;
import pgahead.index.btree.BtreePage;
import pgahead.index.learn.LearnedIndexes;
import pgahead.index.learn.Learner;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.settings.Feature;
import pgahead.prefetch.Forecast;
import pgahead.prefetch.Predictor;
import pgahead.prefetch.budget.Budgets;
import pgahead.stream.engine.Clock;
import pgahead.util.Allowance;
import pgahead.util.FollowerLog;
import pgahead.util.Units;

/** Foresees the reads of index scans: finds the backends that wait for one read after another, and looks at each when it is due. */
public final class ScanPredictor implements Predictor {
    /** What it works with, so that a test can simulate all of it. */
    public record Parts(
            ClusterFiles cluster,
            Backends backends,
            RelationPages pages,
            Budgets budgets,
            LearnedIndexes learned,
            Consumer<Learner.Question> learner,
            Function<RelationFile, String> names) {}

    /** Searching may take this share of a processor, beyond what it earns by helping. Most servers have nothing to find. */
    private static final double SEARCH_SHARE = 0.01;

    private static final long SAVED_SEARCH_NANOS = 300_000_000;
    private static final long NANOS_TO_START_SEARCH = 15_000_000;
    private static final long EARNED_NANOS_PER_USED_BLOCK = 50_000;

    /** Waking up is not timed, and a look that takes very long was waiting, or ran before it was compiled. */
    private static final long WAKING_NANOS = 15_000;

    private static final long MOST_CHARGED_NANOS = 1_000_000;

    /** A backend whose reads nothing explains lets others have their turn, unless something is learned meanwhile. */
    private static final long REST_NANOS = 100_000_000;

    /** In its place, once half of the saved time has been spent. */
    private static final long LONG_REST_NANOS = 2_000_000_000;

    private static final int MAX_BACKENDS = 64;

    /** More at once would use up the time for searching before any was found. */
    private static final int MAX_UNHELPED_BACKENDS = 8;

    private static final int INDEXES_NAMED = 3;

    private final Parts parts;
    private final FollowerLog log;
    private final Clock clock;
    private final WatchedBackend.Context context;
    private final Allowance searchNanos;
    private final Totals totals;
    private final Patience patience = new Patience();
    private final Map<Long, WatchedBackend> watched = new LinkedHashMap<>();
    private final Map<Long, Long> restsUntilByPid = new HashMap<>();
    private int learnedChanges;
    private long surveyDueNanos;
    private IndexStatus logged = IndexStatus.NONE;
    private volatile IndexStatus status = IndexStatus.NONE;

    public ScanPredictor(Parts parts, FollowerLog log, Clock clock) {
        this.parts = parts;
        this.log = log;
        this.clock = clock;
        totals = new Totals(log::once);
        context = new WatchedBackend.Context(
                parts.cluster(),
                parts.budgets(),
                parts.pages(),
                parts.learned(),
                parts.learner(),
                this::habits,
                patience,
                totals,
                this::ended,
                clock);
        searchNanos = new Allowance(1e9 * SEARCH_SHARE, (double) SAVED_SEARCH_NANOS, clock);
        surveyDueNanos = clock.nanos();
    }

    /** For any thread. */
    public IndexStatus status() {
        return status;
    }

    @Override
    public long observe() throws IOException {
        if (clock.nanos() - surveyDueNanos >= 0) {
            survey();
            publish();
            logStatus();
        }
        return Math.max(0, lookAtBackends() - clock.nanos());
    }

    @Override
    public List<? extends Forecast> forecasts() {
        List<Scan> scans = new ArrayList<>();
        watched.values().forEach(backend -> scans.addAll(backend.scans()));
        return scans;
    }

    @Override
    public void startOver() {
        watched.values().forEach(WatchedBackend::close);
        watched.clear();
        parts.backends().startOver();
        publish();
    }

    /** A standby cannot trust its primary's word that an entry is dead. */
    private BtreePage.Habits habits() {
        return new BtreePage.Habits(
                Feature.POSTING_LISTS_BACKWARDS.isIn(parts.cluster().version()),
                !parts.backends().isStandby());
    }

    private void survey() throws IOException {
        if (parts.backends().isWorthSurveying() && searchNanos.nanosUntil((double) NANOS_TO_START_SEARCH) == 0) {
            long startNanos = clock.nanos();
            int changes = parts.learned().changes();
            restsUntilByPid.values().removeIf(until -> changes != learnedChanges || startNanos - until > 0);
            learnedChanges = changes;
            long unhelped = watched.values().stream()
                    .filter(each -> each.state() != WatchedBackend.State.HELPED)
                    .count();
            for (Backend found : parts.backends().survey()) {
                if (watched.containsKey(found.pid())
                        || restsUntilByPid.containsKey(found.pid())
                        || watched.size() >= MAX_BACKENDS
                        || unhelped++ >= MAX_UNHELPED_BACKENDS) {
                    found.close();
                } else {
                    watched.put(found.pid(), new WatchedBackend(found, context));
                }
            }
            searchNanos.spend((double) Math.min(clock.nanos() - startNanos, 4 * MOST_CHARGED_NANOS));
        }
        surveyDueNanos = clock.nanos() + parts.backends().pauseNanos();
    }

    /** Returns when the next look or survey is due. */
    private long lookAtBackends() throws IOException {
        long dueNanos = surveyDueNanos;
        for (Iterator<WatchedBackend> each = watched.values().iterator(); each.hasNext(); ) {
            WatchedBackend backend = each.next();
            if (clock.nanos() - backend.dueNanos >= 0 && !look(backend)) {
                if (backend.state() == WatchedBackend.State.UNEXPLAINED) {
                    restsUntilByPid.put(
                            backend.backend.pid(),
                            clock.nanos()
                                    + (searchNanos.nanosUntil(SAVED_SEARCH_NANOS / 2.0) == 0
                                            ? REST_NANOS
                                            : LONG_REST_NANOS));
                }
                backend.close();
                each.remove();
            } else if (backend.dueNanos - dueNanos < 0) {
                dueNanos = backend.dueNanos;
            }
        }
        return dueNanos;
    }

    /** Returns whether to go on watching it. */
    private boolean look(WatchedBackend backend) throws IOException {
        long startNanos = clock.nanos();
        backend.look(watched.values().stream().anyMatch(other -> other.backend.isParallelWorker()));
        WatchedBackend.State state = backend.state();
        if (state == WatchedBackend.State.FOUND || state == WatchedBackend.State.HELPED) {
            parts.budgets().workFor(backend.backend.pid());
        }
        if (state == WatchedBackend.State.HELPED) {
            parts.backends().expectScans();
            return true;
        }
        searchNanos.spend((double) Math.min(WAKING_NANOS + clock.nanos() - startNanos, MOST_CHARGED_NANOS));
        return (state == WatchedBackend.State.SEARCHING || state == WatchedBackend.State.FOUND)
                && searchNanos.nanosUntil(0) == 0;
    }

    private void ended(Scan scan) {
        if (scan.loadedBlocks() > 0) {
            totals.ended(scan);
            patience.ended(scan);
            searchNanos.spend((double) (-EARNED_NANOS_PER_USED_BLOCK * scan.usedBlocks()));
        }
    }

    private void publish() {
        status = IndexStatusBuilder.builder()
                .sight(parts.backends().sight())
                .activeScans(forecasts().size())
                .scans(totals.scans)
                .prefetched(totals.prefetched)
                .used(totals.used)
                .unused(totals.unused)
                .requests(totals.requests)
                .failed(totals.tally.failedRequests())
                .pauses(parts.budgets().pauses())
                .savedSeconds((double) totals.savedNanos / 1e9)
                .build();
    }

    private void logStatus() {
        if (log.isStatusDue() && (status.prefetched() != logged.prefetched() || status.scans() != logged.scans())) {
            List<String> busiest = totals.recentlyUsedByIndex.entrySet().stream()
                    .sorted(Map.Entry.<RelationFile, Long>comparingByValue().reversed())
                    .limit(INDEXES_NAMED)
                    .map(entry -> parts.names().apply(entry.getKey()) + Units.format(" (%,d pages)", entry.getValue()))
                    .toList();
            log.say(status.since(logged)
                    + (busiest.isEmpty() ? "" : ". Most was for index " + String.join(", then ", busiest)));
            logged = status;
            totals.recentlyUsedByIndex.clear();
        }
    }
}
