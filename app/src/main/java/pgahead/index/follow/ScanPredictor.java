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
import pgahead.index.catalog.Schema;
import pgahead.index.follow.SearchTime.Account;
import pgahead.index.learn.LearnedIndexes;
import pgahead.index.learn.Learner;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.prefetch.Forecast;
import pgahead.prefetch.Predictor;
import pgahead.prefetch.budget.Budgets;
import pgahead.stream.engine.Clock;
import pgahead.util.FollowerLog;
import pgahead.util.Units;

/** Foresees the reads of scans and of their look-ups: finds the backends that wait for one read after another, and looks at each when it is due. */
public final class ScanPredictor implements Predictor {
    /** What it works with, so that a test can simulate all of it. */
    public record Parts(
            ClusterFiles cluster,
            Backends backends,
            RelationPages pages,
            Budgets budgets,
            Function<RelationFile, Schema> schemas,
            List<Pursuit.Kind> kinds,
            LearnedIndexes learned,
            Consumer<Learner.Question> learner,
            Function<RelationFile, String> names) {}

    /** A backend whose reads nothing explains lets others have their turn, unless something is learned meanwhile. */
    private static final long REST_NANOS = 100_000_000;

    /** In its place, while time for searching is short. */
    private static final long LONG_REST_NANOS = 500_000_000;

    private static final int MAX_BACKENDS = 128;

    /** Then a file is opened anew, which notices that it has grown, been replaced or been dropped. */
    private static final long FILE_LIFE_NANOS = 2_000_000_000;

    private static final long LONG_SEARCH_NANOS = 1_000_000;
    private static final long IDLE_PUBLISHING_NANOS = 1_000_000_000;
    private static final long PUBLISHING_NANOS = 200_000_000;

    /** More at once would use up the time for searching before any was found. */
    private static final int MAX_UNHELPED_BACKENDS = 8;

    private static final int INDEXES_NAMED = 3;

    private final Parts parts;
    private final FollowerLog log;
    private final Clock clock;
    private final Workshop workshop;
    private final SearchTime searchTime;
    private final Totals totals;

    private final Map<Long, WatchedBackend> watched = new LinkedHashMap<>();
    private final Map<Long, Long> restsUntilByPid = new HashMap<>();
    private int learnedChanges;
    private long surveyDueNanos;
    private long publishedNanos;
    private long nextSearchNanos;
    private IndexStatus logged = IndexStatus.NONE;
    private volatile IndexStatus status = IndexStatus.NONE;

    public ScanPredictor(Parts parts, FollowerLog log, Clock clock) {
        this.parts = parts;
        this.log = log;
        this.clock = clock;
        totals = new Totals(log::once);
        searchTime = new SearchTime(clock);
        workshop = new Workshop(parts, totals, searchTime::earn, clock);
        surveyDueNanos = publishedNanos = nextSearchNanos = clock.nanos();
    }

    /** For any thread. */
    public IndexStatus status() {
        return status;
    }

    @Override
    public long observe() throws IOException {
        if (clock.nanos() - surveyDueNanos >= 0) {
            survey();
        }
        if (clock.nanos() - publishedNanos
                >= (watched.isEmpty() && status.activeScans() == 0 ? IDLE_PUBLISHING_NANOS : PUBLISHING_NANOS)) {
            parts.pages().closeFilesOlderThan(FILE_LIFE_NANOS);
            publish();
            logStatus();
        }
        return Math.max(0, lookAtBackends() - clock.nanos());
    }

    @Override
    public List<? extends Forecast> forecasts() {
        List<Forecast> forecasts = new ArrayList<>();
        for (WatchedBackend backend : watched.values()) {
            backend.work.addForecastsTo(forecasts);
        }
        return forecasts;
    }

    @Override
    public void startOver() {
        watched.values().forEach(WatchedBackend::close);
        watched.clear();
        parts.backends().startOver();
        parts.pages().closeFilesOlderThan(0);
        publish();
    }

    private void survey() throws IOException {
        long startNanos = clock.nanos();
        boolean isEager = searchTime.allowsAnotherBackend(Account.ANY_READER);
        Account account = isEager ? Account.ANY_READER : Account.LONG_WAITER;
        if (parts.backends().isWorthSurveying() && searchTime.allowsAnotherBackend(account)) {
            int changes = parts.learned().changes();
            restsUntilByPid.values().removeIf(until -> changes != learnedChanges || startNanos - until > 0);
            learnedChanges = changes;
            parts.backends().survey(isEager).forEach(found -> watch(found, account));
        }
        searchTime.spend(account, clock.nanos() - startNanos);
        surveyDueNanos = clock.nanos() + parts.backends().pauseNanos(isEager);
    }

