package pgahead.index.follow;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.index.catalog.Table;
import pgahead.index.chase.Chase;
import pgahead.index.chase.MissedPage;
import pgahead.index.chase.Purpose;
import pgahead.index.chase.Span;
import pgahead.index.route.Route;
import pgahead.pagecache.Loader;
import pgahead.pagecache.PageId;
import pgahead.pagecache.Tally;
import pgahead.postgres.datadir.RelationFile;
import pgahead.prefetch.Forecast;
import pgahead.prefetch.budget.Priority;

/**
 * One backend's walk along one route, with the look-ups that its rows lead to, and the forecast of its reads.
 *
 * <pre>
 *   passed │ served: the lead │ begun: their pages are in the queue │ known │ in pages of the index not yet read
 *       reached                                                   nextStep
 * </pre>
 */
final class Scan implements Forecast {

    /** Walking through cached steps keeps the thread from everything else. */
    private static final int MOST_STEPS_PER_LEAD_BLOCK = 16;

    private static final int MOST_PAGE_STEPS_PER_LEAD_BLOCK = 4;

    /** A neighbour that is needed this soon is worth reading early, to save a request. */
    private static final int MERGE_WITHIN_STEPS = 64;

    /** A miss in its own table counts double: one elsewhere may be a look-up that is yet to be made out. */
    private static final int DOUBTFUL_MISSES = 4;

    private static final int OWN_MISSES_TO_FIND_A_SCAN = 4;
    private static final int MOST_OWN_MISSES_EXAMINED = 8;
    private static final int MOST_MISSES_EXAMINED = 24;
    private static final int MOST_OVERTAKINGS = 8;
    private static final int HOPELESS_MISSES = 64;

    /** Blocks in shared buffers look uncached from outside. That shows when the backend passes them without reading. */
    private static final int UNREAD_BLOCKS_TOLERATED = 128;

    /** Of the look-ups' pages. Below the first they are doubted once, and below the second each time. */
    private static final double SUSPECT_USED_SHARE = 0.6;

    private static final double POOR_USED_SHARE = 0.25;
    private static final int BLOCKS_TO_JUDGE_LOOK_UPS = 96;

    private static final long LEAST_IDLE_NANOS = 100_000_000;
    private static final long LONGEST_IDLE_NANOS = 1_000_000_000;
    private static final int IDLE_OVER_DURATION = 4;

    final Route route;
    final ReadQueue queue;

    private final Workshop workshop;
    private final Optional<Chase> chase;
    private final ScanProgress progress;
    private ScanHistory.Past past;
    private Lead lead = Lead.NONE;
    private long nextStep;
    private int depth;
    private double examinedPosition;

    private long callsAtFirstLoad = -1;
    private long callsWhenJudged;
    private long scannedWhenJudged;
    private long lookedUpWhenJudged;

    private int overtakings;
    private int vanishedPages;
    private boolean wasDoubted;
    private boolean parallel;
    private boolean blocked;
    private boolean awaitsRoute;
    private boolean goingOn = true;

    /** That the backend was seen to spend on pages that were on their way. */
    long waitedNanos;

    /** Without its table's definition, only the route itself is followed. */
    Scan(Route route, Optional<Table> table, Workshop workshop, long readCalls, boolean isStillWhereFound) {

        this.route = route;
        this.workshop = workshop;
        queue = new ReadQueue(workshop);
        chase = table.map(known -> new Chase(route, known, workshop.tools, workshop.habits()));
        progress = new ScanProgress(route, workshop, readCalls, isStillWhereFound);
        callsWhenJudged = readCalls;
        queue.reach(progress.reached);
        past = workshop.history.of(route, Set.of());
        plan();
    }

    /** Whether it has been still, or elsewhere, for too long. It may rest for a few times as long as it has run, as a cursor's does between fetches. */
    boolean isOver(long nowNanos) {
        return progress.misses >= HOPELESS_MISSES
                || nowNanos - progress.reachedNanos
                        > Math.clamp(
                                IDLE_OVER_DURATION * progress.durationNanos(), LEAST_IDLE_NANOS, LONGEST_IDLE_NANOS);
    }

