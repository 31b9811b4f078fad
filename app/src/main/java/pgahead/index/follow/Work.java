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
import pgahead.postgres.datadir.RelationFile;
import pgahead.prefetch.Forecast;

/** What one backend is doing, as far as that has been made out from the pages that it waits for: its scans, and its searches of other indexes. */
final class Work {
    private static final int BLOCKS_TO_GIVE_UP = 128;
    private static final int MOST_MISSES_REPLAYED = 16;
    private static final int MAX_SCANS = 32;

    /** Older reads are unlikely to be of the same statement. */
    private static final long TRAIL_NANOS = 2_000_000_000;

    private final Backend backend;
    private final Workshop workshop;
    private final Trail trail;
    private final Errands errands;
    private final RouteFinder finder;
    private final Pursuits pursuits;
    private final List<Scan> scans = new ArrayList<>();

    /** The last sighting, if nothing has been done about it. */
    private @Nullable Sighting unexplained;

    /** Hears of the time that the backend spends on the page that it was last seen at, if that was being read for it. */
    private @Nullable LongConsumer onWait;

    private int unexplainedBlocks;
    private boolean isGivenUp;
    private boolean hasNews;
    private boolean errandsHaveEnded;

    Work(Backend backend, Workshop workshop) {
        this.backend = backend;
        this.workshop = workshop;
        trail = new Trail(workshop);
        errands = new Errands(workshop);
        pursuits = new Pursuits(workshop);
        finder = new RouteFinder(workshop, backend, trail, errands);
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

    Errands errands() {
        return errands;
    }

    boolean hasScans() {
        return !scans.isEmpty();
    }

    boolean isPursued() {
        return pursuits.areHelping();
    }

    long pursuedBlocksUnderWay() {
        long blocks = 0;
        for (PursuedIndex pursued : pursuits.all()) {
            blocks += pursued.leadBlocks();
        }
        return blocks;
    }

    /** Whether pages have been read for one of its scans. That may have ended, unless it is also {@code goingOn}. */
    boolean hasServedScan(boolean goingOn) {
        for (Scan scan : scans) {
            if (scan.isBeingServed() && (!goingOn || scan.state() != Forecast.State.DOUBTFUL)) {
                return true;
            }
        }
        return false;
    }

    /** To be called at each look, also one that may not search. */
    void collectErrands() {
        errandsHaveEnded |= errands.haveEnded();
    }

    boolean isGivenUp() {
        return isGivenUp;
    }

    /** The last sighting, if the backend has been on its own since. */
    Optional<Sighting> unhelpedSince() {
        return Optional.ofNullable(unexplained);
    }

    /** How many blocks the backend can get through before it needs anything more. */
    long leadBlocks() {
        long lead = 0;
        for (Scan scan : unexplained == null ? scans : List.<Scan>of()) {
            lead = scan.state() == Forecast.State.DOUBTFUL ? lead : Math.max(lead, scan.leadBlocks());
        }
        return lead;
    }

    /** The backend waits for another page. Returns whether that took a search. */
    boolean saw(Sighting sighting, boolean amongParallelWorkers, boolean maySearch) throws IOException {
        onWait = null;
        unexplained = null;
        hasNews = true;
        trail.removeBefore(sighting.nanos - TRAIL_NANOS);
        PursuedIndex pursued = pursuits.of(sighting);
        if (pursued != null) {
            pursue(pursued, sighting);
            return false;
        }
        // Its other reads are in file order, and it is meant to be slow.
        isGivenUp |= backend.isAutovacuum();
        if (backend.isAutovacuum() || wasForeseen(sighting, amongParallelWorkers)) {
            return false;
        }
        for (Scan scan : scans) {
            if (maySearch ? scan.recognises(sighting) : scan.isOvertakenAt(sighting)) {
                workshop.countWait(Wait.DISK, sighting.page);
                explained();
                return maySearch;
            }
        }
        trail.add(sighting);
        Optional<Route> result = pursuits.resultAround(sighting.page);
        if (result.isPresent()) {
            begin(result.get(), sighting.calls, true);
        } else {
            missed(sighting);
        }
        return false;
    }

    /** It is still waiting for the page that it was last seen at. */
    void waited(long nanos) {
        if (onWait != null) {
            onWait.accept(nanos);
        }
    }

    /**
     * The newest read may begin a scan. Those before it have arrived by now, and may be look-ups of a known scan, or of one that is unseen.
     *
     * @return whether there was anything to search for
     */
    boolean search(long readCalls) throws IOException {
        if (!(hasNews || errandsHaveEnded) || trail.isEmpty()) {
            return false;
        }
        Sighting newest = isGivenUp ? null : unexplained;
        Optional<Route> route =
                newest == null || isChased(newest.relation()) ? Optional.empty() : finder.ofScan(newest.relation());
        route.ifPresent(found -> begin(found, readCalls, true));
        examineTrail();
        if (route.isEmpty() && newest != null && unexplainedBlocks > RouteFinder.MISSES_TO_SEARCH) {
            finder.ofOuterSide(newest.relation(), errandsHaveEnded).ifPresent(found -> begin(found, readCalls, false));
            examineTrail();
        }
        hasNews = errandsHaveEnded = false;
        return true;
    }

    /** After each look. {@code isReading} if the backend has made a read just now, and may make more. */
    void keepUp(long readCalls, boolean isReading, long nowNanos) {
        pursuits.endIdle(nowNanos);
        for (Scan scan : List.copyOf(scans)) {
            scan.looked(readCalls, isReading);
            isGivenUp |= scan.isFutile();
            if (scan.isFutile() || scan.isOver(nowNanos)) {
                end(scan);
            }
        }
    }

    void end() {
        List.copyOf(scans).forEach(this::end);
        pursuits.endAll();
        trail.keepNewest(0);
    }

    private void pursue(PursuedIndex pursued, Sighting sighting) throws IOException {
        // The search has begun anew, so its last result has been taken.
        scans.stream().filter(scan -> !scan.route.isInOrder()).toList().forEach(this::end);
        if (pursued.saw(sighting)) {
            onWait = nanos -> pursued.waitedNanos += nanos;
        } else {
            workshop.countWait(Wait.RECOGNITION, sighting.page);
        }
        if (pursued.isHelping()) {
            explained();
        }
        isGivenUp |= ++unexplainedBlocks >= BLOCKS_TO_GIVE_UP;
    }

    private boolean wasForeseen(Sighting sighting, boolean amongParallelWorkers) throws IOException {
        for (Scan scan : scans) {
            if (scan.saw(sighting, amongParallelWorkers)) {
                ReadQueue.Foreseen foreseen = scan.queue.foreseen(sighting.page);
                if (foreseen != null && foreseen.isUnderWay) {
                    onWait = nanos -> scan.waitedNanos += nanos;
                } else {
                    workshop.countWait(Wait.DISK, sighting.page);
                }
                explained();
                return true;
            }
        }
        return false;
    }

    private void missed(Sighting sighting) {
        unexplained = sighting;
        scans.forEach(scan -> scan.missed(sighting));
        isGivenUp |= ++unexplainedBlocks >= BLOCKS_TO_GIVE_UP || trail.isInFileOrder();
        if (unexplainedBlocks == Locator.LEAST_BLOCKS + 1) {
            finder.markStart();
        }
    }

    private void examineTrail() throws IOException {
        boolean hasExamined = false;
        for (Sighting sighting : scans.isEmpty() ? List.<Sighting>of() : trail.oldestFirst()) {
            MissedPage page = sighting.isExamined || scans.stream().noneMatch(scan -> scan.mayExplain(sighting))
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
        return scans.stream().anyMatch(scan -> scan.chasesInto(relation));
    }

    private void begin(Route route, long readCalls, boolean isStillWhereFound) {
        for (Scan scan : List.copyOf(scans)) {
            if (scan.route.relation().equals(route.relation()) || scans.size() >= MAX_SCANS) {
                end(scan);
            }
        }
        Optional<Table> table = workshop.schemaOf(route.relation())
                .tableOf(route.relation())
                .filter(known -> known.file().equals(route.relation()));
        scans.add(new Scan(route, table, workshop, readCalls, isStillWhereFound));
        List<Sighting> own = trail.newestFirstOf(route.relation()).stream()
                .filter(sighting -> route.stepOf(sighting.page.block()) >= 0)
                .toList();
        own.forEach(trail::removeExplained);
        trail.newestFirstOf(route.guide()).forEach(trail::removeExplained);
        // The scan began with the earliest of its own blocks, and what came before was another statement's.
        if (route.isReadPageByPage() && own.size() >= Locator.LEAST_BLOCKS) {
            trail.removeBefore(own.getLast().nanos);
        }
        trail.keepNewest(MOST_MISSES_REPLAYED);
        trail.oldestFirst().forEach(sighting -> sighting.isExamined = false);
        finder.startOver(route);
        unexplained = null;
        explained();
    }

    private void explained() {
        unexplainedBlocks = 0;
        isGivenUp = false;
    }

    private void end(Scan scan) {
        scans.remove(scan);
        scan.end();
    }
}
