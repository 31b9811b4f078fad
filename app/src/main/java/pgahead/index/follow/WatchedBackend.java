package pgahead.index.follow;

import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import pgahead.index.backends.Backend;
import pgahead.index.btree.BtreePage;
import pgahead.index.btree.IndexLevel;
import pgahead.index.btree.Locator;
import pgahead.index.btree.PageFinder;
import pgahead.index.btree.Route;
import pgahead.index.learn.LearnedIndexes;
import pgahead.index.learn.Learner;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.prefetch.budget.Budgets;
import pgahead.stream.engine.Clock;

/** Looks at one backend again and again, finds its place in an index, and keeps its scans up to date. */
final class WatchedBackend {
    /** What all watched backends share. */
    record Context(
            ClusterFiles cluster,
            Budgets budgets,
            RelationPages pages,
            LearnedIndexes learned,
            Consumer<Learner.Question> learner,
            Supplier<BtreePage.Habits> habits,
            Patience patience,
            Totals totals,
            Consumer<Scan> onEnd,
            Clock clock) {}

    enum State {
        /** Its reads are being looked up in what is known. */
        SEARCHING,
        /** It walks an index, though nothing is being read for it yet. */
        FOUND,
        HELPED,
        /** It reads, and nothing foresees what. */
        UNEXPLAINED,
        /** It has stopped reading. */
        IDLE
    }

    /** With this many blocks that nothing explains, the indexes are worth reading, and the learner can tell which is the one. */
    private static final int BLOCKS_TO_ASK = 24;

    private static final int BLOCKS_TO_GIVE_UP = 64;
    private static final int SHORT_RUNS_TO_GIVE_UP = 6;

    /** A leaf that the backend read is tried only for the first few blocks that follow. */
    private static final int BLOCKS_AFTER_LEAF = 6;

    private static final int MAX_RELATIONS = 8;
    private static final int MAX_TRIES = 32;
    private static final long FAST_READ_NANOS = 300_000;
    private static final long LEAST_PAUSE_NANOS = 100_000;
    private static final long LONGEST_PAUSE_NANOS = 20_000_000;

    /** A backend takes at least this long over a cached block, so that a long lead needs fewer looks. */
    private static final long PAUSE_NANOS_PER_LEAD_BLOCK = 4_000;

    private static final long LONGEST_BUSY_PAUSE_NANOS = 1_000_000;

    /** A scan may rest for a while, as a cursor's does between fetches. */
    private static final long SCAN_IDLE_NANOS = 1_000_000_000;

    private static final long SEARCH_IDLE_NANOS = 100_000_000;

    final Backend backend;
    private final Context context;
    private final Map<RelationFile, Trail> trails = new HashMap<>();
    private final Map<RelationFile, Scan> scans = new HashMap<>();
    private Optional<Backend.Read> last = Optional.empty();
    private Optional<Backend.Read> possibleLeaf = Optional.empty();
    private long lastCalls;
    private int blocksSinceLeaf;
    private int shortRuns;
    private int unexplainedBlocks;
    private boolean givenUp;
    private long pauseNanos = LEAST_PAUSE_NANOS;
    private long movedNanos;
    long dueNanos;

    WatchedBackend(Backend backend, Context context) {
        this.backend = backend;
        this.context = context;
        movedNanos = context.clock().nanos();
        dueNanos = movedNanos;
    }

    Collection<Scan> scans() {
        return scans.values();
    }

    State state() {
        for (Scan scan : scans.values()) {
            if (scan.allowedLeadBlocks() > 0 && scan.loadedBlocks() > 0) {
                return State.HELPED;
            }
        }
        if (!scans.isEmpty()) {
            return State.FOUND;
        }
        if (givenUp) {
            return State.UNEXPLAINED;
        }
        return context.clock().nanos() - movedNanos > SEARCH_IDLE_NANOS ? State.IDLE : State.SEARCHING;
    }

