package pgahead.index.follow;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import pgahead.index.backends.Backend;
import pgahead.index.btree.Locator;
import pgahead.index.catalog.Table;
import pgahead.index.chase.MissedPage;
import pgahead.index.route.Route;
import pgahead.pagecache.PageId;
import pgahead.postgres.datadir.RelationFile;
import pgahead.prefetch.Forecast;

/** Looks at one backend again and again, makes out what it is doing from the pages that it waits for, and keeps its scans up to date. */
final class WatchedBackend {
    enum State {
        /** Its reads are being looked up in what is known. */
        SEARCHING,
        /** It follows a route, though nothing is being read for it yet. */
        FOUND,
        HELPED,
        /** It reads, and nothing foresees what. */
        UNEXPLAINED,
        /** It has stopped reading. */
        IDLE
    }

    private static final int BLOCKS_TO_GIVE_UP = 128;
    private static final int MOST_MISSES_REPLAYED = 16;
    private static final int MAX_SCANS = 32;
    private static final int MAX_TRIES = 32;
    private static final long FAST_READ_NANOS = 300_000;

    private static final long LEAST_PAUSE_NANOS = 100_000;
    private static final long LONGEST_PAUSE_NANOS = 20_000_000;

    /** A backend takes at least this long over a cached block, so that a long lead needs fewer looks. */
    private static final long PAUSE_NANOS_PER_LEAD_BLOCK = 4_000;

    private static final long LONGEST_BUSY_PAUSE_NANOS = 1_000_000;

    /** A scan may rest for a few times as long as it has run, as a cursor's does between fetches. */
    private static final long LEAST_IDLE_NANOS = 100_000_000;

    private static final long LONGEST_IDLE_NANOS = 1_000_000_000;
    private static final int IDLE_OVER_DURATION = 4;

    /** Older reads are unlikely to be of the same statement. */
    private static final long TRAIL_NANOS = 2_000_000_000;

    final Backend backend;

    private final Workshop workshop;
    private final Trail trail;
    private final Errands errands;
    private final RouteFinder finder;
    private final Pursuits pursuits;
    private final List<Scan> scans = new ArrayList<>();
    private @Nullable Sighting last;

    /** Hears of the time that it spends on the page that it was last seen at, if that was being read for it. */
    private @Nullable LongConsumer onWait;

    private boolean lastWasUnexplained;
    private long lastCalls;
    private boolean hasServedSinceLast;
    private int unexplainedBlocks;

    private boolean givenUp;
    private boolean hasNews;
    private boolean errandsHaveEnded;
    private long pauseNanos = LEAST_PAUSE_NANOS;
    private long lookedNanos;
    private long movedNanos;

    SearchTime.Account account;
    long dueNanos;

    /** That the last look spent on reads which nothing explained. */
    long searchedNanos;

    WatchedBackend(Backend backend, SearchTime.Account account, Workshop workshop) {
        this.account = account;
        this.backend = backend;
        this.workshop = workshop;
        trail = new Trail(workshop);
        errands = new Errands(workshop);
        pursuits = new Pursuits(workshop);
        finder = new RouteFinder(workshop, backend, trail, errands);

        dueNanos = lookedNanos = movedNanos = workshop.clock.nanos();
    }

    int scanCount() {
        return scans.size() + pursuits.all().size();
    }

    void addForecastsTo(List<Forecast> forecasts) {
        forecasts.addAll(scans);
        forecasts.addAll(pursuits.all());
        if (errands.areRunning()) {
            forecasts.add(errands);
        }
    }

    boolean isDue(long nowNanos) {
        return nowNanos - dueNanos >= 0 || errands.haveNews();
    }

    /** Whether pages have been read for one of its scans, which may yet go on. */
    boolean isBeingServed() {
        for (Scan scan : scans) {
            if (scan.allowedLeadBlocks() > 0 && scan.queue.loadedBlocks() > 0) {
                return true;
            }
        }
        return pursuits.areHelping();
    }

    /** Whether its own reads are ones that prefetching is about to spare it. */
    boolean isWorkedFor() {
        return errands.areRunning() || (!scans.isEmpty() && !isResting()) || state() == State.HELPED;
    }

    /** Whether it has been still for longer than it takes between two reads. */
    boolean isResting() {
        return workshop.clock.nanos() - movedNanos > 2 * LONGEST_BUSY_PAUSE_NANOS;
    }

    /** It has been reading again. */
    void wake() {
        if (isResting()) {
            dueNanos = workshop.clock.nanos();
            pauseNanos = LEAST_PAUSE_NANOS;
        }
    }

    State state() {
        if (pursuits.areHelping() && !isResting()) {
            return State.HELPED;
        }
        for (Scan scan : scans) {
            if (scan.allowedLeadBlocks() > 0
                    && scan.queue.loadedBlocks() > 0
                    && scan.state() != Forecast.State.DOUBTFUL) {
                return State.HELPED;
            }
        }
        if (!scans.isEmpty() || pursuits.areHelping()) {
            return State.FOUND;
        }
        if (givenUp) {
            return State.UNEXPLAINED;
        }
        return workshop.clock.nanos() - movedNanos > LEAST_IDLE_NANOS ? State.IDLE : State.SEARCHING;
    }

