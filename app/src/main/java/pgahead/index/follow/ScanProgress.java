package pgahead.index.follow;

import java.io.IOException;
import java.util.Optional;
import pgahead.index.chase.Span;
import pgahead.index.route.Route;
import pgahead.pagecache.PageId;

/** How far a backend has come along a route: where it was last seen, and what its count of reading calls says of the time since. */
final class ScanProgress {
    /** How far beyond what its calls account for the backend may be, since pages in shared buffers take none. */
    static final int UNCOUNTED_STEPS = 16;

    /** A block of another scan is on the route by chance now and then, so a leap further than this needs a second sighting. */
    private static final int TRUSTED_LEAP_STEPS = 64;

    /** Parallel workers take a leaf each, so one of them skips about as many as there are others. */
    private static final int MAX_SKIPPED_PAGES = 8;

    private static final int STEPS_TO_TELL_PACE = 4;
    private static final int MOST_STEPS_SEARCHED = 512;

    private final Route route;
    private final Workshop workshop;
    private final long callsAtStart;
    private final long startNanos;

    /** At most, when it began to be followed. */
    private final int stepsSinceFound;

    private long leapStep = -1;

    double reached;
    long reachedNanos;
    long callsWhenReached;
    long callsSince;

    /** Waits in a row that nothing has explained, and those of them that were in the route's own relation. */
    int misses;

    int ownMisses;

    ScanProgress(Route route, Workshop workshop, long readCalls, boolean isStillWhereFound) {
        this.route = route;
        this.workshop = workshop;
        stepsSinceFound = isStillWhereFound ? 1 : MOST_STEPS_SEARCHED;
        callsAtStart = callsWhenReached = readCalls;
        startNanos = reachedNanos = workshop.clock.nanos();
        reached = (double) route.foundStep();
    }

    /** Since it was found. */
    double steps() {
        return reached - (double) route.foundStep();
    }

    long reads() {
        return callsWhenReached - callsAtStart;
    }

    long durationNanos() {
        return reachedNanos - startNanos;
    }

    /** Until that has been seen, each level of look-ups is taken to read a leaf and a row. */
    double stepsPerCall(int depth) {
        return steps() < STEPS_TO_TELL_PACE ? 1.0 / (1 + 2 * depth) : steps() / (double) Math.max(1, reads());
    }

    /** A backend that never has to wait cannot be seen, but its reads can be counted. */
    void counted(long readCalls) {
        callsSince = misses == 0 ? readCalls - callsWhenReached : callsSince;
    }

    /** The calls before it were still this scan's. */
    void missed(Sighting sighting) {
        counted(sighting.calls);
        misses++;
        ownMisses += sighting.relation().equals(route.relation()) ? 1 : 0;
    }

    /** It has been seen at that position. Returns whether that is further. */
    boolean reach(double position, long readCalls) {
        misses = ownMisses = 0;
        if (position > reached || !route.isInOrder()) {
            reachedNanos = workshop.clock.nanos();
        }
        if (position <= reached || !route.isInOrder()) {
            return false;
        }
        reached = position;
        callsWhenReached = readCalls;
        callsSince = 0;
        leapStep = -1;
        return true;
    }

    /** The step at which the backend reads that page of the route's relation; -1 if it is not on the route, or too far on to believe. */
    long stepOf(Sighting sighting, long begunStep, boolean amongParallelWorkers) throws IOException {
        long block = sighting.page.block();
        long expected = Math.max(begunStep, (long) reached + sighting.calls - callsWhenReached);
        int mostPages =
                amongParallelWorkers ? (misses == 0 ? MAX_SKIPPED_PAGES : 0) : route.end() <= expected + 1 ? 1 : 0;
        long step = route.stepOf(block);
        for (int pages = 0; step < 0 && pages < mostPages && route.extend((long) reached); pages++) {
            step = route.stepOf(block);
        }
        boolean isTrusted = step <= expected + TRUSTED_LEAP_STEPS
                || (leapStep >= 0 && step > leapStep && step <= leapStep + TRUSTED_LEAP_STEPS);
        leapStep = step < 0 || !isTrusted ? step : leapStep;
        return isTrusted ? step : -1;
    }

    /** Where the backend may have been. A page is examined once it has arrived, by which time it may have been seen further on. */
    Span stepsAround(Sighting sighting, int depth) throws IOException {
        if (!route.isInOrder()) {
            return new Span(0, (double) route.end());
        }
        if (sighting.nanos - startNanos <= 0) {
            return new Span(0, (double) (route.foundStep() + stepsSinceFound));
        }
        if (sighting.calls < callsWhenReached) {
            return new Span(reached - UNCOUNTED_STEPS, reached + 1);
        }
        double expected = (double) (sighting.calls - callsWhenReached) * stepsPerCall(depth);
        double leeway = Math.min(
                MOST_STEPS_SEARCHED,
                route.isReadPageByPage()
                        ? UNCOUNTED_STEPS + expected * (steps() > UNCOUNTED_STEPS ? 0.5 : 2)
                        : (UNCOUNTED_STEPS + 2 * expected) * (1 + misses));
        Optional<PageId> nextPage = route.nextPage();
        if ((double) route.end() < reached + expected + leeway
                && (nextPage.isEmpty() || workshop.pages.isCached(nextPage.get()))) {
            route.extend((long) reached);
        }
        return new Span(reached + Math.max(0, expected - leeway), reached + expected + leeway);
    }
}
