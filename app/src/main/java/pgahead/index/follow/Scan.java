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
 *
 * Nothing shows where a scan will stop, and the lead is wasted when it does. So the lead is a share of what the backend has read so far,
 * and ends where earlier scans mostly did.
 */
final class Scan implements Forecast {
    /** Enough for a network volume's full rate, as long as the backend's progress is seen promptly. Each level of look-ups takes as much again. */
    private static final int FIRST_LEAD_BLOCKS = 24;

    /** From the start, if earlier scans say that it will be used. */
    private static final int CONFIDENT_LEAD_BLOCKS = 128;

    private static final int MOST_LEAD_BLOCKS = 1024;
    private static final int READS_PER_LEAD_BLOCK = 8;

    /** Walking through cached steps keeps the thread from everything else. */
    private static final int MOST_STEPS_PER_LEAD_BLOCK = 16;

    private static final int MOST_PAGE_STEPS_PER_LEAD_BLOCK = 4;

    /** Past the usual end, since one more wait costs as much as a dozen wasted reads. */
    private static final int SPARE_STEPS = 4;

    /** Where it is not known which rows will be taken, so many are read for each that earlier scans took. */
    private static final int STEPS_PER_ROW_OUT_OF_ORDER = 3;

    /** A neighbour that is needed this soon is worth reading early, to save a request. */
    private static final int MERGE_WITHIN_STEPS = 64;

    /** A block of another scan is on the route by chance now and then, so a leap further than this needs a second sighting. */
    private static final int TRUSTED_LEAP_STEPS = 64;

    /** Parallel workers take a leaf each, so one of them skips about as many as there are others. */
    private static final int MAX_SKIPPED_PAGES = 8;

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

    /** How far beyond what its calls account for the backend may be, since pages in shared buffers take none. */
    private static final int UNCOUNTED_STEPS = 16;

    private static final int MOST_STEPS_SEARCHED = 512;

    final Route route;
    final ReadQueue queue;

    private final Workshop workshop;
    private final Optional<Chase> chase;
    private final long callsAtStart;
    private final long startNanos;

    /** At most, when it began to be followed. */
    private final int stepsSinceFound;

    private ScanHistory.Past past;

    private double reached;
    private long nextStep;
    private long stopStep;
    private int allowedLeadBlocks;
    private int depth;
    private long leapStep = -1;
    private double examinedPosition;

    private long callsWhenReached;
    private long callsSince;
    private long callsAtFirstLoad = -1;
    private long callsWhenJudged;
    private long scannedWhenJudged;
    private long lookedUpWhenJudged;
    private int misses;
    private int ownMisses;
    private int overtakings;
    private int vanishedPages;
    private boolean wasDoubted;
    private boolean parallel;
    private boolean blocked;
    private boolean awaitsRoute;
    private boolean goingOn = true;
    private double lengthAtEnd;

    long reachedNanos;

    /** That the backend was seen to spend on pages that were on their way. */
    long waitedNanos;

    /** Without its table's definition, only the route itself is followed. */
    Scan(Route route, Optional<Table> table, Workshop workshop, long readCalls, boolean isStillWhereFound) {
        stepsSinceFound = isStillWhereFound ? 1 : MOST_STEPS_SEARCHED;
        this.route = route;
        this.workshop = workshop;
        queue = new ReadQueue(workshop);
        chase = table.map(known -> new Chase(route, known, workshop.tools, workshop.habits()));
        callsAtStart = callsWhenReached = callsWhenJudged = readCalls;
        startNanos = reachedNanos = workshop.clock.nanos();
        reached = (double) route.foundStep();
        queue.reach(reached);
        past = workshop.history.of(route, Set.of());
        plan();
    }

    long durationNanos() {
        return reachedNanos - startNanos;
    }

    /** In steps, once it has ended. One that took all of its equal keys may have a successor of any length. */
    double length() {
        return lengthAtEnd;
    }

    /** Parallel workers read each other's blocks, and a bitmap's may be read by I/O workers, so that the backend's own reads say little. */
    private long usedBlocks() {
        long passed = queue.passedBlocks();
        long uncounted = route.isReadPageByPage() ? 0 : queue.passedBlocks(Purpose.SCAN);
        return parallel ? passed : Math.min(passed, uncounted + callsWhenReached + presumedReads() - callsAtFirstLoad);
    }