    /** Without {@code maySearch}, only the scans that have been found are kept up. */
    void look(boolean amongParallelWorkers, boolean maySearch) throws IOException {
        Optional<PageId> read = backend.awaitedRead();
        long calls = backend.readCalls();
        boolean reading = calls != lastCalls;
        lastCalls = calls;
        // On a fast disk a backend is seldom caught waiting, and looking again at once is cheaper than sleeping first.
        int tries = read.isEmpty()
                        && reading
                        && state() != State.HELPED
                        && (last == null || workshop.readCostAt(last.page).nanos() < FAST_READ_NANOS)
                ? MAX_TRIES
                : 1;
        for (; tries > 1 && read.isEmpty(); tries--) {
            read = backend.awaitedRead();
        }
        workshop.tools.descender().expectArrivals();
        long now = workshop.clock.nanos();
        searchedNanos = 0;
        boolean moved = read.isPresent() && (last == null || !read.get().equals(last.page));
        if (moved) {
            saw(new Sighting(read.get(), calls, backend.diskBlocks(), now), amongParallelWorkers, maySearch);
        }
        if (read.isPresent() && onWait != null) {
            onWait.accept(Math.min(now - lookedNanos, 2 * LONGEST_BUSY_PAUSE_NANOS));
        }
        pursuits.endIdle(now);
        lookedNanos = now;
        movedNanos = read.isPresent() ? now : movedNanos;
        errandsHaveEnded |= errands.haveEnded();
        hasNews |= moved || errandsHaveEnded;
        if (maySearch && hasNews && !trail.isEmpty()) {
            search();
            hasNews = errandsHaveEnded = false;
            searchedNanos = workshop.clock.nanos() - now;
        }
        long lead = 0;
        for (Scan scan : List.copyOf(scans)) {
            if (!moved) {
                scan.counted(calls);
            }
            lead = scan.state() == Forecast.State.DOUBTFUL ? lead : Math.max(lead, scan.leadBlocks());
            scan.looked(reading || read.isPresent());
            givenUp |= scan.isFutile();
            if (scan.isFutile()
                    || scan.isLost()
                    || now - scan.reachedNanos
                            > Math.clamp(
                                    IDLE_OVER_DURATION * scan.durationNanos(), LEAST_IDLE_NANOS, LONGEST_IDLE_NANOS)) {
                end(scan);
            }
        }
        // Looks come about twice for each read. They grow rare only once the backend has been still for a while.
        pauseNanos = Math.clamp(
                reading
                        ? Math.min(pauseNanos, LONGEST_BUSY_PAUSE_NANOS) * 2 / 3
                        : read.isPresent() ? pauseNanos * 5 / 4 : pauseNanos * 3 / 2,
                LEAST_PAUSE_NANOS,
                Math.clamp((now - movedNanos) / 2, LONGEST_BUSY_PAUSE_NANOS, LONGEST_PAUSE_NANOS));
        // A search of a graph can go on only once its next wait has been seen.
        pauseNanos = pursuits.areHelping() && !isResting() ? LEAST_PAUSE_NANOS : pauseNanos;
        dueNanos = now
                + Math.max(
                        pauseNanos,
                        lastWasUnexplained ? 0 : Math.min(LONGEST_BUSY_PAUSE_NANOS, lead * PAUSE_NANOS_PER_LEAD_BLOCK));
    }

    void close() {
        List.copyOf(scans).forEach(this::end);
        pursuits.endAll();
        trail.removeBefore(workshop.clock.nanos() + 1);
        backend.close();
    }

    private void saw(Sighting sighting, boolean amongParallelWorkers, boolean maySearch) throws IOException {
        if (last != null) {
            workshop.pages.noteCached(last.page);
            long reads = sighting.diskBlocks - last.diskBlocks;
            // With more blocks than calls, the kernel has read ahead.
            if (lastWasUnexplained && reads > 0 && reads <= sighting.calls - last.calls && !hasServedSinceLast) {
                workshop.readCostAt(last.page).sample(sighting.nanos - last.nanos, reads);
            }
        }
        last = sighting;
        hasServedSinceLast = false;
        onWait = null;
        trail.removeBefore(sighting.nanos - TRAIL_NANOS);
        if (isPursued(sighting)) {
            return;
        }
        // Its other reads are in file order, and it is meant to be slow.
        if (backend.isAutovacuum()) {
            givenUp = true;
            return;
        }
        for (Scan scan : scans) {
            if (scan.saw(sighting, amongParallelWorkers)) {
                ReadQueue.Foreseen foreseen = scan.queue.foreseen(sighting.page);

                if (foreseen != null && foreseen.isUnderWay) {
                    onWait = nanos -> scan.waitedNanos += nanos;
                } else {
                    workshop.countWait(Wait.DISK, sighting.page);
                }
                lastWasUnexplained = false;
                explained();
                return;
            }
        }
        for (Scan scan : scans) {
            if (maySearch ? scan.recognises(sighting) : scan.isOvertakenAt(sighting)) {
                searchedNanos = maySearch ? workshop.clock.nanos() - sighting.nanos : 0;
                workshop.countWait(Wait.DISK, sighting.page);
                lastWasUnexplained = false;
                explained();
                return;
            }
        }
        Optional<Route> result = pursuits.resultAround(sighting.page);
        lastWasUnexplained = result.isEmpty();
        trail.add(sighting);
        if (result.isPresent()) {
            begin(result.get(), true);
            return;
        }

        scans.forEach(scan -> scan.missed(sighting));
        givenUp |= ++unexplainedBlocks >= BLOCKS_TO_GIVE_UP || trail.isInFileOrder();
        if (unexplainedBlocks == Locator.LEAST_BLOCKS + 1) {
            finder.markStart();
        }
    }