    /** Parallel workers read each other's blocks, and a bitmap's may be read by I/O workers, so that the backend's own reads say little. */
    private long usedBlocks() {
        long passed = queue.passedBlocks();
        long uncounted = route.isReadPageByPage() ? 0 : queue.passedBlocks(Purpose.SCAN);
        return parallel
                ? passed
                : Math.min(passed, uncounted + progress.callsWhenReached + presumedReads() - callsAtFirstLoad);
    }

    @Override
    public long leadBlocks() {
        return queue.loadedAheadBlocks() - presumedReads();
    }

    /** Whether pages have been read for it, and more may be. */
    boolean isBeingServed() {
        return lead.blocks() > 0 && queue.loadedBlocks() > 0;
    }

    boolean isFutile() {
        return !parallel
                && route.isReadPageByPage()
                && callsAtFirstLoad >= 0
                && queue.passedBlocks(Purpose.SCAN)
                        > UNREAD_BLOCKS_TOLERATED + 2 * (progress.callsWhenReached - callsAtFirstLoad);
    }

    @Override
    public State state() {
        if (!goingOn || progress.misses + progress.ownMisses >= DOUBTFUL_MISSES) {
            return State.DOUBTFUL;
        }
        return mayTake() || mayExtend() || mayBeginStep() ? State.NEEDED : State.COVERED;
    }

    @Override
    public Priority priority() {
        return Priority.AWAITED;
    }

    @Override
    public Path nextFile() {
        return workshop.fileOf(queue.soonestPage().orElseGet(() -> new PageId(route.relation(), 0)));
    }

    @Override
    public Tally tally() {
        return workshop.totals.tally;
    }

    @Override
    public Optional<Loader.Run> next(Loader.CacheView cache, int mostBlocks) throws IOException {
        if (mayExtend()) {
            extend();
        } else if (!mayTake()) {
            beginStep();
        }
        Optional<Loader.Run> run = mayTake() ? queue.take(cache, mostBlocks, this::positionIfSoon) : Optional.empty();
        callsAtFirstLoad =
                callsAtFirstLoad < 0 && queue.loadedBlocks() > 0 ? progress.callsWhenReached : callsAtFirstLoad;
        return run;
    }

    @Override
    public void arrived(Loader.Run run) {
        queue.arrived();
    }

    /** Only the backend's reads show that the scan has not ended, so none is added while it makes none. */
    void looked(long readCalls, boolean isReading) {
        progress.counted(readCalls);
        goingOn = isReading;
    }

    /** Returns whether the page was foreseen, or is on the route. */
    boolean saw(Sighting sighting, boolean amongParallelWorkers) throws IOException {
        parallel |= amongParallelWorkers;
        ReadQueue.Foreseen foreseen = queue.foreseen(sighting.page);
        if (foreseen != null && foreseen.position >= progress.reached) {
            boolean hasVanished = !foreseen.isUnderWay && !workshop.pages.isCached(sighting.page);
            advance(foreseen.position, sighting.calls);
            vanishedPages += hasVanished ? 1 : 0;
            if (vanishedPages > 1) {
                vanishedPages = 0;
                queue.forgetPages();
                plan();
            }
            return true;
        }
        OptionalDouble queued = queue.positionOfNeed(sighting.page);
        if (queued.isPresent()
                && queued.getAsDouble()
                        <= progress.reached
                                + ScanProgress.UNCOUNTED_STEPS
                                + (double) (sighting.calls - progress.callsWhenReached)) {
            advance(queued.getAsDouble(), sighting.calls);
            return true;
        }
        return route.nextPage().filter(sighting.page::equals).isPresent()
                || (sighting.relation().equals(route.relation()) && sawOnRoute(sighting));
    }

    /** Returns whether one of its known look-ups needs the page. After other misses, the rows between those must be examined first. */
    boolean recognises(Sighting sighting) throws IOException {
        OptionalDouble position = chase.isEmpty() || progress.misses > 0
                ? OptionalDouble.empty()
                : chase.get().recognise(sighting.page, progress.stepsAround(sighting, depth));
        if (position.isPresent()) {
            advance(position.getAsDouble(), sighting.calls);
            settle();
        }
        return position.isPresent();
    }