    @Override
    public long leadBlocks() {
        return queue.loadedAheadBlocks() - presumedReads();
    }

    int allowedLeadBlocks() {
        return allowedLeadBlocks;
    }

    boolean isFutile() {
        return !parallel
                && route.isReadPageByPage()
                && callsAtFirstLoad >= 0
                && queue.passedBlocks(Purpose.SCAN)
                        > UNREAD_BLOCKS_TOLERATED + 2 * (callsWhenReached - callsAtFirstLoad);
    }

    boolean isLost() {
        return misses >= HOPELESS_MISSES;
    }

    @Override
    public State state() {
        if (!goingOn || misses + ownMisses >= DOUBTFUL_MISSES) {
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
        callsAtFirstLoad = callsAtFirstLoad < 0 && queue.loadedBlocks() > 0 ? callsWhenReached : callsAtFirstLoad;
        return run;
    }

    @Override
    public void arrived(Loader.Run run) {
        queue.arrived();
    }

    /** Only the backend's reads show that the scan has not ended, so none is added while it makes none. */
    void looked(boolean isReading) {
        goingOn = isReading;
    }

    /** A backend that never has to wait cannot be seen, but its reads can be counted. */
    void counted(long readCalls) {
        callsSince = misses == 0 ? readCalls - callsWhenReached : callsSince;
    }

    /** Returns whether the page was foreseen, or is on the route. */
    boolean saw(Sighting sighting, boolean amongParallelWorkers) throws IOException {
        parallel |= amongParallelWorkers;
        ReadQueue.Foreseen foreseen = queue.foreseen(sighting.page);
        if (foreseen != null && foreseen.position >= reached) {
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
                && queued.getAsDouble() <= reached + UNCOUNTED_STEPS + (double) (sighting.calls - callsWhenReached)) {
            advance(queued.getAsDouble(), sighting.calls);
            return true;
        }
        return route.nextPage().filter(sighting.page::equals).isPresent()
                || (sighting.relation().equals(route.relation()) && sawOnRoute(sighting));
    }

    /** Returns whether one of its known look-ups needs the page. After other misses, the rows between those must be examined first. */
    boolean recognises(Sighting sighting) throws IOException {
        OptionalDouble position = chase.isEmpty() || misses > 0
                ? OptionalDouble.empty()
                : chase.get().recognise(sighting.page, stepsAround(sighting));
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

    /** No scan has explained the sighting yet. The calls before it were still this scan's. */
    void missed(Sighting sighting) {
        counted(sighting.calls);
        misses++;
        ownMisses += sighting.relation().equals(route.relation()) ? 1 : 0;
    }

    /** Then a miss there is most likely a look-up of its own that came too soon. */
    boolean chasesInto(RelationFile relation) {
        return depth > 0 && misses < DOUBTFUL_MISSES && chase.orElseThrow().leadsInto(relation);
    }

    /** A miss in its own table mostly begins the next statement's scan, and is taken for a look-up only once that is ruled out. */
    boolean mayExplain(Sighting sighting) {
        boolean isOwn = sighting.relation().equals(route.relation());
        return chase.isPresent()
                && misses <= MOST_MISSES_EXAMINED
                && ownMisses <= MOST_OWN_MISSES_EXAMINED
                && (!isOwn || ownMisses > OWN_MISSES_TO_FIND_A_SCAN || misses == 0);
    }

    /** Returns whether one of its rows has led to the page. Pages must come in the order in which they were missed. */
    boolean explains(Sighting sighting, MissedPage page) throws IOException {
        if (chase.isEmpty()) {
            return false;
        }
        Span steps = stepsAround(sighting);
        OptionalDouble position = chase.get()
                .explain(
                        page,
                        route.isInOrder() ? new Span(Math.max(examinedPosition, steps.from()), steps.to()) : steps);
        if (position.isPresent()) {
            examinedPosition = position.getAsDouble();
            advance(examinedPosition, Math.max(callsWhenReached, sighting.calls));
        }
        return position.isPresent();
    }

    /** To be called once all missed pages that have arrived have been offered. */
    void settle() throws IOException {
        if (chase.isPresent() && chase.get().settle(reached)) {
            plan();
        }
    }

    void end() {
        double endStep = reached + (double) presumedReads() * stepsPerCall();
        boolean tookEqualKeys = Math.abs(endStep - (double) route.endOfEqualKeys(reached))
                <= SPARE_STEPS + 0.1 * (endStep - (double) route.foundStep());
        lengthAtEnd = tookEqualKeys ? Double.POSITIVE_INFINITY : endStep - (double) route.foundStep();
        queue.passBlocks(presumedReads());
        chase.ifPresent(Chase::end);
        past.add(this);
        if (queue.loadedBlocks() > 0) {
            Map<Purpose, Long> passed =
                    Stream.of(Purpose.values()).collect(Collectors.toMap(purpose -> purpose, queue::passedBlocks));
            workshop.account(new Totals.Served(route.guide(), queue.loadedBlocks(), usedBlocks(), passed, waitedNanos));
        }
    }

    /** Where the backend may have been. A page is examined once it has arrived, by which time it may have been seen further on. */
    private Span stepsAround(Sighting sighting) throws IOException {
        if (!route.isInOrder()) {
            return new Span(0, (double) route.end());
        }
        if (sighting.nanos - startNanos <= 0) {
            return new Span(0, (double) (route.foundStep() + stepsSinceFound));
        }
        if (sighting.calls < callsWhenReached) {
            return new Span(reached - UNCOUNTED_STEPS, reached + 1);
        }
        double expected = (double) (sighting.calls - callsWhenReached) * stepsPerCall();
        boolean knowsItsPace = reached - (double) route.foundStep() > UNCOUNTED_STEPS;
        double leeway = Math.min(
                MOST_STEPS_SEARCHED,
                route.isReadPageByPage()
                        ? UNCOUNTED_STEPS + expected * (knowsItsPace ? 0.5 : 2)
                        : (UNCOUNTED_STEPS + 2 * expected) * (1 + misses));
        if ((double) route.end() < reached + expected + leeway
                && (route.nextPage().isEmpty()
                        || workshop.pages.isCached(route.nextPage().get()))) {
            route.extend((long) reached);
        }
        return new Span(reached + Math.max(0, expected - leeway), reached + expected + leeway);
    }

    private double stepsPerCall() {
        double progress = reached - (double) route.foundStep();
        return progress < SPARE_STEPS ? 1.0 / (1 + 2 * depth) : progress / (double) Math.max(1, reads());
    }

    private boolean sawOnRoute(Sighting sighting) throws IOException {
        long block = sighting.page.block();
        long expected = Math.max(nextStep, (long) reached + sighting.calls - callsWhenReached);
        long step = route.stepOf(block);
        for (int skipped = 0;
                step < 0
                        && (parallel
                                ? misses == 0 && skipped < MAX_SKIPPED_PAGES
                                : skipped == 0 && route.end() <= expected + 1)
                        && route.extend((long) reached);
                skipped++) {
            step = route.stepOf(block);
        }
        boolean trusted = step <= expected + TRUSTED_LEAP_STEPS
                || (leapStep >= 0 && step > leapStep && step <= leapStep + TRUSTED_LEAP_STEPS);
        if (step < 0 || !trusted) {
            leapStep = step;
            return false;
        }
        if ((double) step > reached) {
            advance((double) step, sighting.calls);
            if (route.include(step)) {
                plan();
            }
        }
        return true;
    }

    private void advance(double position, long readCalls) {
        misses = ownMisses = overtakings = 0;
        if (position <= reached || !route.isInOrder()) {
            reachedNanos = route.isInOrder() ? reachedNanos : workshop.clock.nanos();
            return;
        }
        reached = position;
        queue.reach(position);
        nextStep = Math.max(nextStep, (long) position);
        callsWhenReached = readCalls;
        callsSince = 0;
        reachedNanos = workshop.clock.nanos();
        leapStep = -1;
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
        long reads = callsWhenReached - callsWhenJudged - (route.isReadPageByPage() ? scanned - scannedWhenJudged : 0);
        if ((double) reads
                < (wasDoubted ? POOR_USED_SHARE : SUSPECT_USED_SHARE) * (double) (lookedUp - lookedUpWhenJudged)) {
            wasDoubted = true;

            chase.orElseThrow().doubt((double) nextStep);
            long begunStep = nextStep;
            plan();
            nextStep = begunStep;
        }
        callsWhenJudged = callsWhenReached;
        scannedWhenJudged = scanned;
        lookedUpWhenJudged = lookedUp;
    }

    /** Walks on from the backend's place, since what is done for a step has changed. */
    private void plan() {
        queue.dropNeeds();
        awaitsRoute = false;
        nextStep = (long) reached;
        depth = chase.map(Chase::depth).orElse(0);

        past = workshop.history.of(route, chase.map(Chase::indexesSearched).orElse(Set.of()));
        setLead();
    }

    private void setLead() {
        double progress = reached - (double) route.foundStep();
        ScanHistory.Length length = past.lengthBeyond(progress);
        double usualSteps = length.usual() * (route.isInOrder() ? 1 : STEPS_PER_ROW_OUT_OF_ORDER);
        stopStep = usualSteps == 0
                ? Long.MAX_VALUE
                : (long) ((double) route.foundStep() + Math.max(usualSteps, progress) + SPARE_STEPS);
        long earned = (long) FIRST_LEAD_BLOCKS * (1 + depth)
                + Math.max(reads(), parallel ? queue.passedBlocks() : 0) / READS_PER_LEAD_BLOCK;
        double likely = route.isInOrder()
                ? Math.min(CONFIDENT_LEAD_BLOCKS, (length.likely() - progress) * (1 + 2 * depth))
                : (double) Math.min(stopStep, CONFIDENT_LEAD_BLOCKS / 2) * (1 + 2 * depth);
        boolean gains = (route.isReadPageByPage() || depth > 0) && reads() >= past.patienceReads() && !isFutile();
        allowedLeadBlocks = gains ? (int) Math.min(MOST_LEAD_BLOCKS, Math.max((double) earned, likely)) : 0;
    }

    private long endStep() {
        return Math.min(stopStep, route.endOfEqualKeys(reached));
    }

    /** What follows from pages that have been read must not wait for the lead to shrink, or the backend would come to it first. */
    private boolean mayTake() {
        return !queue.isEmpty() && leadBlocks() < (depth == 0 ? 1L : 2L) * allowedLeadBlocks;
    }

    private boolean mayBeginStep() {
        return nextStep < Math.min(route.end(), endStep())
                && (double) leadBlocks() + queue.promisedPages() < allowedLeadBlocks
                && (double) nextStep - reached
                        < (double) allowedLeadBlocks
                                * (route.itemAt(nextStep) == Route.EVERY_ITEM
                                        ? MOST_PAGE_STEPS_PER_LEAD_BLOCK
                                        : MOST_STEPS_PER_LEAD_BLOCK);
    }

    /** The index's next page is asked for early enough to be there when it is read. */
    private boolean mayExtend() {
        return !blocked
                && !awaitsRoute
                && allowedLeadBlocks > 0
                && route.end() - nextStep < FIRST_LEAD_BLOCKS
                && route.end() < endStep();
    }

    private void extend() throws IOException {
        Optional<PageId> page = route.nextPage();
        awaitsRoute = page.isPresent();
        if (page.isPresent()) {
            queue.add(
                    new Span(Math.max((double) nextStep, Math.nextUp(reached)), Double.MAX_VALUE),
                    page.get(),
                    Purpose.SCAN,
                    0,
                    _ -> {
                        awaitsRoute = false;
                        blocked = route.nextPage().equals(page) && !route.extend((long) reached);
                    });
        } else {
            blocked = !route.extend((long) reached);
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

    private long reads() {
        return callsWhenReached - callsAtStart;
    }

    /** The reads may be those of its next statement, so they are believed only so far. */
    private long presumedReads() {
        return Math.min(callsSince, allowedLeadBlocks);
    }
}