    private boolean isPursued(Sighting sighting) throws IOException {
        PursuedIndex pursued = pursuits.of(sighting);
        if (pursued == null) {
            return false;
        }
        // The search has begun anew, so its last result has been taken.
        scans.stream().filter(scan -> !scan.route.isInOrder()).toList().forEach(this::end);
        boolean wasUnderWay = pursued.saw(sighting);
        onWait = wasUnderWay ? nanos -> pursued.waitedNanos += nanos : null;
        lastWasUnexplained = !wasUnderWay && !pursued.isHelping();
        if (!wasUnderWay) {
            workshop.countWait(Wait.RECOGNITION, sighting.page);
        }
        if (pursued.isHelping()) {
            explained();
        }
        givenUp |= ++unexplainedBlocks >= BLOCKS_TO_GIVE_UP;
        return true;
    }

    /** The newest read may begin a scan. Those before it have arrived by now, and may be look-ups of a known scan, or of one that is unseen. */
    private void search() throws IOException {
        Sighting newest = trail.oldestFirst().getLast();
        boolean isCurrent = lastWasUnexplained && !givenUp && newest.equals(last);
        Optional<Route> route =
                isCurrent && !isChased(newest.relation()) ? finder.ofScan(newest.relation()) : Optional.empty();
        route.ifPresent(found -> begin(found, true));
        examineTrail();
        if (route.isEmpty() && isCurrent && unexplainedBlocks > RouteFinder.MISSES_TO_SEARCH) {
            route = finder.ofOuterSide(newest.relation(), errandsHaveEnded);
            route.ifPresent(found -> begin(found, false));
            examineTrail();
        }
    }

    private void examineTrail() throws IOException {
        boolean hasExamined = false;
        for (Sighting sighting : scans.isEmpty() ? List.<Sighting>of() : trail.oldestFirst()) {
            MissedPage page = sighting.isExamined || !isWanted(sighting)
                    ? null
                    : trail.contentOf(sighting).orElse(null);
            if (page == null) {
                continue;
            }
            sighting.isExamined = hasExamined = true;
            for (Scan scan : scans) {
                if (scan.mayExplain(sighting) && scan.explains(sighting, page)) {
                    // Those before it have spoken for the same link.
                    trail.newestFirstOf(sighting.relation()).stream()
                            .filter(other -> other.isExamined)
                            .forEach(trail::removeExplained);
                    explained();
                    break;
                }
            }
        }
        for (Scan scan : hasExamined ? scans : List.<Scan>of()) {
            scan.settle();
        }
    }

    private boolean isChased(RelationFile relation) {
        for (Scan scan : scans) {
            if (scan.chasesInto(relation)) {
                return true;
            }
        }
        return false;
    }

    private boolean isWanted(Sighting sighting) {
        for (Scan scan : scans) {
            if (scan.mayExplain(sighting)) {
                return true;
            }
        }
        return false;
    }

    private void begin(Route route, boolean isStillWhereFound) {
        for (Scan scan : List.copyOf(scans)) {
            if (scan.route.relation().equals(route.relation()) || scans.size() >= MAX_SCANS) {
                end(scan);
            }
        }
        Optional<Table> table = workshop.schemaOf(route.relation())
                .tableOf(route.relation())
                .filter(known -> known.file().equals(route.relation()));
        scans.add(new Scan(route, table, workshop, lastCalls, isStillWhereFound));

        // The scan began with the earliest of its own blocks, and what came before was another statement's.
        List<Sighting> own = trail.newestFirstOf(route.relation()).stream()
                .filter(sighting -> route.stepOf(sighting.page.block()) >= 0)
                .toList();
        own.forEach(trail::removeExplained);
        trail.newestFirstOf(route.guide()).forEach(trail::removeExplained);
        if (route.isReadPageByPage() && own.size() >= Locator.LEAST_BLOCKS) {
            trail.removeBefore(own.getLast().nanos);
        }
        trail.keepNewest(MOST_MISSES_REPLAYED);
        trail.oldestFirst().forEach(sighting -> sighting.isExamined = false);
        finder.startOver(route);
        hasServedSinceLast = true;
        explained();
    }

    private void explained() {
        unexplainedBlocks = 0;
        givenUp = false;
    }

    private void end(Scan scan) {
        scans.remove(scan);
        scan.end();
    }
}