    private void watch(Backend found, Account account) {
        WatchedBackend known = watched.get(found.pid());
        if (known == null && !restsUntilByPid.containsKey(found.pid()) && hasRoom()) {
            watched.put(found.pid(), new WatchedBackend(found, account, workshop));
            return;
        }
        if (known != null) {
            known.wake();
            known.account = account;
        }
        found.close();
    }

    private boolean hasRoom() {
        int unhelped = 0;
        for (WatchedBackend backend : watched.values()) {
            unhelped += backend.isResting() || backend.state() == WatchedBackend.State.HELPED ? 0 : 1;
        }
        return watched.size() < MAX_BACKENDS && unhelped < MAX_UNHELPED_BACKENDS;
    }

    /** Returns when the next look or survey is due. */
    private long lookAtBackends() throws IOException {
        long dueNanos = surveyDueNanos;
        long now = clock.nanos();
        for (Iterator<WatchedBackend> each = watched.values().iterator(); each.hasNext(); ) {
            WatchedBackend backend = each.next();
            if (backend.isDue(now) && !look(backend)) {
                if (backend.state() == WatchedBackend.State.UNEXPLAINED) {
                    restsUntilByPid.put(
                            backend.backend.pid(),
                            now + (searchTime.allowsAnotherBackend(Account.ANY_READER) ? REST_NANOS : LONG_REST_NANOS));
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
        boolean amongParallelWorkers = false;
        for (WatchedBackend other : watched.values()) {
            amongParallelWorkers |= other.backend.isParallelWorker();
        }
        long searchedNanos = backend.look(
                amongParallelWorkers, !searchTime.isUsedUp(backend.account) && startNanos - nextSearchNanos >= 0);
        // Reads are issued and collected on this thread too, so after a search they get twice as long.
        if (searchedNanos > (backend.isBeingServed() ? 0 : LONG_SEARCH_NANOS)) {
            nextSearchNanos = clock.nanos() + 2 * Math.min(searchedNanos, LONG_SEARCH_NANOS);
        }
        WatchedBackend.State state = backend.state();
        if (backend.isWorkedFor()) {
            parts.budgets().workFor(backend.backend.pid());
        }
        if (state == WatchedBackend.State.HELPED) {
            parts.backends().expectScans();
        }
        if (backend.isBeingServed()) {
            if (searchedNanos > 0) {
                searchTime.spend(backend.account, searchedNanos);
            }
            return true;
        }
        searchTime.spend(backend.account, clock.nanos() - startNanos);
        return (state == WatchedBackend.State.SEARCHING || state == WatchedBackend.State.FOUND)
                && !searchTime.isUsedUp(backend.account);
    }

    private void publish() {
        publishedNanos = clock.nanos();
        totals.countUnseen(parts.backends().readsAwaited());
        status = IndexStatusBuilder.builder()
                .sight(parts.backends().sight())
                .activeScans(watched.values().stream()
                        .mapToInt(backend -> backend.work.scanCount())
                        .sum())
                .scans(totals.scans)
                .prefetched(totals.prefetched)
                .used(totals.used)
                .unused(totals.unused)
                .requests(totals.requests)
                .failed(totals.tally.failedRequests())
                .pauses(parts.budgets().pauses())
                .savedByPurpose(Map.copyOf(totals.savedSeconds))
                .waitedByReason(Map.copyOf(totals.waitedSeconds))
                .build();
    }

    private void logStatus() {
        if (log.isStatusDue() && (status.prefetched() != logged.prefetched() || status.scans() != logged.scans())) {
            List<String> busiest = totals.recentlyUsedByGuide.entrySet().stream()
                    .sorted(Map.Entry.<RelationFile, Long>comparingByValue().reversed())
                    .limit(INDEXES_NAMED)
                    .map(entry -> parts.names().apply(entry.getKey()) + Units.format(" (%,d pages)", entry.getValue()))
                    .toList();
            log.say(status.since(logged)
                    + (busiest.isEmpty() ? "" : ". Most was for scans of " + String.join(", then ", busiest)));
            logged = status;
            totals.recentlyUsedByGuide.clear();
        }
    }
}
