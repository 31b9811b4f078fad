package pgahead.index.follow;

import java.io.IOException;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import pgahead.index.backends.Backend;
import pgahead.index.backends.Backends;
import pgahead.index.learn.LearnedIndexes;
import pgahead.index.learn.Learner;
import pgahead.pagecache.Prefetcher;
import pgahead.pagecache.RelationPages;
import pgahead.pagecache.StreamPrefetcher;
import pgahead.postgres.datadir.RelationFile;
import pgahead.stream.engine.Clock;
import pgahead.util.Allowance;
import pgahead.util.FollowerLog;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/** The loop of {@code index follow}: finds backends, looks at each when it is due, and shares the disk among their scans. */
public final class IndexFollower {
    /** What it works with, so that a test can simulate all of it. */
    public record Parts(
            Backends backends,
            RelationPages pages,
            Prefetcher prefetcher,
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

    private static final long RETRY_NANOS = 500_000_000;
    private static final int MAX_BACKENDS = 64;

    /** More at once would use up the time for searching before any was found. */
    private static final int MAX_UNHELPED_BACKENDS = 8;

    private static final int INDEXES_NAMED = 3;

    private final Parts parts;
    private final FollowerLog log;
    private final Clock clock;
    private final WatchedBackend.Context context;
    private final Allowance searchNanos;
    private final Totals totals = new Totals();
    private final Patience patience = new Patience();
    private final Map<Long, WatchedBackend> watched = new LinkedHashMap<>();
    private final Map<Long, Long> restsUntilByPid = new HashMap<>();
    private final Map<Long, Throttle> throttles = new HashMap<>();
    private int learnedChanges;
    private long surveyDueNanos;
    private IndexStatus logged = IndexStatus.NONE;
    private volatile IndexStatus status = IndexStatus.NONE;

    public IndexFollower(Parts parts, FollowerLog log, Clock clock) {
        this.parts = parts;
        this.log = log;
        this.clock = clock;
        context = new WatchedBackend.Context(
                parts.pages(),
                parts.learned(),
                parts.learner(),
                parts.backends()::habits,
                patience,
                this::ended,
                clock);
        searchNanos = new Allowance(1e9 * SEARCH_SHARE, (double) SAVED_SEARCH_NANOS, clock);
        surveyDueNanos = clock.nanos();
    }

    /** For any thread. */
    public IndexStatus status() {
        return status;
    }

    /** Until it is stopped; unparking the thread makes it notice at once. Nothing that goes wrong can harm the server, so it tries again. */
    public void run(BooleanSupplier stopped) {
        while (!stopped.getAsBoolean()) {
            long pauseNanos;
            try {
                pauseNanos = turn();
            } catch (IOException failure) {
                log.once(InputFiles.describe(failure) + "; trying again");
                forgetBackends();
                parts.backends().startOver();
                pauseNanos = RETRY_NANOS;
            }
            LockSupport.parkNanos(pauseNanos);
        }
        forgetBackends();
        publish();
        log.say("stopped; in all, " + status.since(IndexStatus.NONE));
    }

    /** Returns how long to pause. */
    long turn() throws IOException {
        if (clock.nanos() - surveyDueNanos >= 0) {
            survey();
            parts.prefetcher().closeOldFiles();
            publish();
            logStatus();
        }
        long dueNanos = lookAtBackends();
        serveScans();
        if (parts.prefetcher().readsUnderWay() == 0) {
            return Math.max(0, dueNanos - clock.nanos());
        }
        Prefetcher.Ended read = parts.prefetcher().awaitOldest();
        totals.pauses +=
                throttleOf(read.relation()).ended(read.latencyNanos(), () -> othersUseDiskOf(read.relation())) ? 1 : 0;
        read.failure().ifPresent(why -> {
            totals.failed++;
            log.once(why);
        });
        return 0;
    }

    private void survey() throws IOException {
        if (parts.backends().isWorthSurveying() && searchNanos.nanosUntil((double) NANOS_TO_START_SEARCH) == 0) {
            long startNanos = clock.nanos();
            int changes = parts.learned().changes();
            restsUntilByPid.values().removeIf(until -> changes != learnedChanges || startNanos - until > 0);
            learnedChanges = changes;
            long unhelped =
                    watched.values().stream().filter(each -> !each.isHelped()).count();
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
                if (backend.isUnexplained()) {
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
        if (backend.isHelped()) {
            parts.backends().expectScans();
            return true;
        }
        searchNanos.spend((double) Math.min(WAKING_NANOS + clock.nanos() - startNanos, MOST_CHARGED_NANOS));
        return !backend.isOver() && searchNanos.nanosUntil(0) == 0;
    }

    /** The scan with the shortest lead is the one that would wait soonest. */
    private void serveScans() throws IOException {
        Prefetcher prefetcher = parts.prefetcher();
        while (prefetcher.readsUnderWay() < StreamPrefetcher.MAX_READS
                && (prefetcher.readsUnderWay() == 0 || !prefetcher.isThrottled())) {
            Scan neediest = null;
            for (WatchedBackend backend : watched.values()) {
                for (Scan scan : backend.scans()) {
                    if (scan.wantsMore()
                            && (neediest == null || scan.leadBlocks() < neediest.leadBlocks())
                            && throttleOf(scan.relation)
                                    .hasRoom(prefetcher.readsUnderWay(scan.relation.tablespace()))) {
                        neediest = scan;
                    }
                }
            }
            if (neediest == null) {
                return;
            }
            if (neediest.loadedBlocks() == 0) {
                throttleOf(neediest.relation).observe(neediest.nanosPerRead);
            }
            neediest.serve(prefetcher, totals);
        }
    }

    private void ended(Scan scan) {
        if (scan.loadedBlocks() > 0) {
            totals.ended(scan);
            patience.ended(scan);
            searchNanos.spend((double) (-EARNED_NANOS_PER_USED_BLOCK * scan.usedBlocks()));
        }
    }

    /** Each backend that is helped may have one read of its own under way. */
    private boolean othersUseDiskOf(RelationFile relation) {
        long own = parts.prefetcher().readsUnderWay()
                + watched.values().stream().filter(WatchedBackend::isHelped).count();
        return parts.prefetcher().requestsAtDisk(relation).orElse(Long.MAX_VALUE) > own;
    }

    private Throttle throttleOf(RelationFile relation) {
        return throttles.computeIfAbsent(relation.tablespace(), _ -> new Throttle(clock));
    }

    private void forgetBackends() {
        watched.values().forEach(WatchedBackend::close);
        watched.clear();
    }

    private void publish() {
        status = IndexStatusBuilder.builder()
                .sight(parts.backends().sight())
                .activeScans(watched.values().stream()
                        .mapToInt(backend -> backend.scans().size())
                        .sum())
                .scans(totals.scans)
                .prefetched(totals.prefetched)
                .used(totals.used)
                .unused(totals.unused)
                .requests(totals.requests)
                .failed(totals.failed)
                .pauses(totals.pauses)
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
