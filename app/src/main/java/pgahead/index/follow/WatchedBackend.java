package pgahead.index.follow;

import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.index.backends.Backend;
import pgahead.pagecache.PageId;

/** Looks at one backend again and again, as often as that pays, and tells its {@link Work} what it sees. */
final class WatchedBackend {
    enum State {
        /** Its reads are being looked up in what is known. */
        SEARCHING,
        /** It follows a route, though nothing is being read for it just now. */
        FOUND,
        HELPED,
        /** It reads, and nothing foresees what. */
        UNEXPLAINED,
        /** It has stopped reading. */
        IDLE
    }

    private static final int MAX_TRIES = 32;
    private static final long FAST_READ_NANOS = 300_000;

    private static final long LEAST_PAUSE_NANOS = 100_000;
    private static final long LONGEST_BUSY_PAUSE_NANOS = 1_000_000;
    private static final long LONGEST_PAUSE_NANOS = 20_000_000;

    /** A backend takes at least this long over a cached block, so that a long lead needs fewer looks. */
    private static final long PAUSE_NANOS_PER_LEAD_BLOCK = 4_000;

    private static final long PAUSE_NANOS_PER_BLOCK_UNDER_WAY = 25_000;
    private static final long IDLE_NANOS = 100_000_000;

    final Backend backend;
    final Work work;

    private final Workshop workshop;
    private @Nullable PageId lastPage;
    private long lastCalls;
    private long pauseNanos = LEAST_PAUSE_NANOS;
    private long lookedNanos;
    private long movedNanos;
    private long readNanos;

    SearchTime.Account account;
    long dueNanos;

    WatchedBackend(Backend backend, SearchTime.Account account, Workshop workshop) {
        this.backend = backend;
        this.account = account;
        this.workshop = workshop;
        work = new Work(backend, workshop);
        dueNanos = lookedNanos = movedNanos = readNanos = workshop.clock.nanos();
    }

    boolean isDue(long nowNanos) {
        return nowNanos - dueNanos >= 0 || work.errands().haveNews();
    }

    /** Whether pages have been read for it, for something that may yet go on. */
    boolean isBeingServed() {
        return work.hasServedScan(false) || work.isPursued();
    }

    /** Whether its own reads are ones that prefetching is about to spare it. */
    boolean isWorkedFor() {
        return work.errands().areRunning() || (work.hasScans() && !isResting()) || state() == State.HELPED;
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
        if (work.hasServedScan(true) || (work.isPursued() && !isResting())) {
            return State.HELPED;
        }
        if (work.hasScans() || work.isPursued()) {
            return State.FOUND;
        }
        if (work.isGivenUp()) {
            return State.UNEXPLAINED;
        }
        return workshop.clock.nanos() - movedNanos > IDLE_NANOS ? State.IDLE : State.SEARCHING;
    }

    /** Without {@code maySearch}, only what has been found is kept up. Returns the nanoseconds that it spent on searching. */
    long look(boolean amongParallelWorkers, boolean maySearch) throws IOException {
        Optional<PageId> read = backend.awaitedRead();
        long calls = backend.readCalls();
        boolean hasRead = calls != lastCalls;
        lastCalls = calls;
        // On a fast disk a backend is seldom caught waiting, and looking again at once is cheaper than sleeping first.
        for (int tries = read.isEmpty() && hasRead && isUnhelpedOnAFastDisk() ? MAX_TRIES : 1;
                tries > 1 && read.isEmpty();
                tries--) {
            read = backend.awaitedRead();
        }
        workshop.tools.descender().expectArrivals();
        long now = workshop.clock.nanos();
        boolean hasSearched = false;
        if (read.isPresent() && !read.get().equals(lastPage)) {
            Sighting sighting = new Sighting(read.get(), calls, backend.diskBlocks(), now);
            leaveLastPage(sighting);
            hasSearched = work.saw(sighting, amongParallelWorkers, maySearch);
        }
        if (read.isPresent()) {
            work.waited(Math.min(now - lookedNanos, 2 * LONGEST_BUSY_PAUSE_NANOS));
            movedNanos = now;
        }
        lookedNanos = now;
        work.collectErrands();
        hasSearched |= maySearch && work.search(calls);
        long searchedNanos = hasSearched ? workshop.clock.nanos() - now : 0;
        readNanos = hasRead || read.isPresent() ? now : readNanos;
        work.keepUp(calls, read.isPresent() || now - readNanos < backend.goingOnNanos(), now);
        dueNanos = now + nextPauseNanos(hasRead, read.isPresent());
        return searchedNanos;
    }

    void close() {
        work.end();
        backend.close();
    }

    private boolean isUnhelpedOnAFastDisk() {
        return state() != State.HELPED
                && (lastPage == null || workshop.readCostAt(lastPage).nanos() < FAST_READ_NANOS);
    }

    private void leaveLastPage(Sighting next) {
        if (lastPage != null) {
            workshop.pages.noteCached(lastPage);
        }
        lastPage = next.page;
        work.unhelpedSince().ifPresent(before -> {
            long reads = next.diskBlocks - before.diskBlocks;
            // With more blocks than calls, the kernel has read ahead.
            if (reads > 0 && reads <= next.calls - before.calls) {
                workshop.readCostAt(before.page).sample(next.nanos - before.nanos, reads);
            }
        });
    }

    /** Looks come about twice for each read. They grow rare only once the backend has been still for a while. */
    private long nextPauseNanos(boolean hasRead, boolean isWaiting) {
        // A search of a graph goes on only once its next wait is seen, and that follows the pages under way.
        pauseNanos = work.isPursued() && !isResting()
                ? Math.clamp(
                        work.pursuedBlocksUnderWay() * PAUSE_NANOS_PER_BLOCK_UNDER_WAY,
                        LEAST_PAUSE_NANOS,
                        LONGEST_BUSY_PAUSE_NANOS / 2)
                : Math.clamp(
                        hasRead
                                ? Math.min(pauseNanos, LONGEST_BUSY_PAUSE_NANOS) * 2 / 3
                                : isWaiting ? pauseNanos * 5 / 4 : pauseNanos * 3 / 2,
                        LEAST_PAUSE_NANOS,
                        Math.clamp((lookedNanos - movedNanos) / 2, LONGEST_BUSY_PAUSE_NANOS, LONGEST_PAUSE_NANOS));
        return Math.max(pauseNanos, Math.min(LONGEST_BUSY_PAUSE_NANOS, work.leadBlocks() * PAUSE_NANOS_PER_LEAD_BLOCK));
    }
}