    /** Returns whether to take the page, without looking, for one that the backend has come to first. */
    boolean isOvertakenAt(Sighting sighting) {
        return chasesInto(sighting.relation()) && !queue.isIdle() && ++overtakings <= MOST_OVERTAKINGS;
    }

    /** No scan has explained the sighting yet. */
    void missed(Sighting sighting) {
        progress.missed(sighting);
    }

    /** Then a miss there is most likely a look-up of its own that came too soon. */
    boolean chasesInto(RelationFile relation) {
        return depth > 0
                && progress.misses < DOUBTFUL_MISSES
                && chase.orElseThrow().leadsInto(relation);
    }

    /** A miss in its own table mostly begins the next statement's scan, and is taken for a look-up only once that is ruled out. */
    boolean mayExplain(Sighting sighting) {
        boolean isOwn = sighting.relation().equals(route.relation());
        return chase.isPresent()
                && progress.misses <= MOST_MISSES_EXAMINED
                && progress.ownMisses <= MOST_OWN_MISSES_EXAMINED
                && (!isOwn || progress.ownMisses > OWN_MISSES_TO_FIND_A_SCAN || progress.misses == 0);
    }

    /** Returns whether one of its rows has led to the page. Pages must come in the order in which they were missed. */
    boolean explains(Sighting sighting, MissedPage page) throws IOException {
        if (chase.isEmpty()) {
            return false;
        }
        Span steps = progress.stepsAround(sighting, depth);
        OptionalDouble position = chase.get()
                .explain(
                        page,
                        route.isInOrder() ? new Span(Math.max(examinedPosition, steps.from()), steps.to()) : steps);
        if (position.isPresent()) {
            examinedPosition = position.getAsDouble();
            advance(examinedPosition, Math.max(progress.callsWhenReached, sighting.calls));
        }
        return position.isPresent();
    }

    /** To be called once all missed pages that have arrived have been offered. */
    void settle() throws IOException {
        if (chase.isPresent() && chase.get().settle(progress.reached)) {
            plan();
        }
    }

    void end() {
        double endStep = progress.reached + (double) presumedReads() * progress.stepsPerCall(depth);
        queue.passBlocks(presumedReads());
        chase.ifPresent(Chase::end);
        if (isFutile()) {
            past.addFutile();
        } else {
            past.add(Lead.lengthOf(route, progress, endStep), queue.loadedBlocks() > 0);
        }
        if (queue.loadedBlocks() > 0) {
            Map<Purpose, Long> passed =
                    Stream.of(Purpose.values()).collect(Collectors.toMap(purpose -> purpose, queue::passedBlocks));
            workshop.account(new Totals.Served(route.guide(), queue.loadedBlocks(), usedBlocks(), passed, waitedNanos));
        }
    }

    private boolean sawOnRoute(Sighting sighting) throws IOException {
        long step = progress.stepOf(sighting, nextStep, parallel);
        if ((double) step > progress.reached) {
            advance((double) step, sighting.calls);
            if (route.include(step)) {
                plan();
            }
        }
        return step >= 0;
    }

    private void advance(double position, long readCalls) {
        overtakings = 0;
        if (!progress.reach(position, readCalls)) {
            return;
        }
        queue.reach(position);
        nextStep = Math.max(nextStep, (long) position);
        blocked = false;
        judgeLookUps();
        setLead();
    }