    void look(boolean amongParallelWorkers) throws IOException {
        Optional<Backend.Read> read = backend.awaitedRead();
        long calls = backend.readCalls();
        boolean reading = calls != lastCalls;
        lastCalls = calls;
        // On a fast disk a backend is seldom caught waiting, and looking again at once is cheaper than sleeping first.
        for (int tries = 1;
                tries < MAX_TRIES
                        && read.isEmpty()
                        && reading
                        && backend.nanosPerRead() < FAST_READ_NANOS
                        && state() != State.HELPED;
                tries++) {
            read = backend.awaitedRead();
        }
        boolean moved = read.isPresent() && !read.equals(last);
        if (moved) {
            saw(read.get(), calls, amongParallelWorkers);
            last = read;
            movedNanos = context.clock().nanos();
        }
        long now = context.clock().nanos();
        long lead = 0;
        for (Scan scan : List.copyOf(scans.values())) {
            if (!moved) {
                scan.counted(calls);
            }
            lead = Math.max(lead, scan.allowedLeadBlocks());
            scan.looked(reading || read.isPresent());
            givenUp |= scan.isFutile();
            if (scan.isFutile() || now - scan.reachedNanos > SCAN_IDLE_NANOS) {
                end(scan);
            }
        }
        // Looks come about twice for each read. They grow rare only once the backend has been still for a while.
        pauseNanos = Math.clamp(
                reading ? pauseNanos * 2 / 3 : pauseNanos * 5 / 4,
                LEAST_PAUSE_NANOS,
                Math.clamp((now - movedNanos) / 4, LONGEST_BUSY_PAUSE_NANOS, LONGEST_PAUSE_NANOS));
        dueNanos = now + Math.max(pauseNanos, Math.min(LONGEST_BUSY_PAUSE_NANOS, lead * PAUSE_NANOS_PER_LEAD_BLOCK));
    }

    void close() {
        List.copyOf(scans.values()).forEach(this::end);
        backend.close();
    }

    private void saw(Backend.Read read, long calls, boolean amongParallelWorkers) throws IOException {
        RelationFile relation = read.relation();
        if (last.filter(before -> !before.relation().equals(relation)).isPresent()) {
            // Look-ups go back and forth between an index and its table, and a scan reads many blocks of one relation
            // in a row.
            shortRuns = blocksSinceLeaf < Locator.LEAST_BLOCKS ? shortRuns + 1 : 0;
            givenUp |= shortRuns >= SHORT_RUNS_TO_GIVE_UP && scans.isEmpty();
            possibleLeaf = last;
            blocksSinceLeaf = 0;
        }
        if (trails.size() > MAX_RELATIONS) {
            trails.keySet().retainAll(scans.keySet());
        }
        Trail trail = trails.computeIfAbsent(relation, _ -> new Trail());
        // The leaves of a scan that is being followed are read ahead with it.
        if (!trail.add(read.block(), calls, context.clock().nanos())
                || (!scans.containsKey(relation)
                        && scans.values().stream().anyMatch(scan -> scan.index().equals(relation)))) {
            return;
        }
        blocksSinceLeaf++;
        Scan scan = scans.get(relation);
        if ((scan != null
                        && scan.saw(
                                read.block(),
                                calls,
                                amongParallelWorkers,
                                context.clock().nanos()))
                || locate(relation, trail)) {
            trail.unexplained = 0;
            unexplainedBlocks = 0;
            givenUp = false;
            return;
        }
        givenUp |= ++unexplainedBlocks >= BLOCKS_TO_GIVE_UP || trail.isInFileOrder();
        if (trail.unexplained == BLOCKS_TO_ASK) {
            // With nothing to look its blocks up in, there is no use in watching until the learner has answered.
            givenUp |= context.learned().findersFor(relation).isEmpty();
            if (scan != null) {
                end(scan);
            }
            context.learner()
                    .accept(new Learner.Question(
                            backend.pid(),
                            relation,
                            trail.unexplainedNewestFirst(),
                            backend.possibleIndexesOf(relation)));
        }
    }

    private boolean locate(RelationFile relation, Trail trail) throws IOException {
        long[] newestFirst = trail.unexplainedNewestFirst();
        if (newestFirst.length < Locator.LEAST_BLOCKS) {
            return false;
        }
        BtreePage.Habits habits = context.habits().get();
        Locator locator = new Locator(
                context.pages(),
                habits,
                newestFirst,
                context.pages().extentOf(relation).blocks());
        Optional<Locator.Place> place = Optional.empty();
        if (possibleLeaf.isPresent()
                && blocksSinceLeaf >= Locator.LEAST_BLOCKS
                && blocksSinceLeaf <= BLOCKS_AFTER_LEAF) {
            place = locator.at(
                    new IndexLevel(possibleLeaf.get().relation(), IndexLevel.LEAVES),
                    possibleLeaf.get().block());
        }
        for (Iterator<PageFinder> finders =
                        context.learned().findersFor(relation).iterator();
                place.isEmpty() && finders.hasNext(); ) {
            place = locator.with(finders.next());
        }
        if (place.isEmpty()) {
            return false;
        }
        Optional.ofNullable(scans.get(relation)).ifPresent(this::end);
        context.learned().noteUse(place.get().level().index());
        scans.put(
                relation,
                new Scan(
                        relation,
                        new Route(context.pages(), place.get(), habits),
                        context,
                        new Pace((double) backend.nanosPerRead(), trail.nanosPerCall()),
                        backend.readCalls()));
        return true;
    }

    private void end(Scan scan) {
        scans.remove(scan.relation);
        context.onEnd().accept(scan);
    }
}
