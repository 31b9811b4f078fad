package pgahead.index.follow;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import pgahead.pagecache.Loader;
import pgahead.pagecache.PageId;
import pgahead.pagecache.Tally;
import pgahead.postgres.datadir.RelationFile;
import pgahead.prefetch.Forecast;
import pgahead.prefetch.budget.Priority;

/** The forecast of a {@link Pursuit}: it reads what that names, and keeps count. */
final class PursuedIndex implements Forecast {
    /** A search that goes on for hours, as a vacuum's do, is accounted for in parts of this size. */
    private static final int BLOCKS_PER_ACCOUNT = 2048;

    /** After so many waits in a row without a guess, the backend is no longer being helped. */
    private static final int MOST_FRUITLESS_MISSES = 32;

    private static final int BLOCKS_PER_RESULT_ROW = 16;

    final RelationFile index;

    long sawNanos;

    /** That the backend was seen to spend on pages that were on their way. */
    long waitedNanos;

    private final Pursuit pursuit;
    private final Workshop workshop;
    private final Deque<Pursuit.Guess> wanted = new ArrayDeque<>();
    private final SequencedSet<Long> underWay = new LinkedHashSet<>();
    private long loaded;
    private long loadedSinceResult;
    private double likelyUsed;
    private Sighting last;
    private long cachedCalls;
    private boolean seesCachedCalls;
    private int fruitlessMisses = MOST_FRUITLESS_MISSES;

    PursuedIndex(RelationFile index, Pursuit pursuit, Workshop workshop, Sighting first) {
        this.index = index;
        this.pursuit = pursuit;
        this.workshop = workshop;
        last = first;
    }

    boolean isHelping() {
        return fruitlessMisses < MOST_FRUITLESS_MISSES;
    }

    /** Returns whether the page was on its way already. */
    boolean saw(Sighting sighting) throws IOException {
        long block = sighting.page.block();
        sawNanos = sighting.nanos;
        cachedCalls += Math.max(0, sighting.calls - last.calls - (sighting.diskBlocks - last.diskBlocks));
        seesCachedCalls |= sighting.calls != sighting.diskBlocks;
        last = sighting;
        if (loaded >= BLOCKS_PER_ACCOUNT) {
            account();
        }
        if (underWay.contains(block)) {
            pursuit.awaited(block);
            return true;
        }
        wanted.clear();
        wanted.addAll(pursuit.missed(block));
        fruitlessMisses++;
        return false;
    }

    /** Those of the search that has just ended, as far as reading them adds little to what it has read itself. */
    long[] takeLikelyRows() {
        long[] rows = pursuit.likelyRows();
        int most = (int) Math.min(rows.length, loadedSinceResult / BLOCKS_PER_RESULT_ROW);
        loadedSinceResult = 0;
        return Arrays.copyOf(rows, most);
    }

    /** The backend has used no more than it has found cached, where that can be told. */
    void account() {
        if (loaded > 0) {
            long used = Math.min(Math.round(likelyUsed), seesCachedCalls ? cachedCalls : loaded);
            workshop.account(new Totals.Served(index, loaded, used, Map.of(pursuit.purpose(), 1L), waitedNanos));
        }
        loaded = waitedNanos = cachedCalls = 0;
        likelyUsed = 0;
    }

    @Override
    public State state() {
        return wanted.isEmpty() ? State.COVERED : State.NEEDED;
    }

    @Override
    public Priority priority() {
        return Priority.AWAITED;
    }

    @Override
    public long leadBlocks() {
        return underWay.size();
    }

    @Override
    public Path nextFile() {
        return workshop.fileOf(new PageId(index, wanted.getFirst().block()));
    }

    @Override
    public Optional<Loader.Run> next(Loader.CacheView cache, int mostBlocks) throws IOException {
        Pursuit.Guess guess = wanted.remove();
        PageId page = new PageId(index, guess.block());
        if (!workshop.lacks(cache, page) || !underWay.add(guess.block())) {
            return Optional.empty();
        }
        loaded++;
        loadedSinceResult++;
        fruitlessMisses = 0;
        likelyUsed += guess.likelihood();
        workshop.totals.prefetched++;
        workshop.totals.requests++;
        return Optional.of(new Loader.Run(workshop.fileOf(page), workshop.blockInFile(page), 1));
    }

    @Override
    public Tally tally() {
        return workshop.totals.tally;
    }

    @Override
    public void arrived(Loader.Run run) throws IOException {
        long block = underWay.removeFirst();
        workshop.pages.noteCached(new PageId(index, block));
        wanted.addAll(pursuit.arrived(block));
    }
}