    private void judgeLookUps() {
        long scanned = queue.passedBlocks(Purpose.SCAN);
        long lookedUp = queue.passedBlocks() - scanned;
        if (parallel || lookedUp - lookedUpWhenJudged < BLOCKS_TO_JUDGE_LOOK_UPS) {
            return;
        }
        long reads = progress.callsWhenReached
                - callsWhenJudged
                - (route.isReadPageByPage() ? scanned - scannedWhenJudged : 0);
        if ((double) reads
                < (wasDoubted ? POOR_USED_SHARE : SUSPECT_USED_SHARE) * (double) (lookedUp - lookedUpWhenJudged)) {
            wasDoubted = true;

            chase.orElseThrow().doubt((double) nextStep);
            long begunStep = nextStep;
            plan();
            nextStep = begunStep;
        }
        callsWhenJudged = progress.callsWhenReached;
        scannedWhenJudged = scanned;
        lookedUpWhenJudged = lookedUp;
    }

    /** Walks on from the backend's place, since what is done for a step has changed. */
    private void plan() {
        queue.dropNeeds();
        awaitsRoute = false;
        nextStep = (long) progress.reached;
        depth = chase.map(Chase::depth).orElse(0);

        past = workshop.history.of(route, chase.map(Chase::indexesSearched).orElse(Set.of()));
        setLead();
    }

    private void setLead() {
        boolean gains =
                (route.isReadPageByPage() || depth > 0) && progress.reads() >= past.patienceReads() && !isFutile();
        // A parallel worker's own reads are only a part of the scan's.
        long reads = Math.max(progress.reads(), parallel ? queue.passedBlocks() : 0);
        lead = gains ? Lead.of(route, progress, past, reads, depth) : Lead.NONE;
    }

    private long endStep() {
        // A parallel worker is lost and found again, so its scans only seem short.
        return Math.min(parallel ? Long.MAX_VALUE : lead.stopStep(), route.endOfEqualKeys(progress.reached));
    }

    /** What follows from pages that have been read must not wait for the lead to shrink, or the backend would come to it first. */
    private boolean mayTake() {
        return !queue.isEmpty() && leadBlocks() < (depth == 0 ? 1L : 2L) * lead.blocks();
    }

    private boolean mayBeginStep() {
        return nextStep < Math.min(route.end(), endStep())
                && (double) leadBlocks() + queue.promisedPages() < lead.blocks()
                && (double) nextStep - progress.reached
                        < (double) lead.blocks()
                                * (route.itemAt(nextStep) == Route.EVERY_ITEM
                                        ? MOST_PAGE_STEPS_PER_LEAD_BLOCK
                                        : MOST_STEPS_PER_LEAD_BLOCK);
    }

    /** The index's next page is asked for early enough to be there when it is read. */
    private boolean mayExtend() {
        return !blocked
                && !awaitsRoute
                && lead.blocks() > 0
                && route.end() - nextStep < Lead.FIRST_BLOCKS
                && route.end() < endStep();
    }

    private void extend() throws IOException {
        Optional<PageId> page = route.nextPage();
        awaitsRoute = page.isPresent();
        if (page.isPresent()) {
            queue.add(
                    new Span(Math.max((double) nextStep, Math.nextUp(progress.reached)), Double.MAX_VALUE),
                    page.get(),
                    Purpose.SCAN,
                    0,
                    _ -> {
                        awaitsRoute = false;
                        blocked = route.nextPage().equals(page) && !route.extend((long) progress.reached);
                    });
        } else {
            blocked = !route.extend((long) progress.reached);
        }
    }

    private void beginStep() throws IOException {
        long step = nextStep++;
        if (!route.includes(step)) {
            return;
        }
        if (chase.isPresent() && depth > 0) {
            chase.get().foresee(step, queue);
        } else {
            queue.add(Span.ofStep(step), new PageId(route.relation(), route.blockAt(step)), Purpose.SCAN, 0, null);
        }
    }

    private OptionalDouble positionIfSoon(PageId page) throws IOException {
        long step = page.relation().equals(route.relation()) ? route.stepOf(page.block()) : -1;
        return step >= nextStep
                        && step < Math.min(nextStep + MERGE_WITHIN_STEPS, Math.min(route.end(), endStep()))
                        && route.includes(step)
                ? OptionalDouble.of((double) step)
                : OptionalDouble.empty();
    }

    /** The reads may be those of its next statement, so they are believed only so far. */
    private long presumedReads() {
        return Math.min(progress.callsSince, lead.blocks());
    }
}
