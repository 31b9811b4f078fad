package pgahead.index.follow;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.PriorityQueue;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;
import pgahead.index.chase.PageNeeds;
import pgahead.index.chase.Purpose;
import pgahead.index.chase.Span;
import pgahead.pagecache.Loader;
import pgahead.pagecache.PageId;
import pgahead.util.Io;
import pgahead.util.Units;

/** The pages that one scan is foreseen to need, soonest first, and what has become of each. */
final class ReadQueue implements PageNeeds {
    /** A page that has been asked for, or found cached. */
    static final class Foreseen {
        final PageId page;
        final double position;
        final Purpose purpose;
        boolean isUnderWay;
        private final List<Need> waiting = new ArrayList<>(0);

        private Foreseen(PageId page, double position, Purpose purpose) {
            this.page = page;
            this.position = position;
            this.purpose = purpose;
        }
    }

    private static final class Need implements Comparable<Need> {
        final Span span;
        final PageId page;
        final Purpose purpose;
        final double pagesBeyond;
        final @Nullable Reader reader;
        boolean hasArrived;

        Need(Span span, PageId page, Purpose purpose, double pagesBeyond, @Nullable Reader reader) {
            this.span = span;
            this.page = page;
            this.purpose = purpose;
            this.pagesBeyond = pagesBeyond;
            this.reader = reader;
        }

        @Override
        public int compareTo(Need other) {
            return Double.compare(span.from(), other.span.from());
        }
    }

    private static final int MOST_PAGES_KEPT = 8192;

    private final Workshop workshop;
    private final PriorityQueue<Need> needs = new PriorityQueue<>();
    private final SequencedMap<PageId, Foreseen> byPage = new LinkedHashMap<>();
    private final PriorityQueue<Foreseen> loadedAhead =
            new PriorityQueue<>((one, other) -> Double.compare(one.position, other.position));
    private final Deque<List<Foreseen>> runsUnderWay = new ArrayDeque<>();
    private final Multiset<Purpose> passed = EnumMultiset.create(Purpose.class);
    private final byte[] buffer = new byte[Units.BLOCK_BYTES];
    private double reached;
    private double promisedPages;
    private long loaded;

    ReadQueue(Workshop workshop) {
        this.workshop = workshop;
    }

    @Override
    public void add(Span span, PageId page, Purpose purpose, double pagesBeyond, @Nullable Reader reader) {
        needs.add(new Need(span, page, purpose, pagesBeyond, reader));
        promisedPages += 1 + pagesBeyond;
    }

    boolean isEmpty() {
        return needs.isEmpty();
    }

    boolean isIdle() {
        return needs.isEmpty() && runsUnderWay.isEmpty();
    }

    Optional<PageId> soonestPage() {
        return Optional.ofNullable(needs.peek()).map(need -> need.page);
    }

    /** How many more will be read for the steps that have been begun, unless they are cached. */
    double promisedPages() {
        return promisedPages;
    }

    long loadedBlocks() {
        return loaded;
    }

    long loadedAheadBlocks() {
        return loadedAhead.size();
    }

    /** Of those that were loaded. */
    long passedBlocks(Purpose purpose) {
        return passed.count(purpose);
    }

    long passedBlocks() {
        return passed.size();
    }

    @Nullable
    Foreseen foreseen(PageId page) {
        return byPage.get(page);
    }

    /** Of the soonest need for a page that has not been asked for yet. */
    OptionalDouble positionOfNeed(PageId page) {
        double soonest = Double.POSITIVE_INFINITY;
        for (Need need : needs) {
            if (need.page.equals(page) && need.span.from() >= reached) {
                soonest = Math.min(soonest, need.span.from());
            }
        }
        return soonest == Double.POSITIVE_INFINITY ? OptionalDouble.empty() : OptionalDouble.of(soonest);
    }

    /** The backend has come so far. */
    void reach(double position) {
        reached = position;
        while (!loadedAhead.isEmpty() && loadedAhead.element().position <= position) {
            passed.add(loadedAhead.remove().purpose);
        }
    }

    /** The backend is taken to have read so many more. */
    void passBlocks(long blocks) {
        for (long left = blocks; left > 0 && !loadedAhead.isEmpty(); left--) {
            passed.add(loadedAhead.remove().purpose);
        }
    }

    /** Drops what has not been asked for, so that the steps can be walked anew. */
    void dropNeeds() {
        needs.clear();
        runsUnderWay.forEach(run -> run.forEach(page -> page.waiting.clear()));
        promisedPages = 0;
    }

    /** What was loaded has been pushed out of the cache again, and counts as unused. */
    void forgetPages() {
        byPage.values().removeIf(page -> !page.isUnderWay);
        loadedAhead.removeIf(page -> !page.isUnderWay);
    }

    /**
     * Takes the soonest need: a read if its page is lacking, and else what follows from the page.
     *
     * @param positionOf of a neighbouring page that is not yet among the needs, but soon will be
     */
    Optional<Loader.Run> take(Loader.CacheView cache, int mostBlocks, Io.Function<PageId, OptionalDouble> positionOf)
            throws IOException {
        Need need = needs.remove();
        Foreseen known = byPage.get(need.page);
        if (need.span.to() <= reached || (need.reader == null && need.span.from() <= reached)) {
            finish(need);
        } else if (known != null && known.isUnderWay) {
            await(known, need);
        } else if (!need.hasArrived && lacks(cache, need.page)) {
            return Optional.of(load(need, cache, mostBlocks, positionOf));
        } else {
            finish(need);
            if (known == null || known.position < reached) {
                remember(new Foreseen(need.page, need.span.from(), need.purpose));
            }
            if (need.reader != null && workshop.pages.read(need.page.relation(), need.page.block(), buffer)) {
                need.reader.read(buffer);
            }
        }
        return Optional.empty();
    }

    /** Reads end in the order in which they were named. */
    void arrived() {
        workshop.tools.descender().expectArrivals();
        for (Foreseen page : runsUnderWay.remove()) {
            page.isUnderWay = false;
            workshop.pages.noteCached(page.page);
            for (Need need : page.waiting) {
                need.hasArrived = true;
                needs.add(need);
            }
            page.waiting.clear();
        }
    }

    private Loader.Run load(
            Need need, Loader.CacheView cache, int mostBlocks, Io.Function<PageId, OptionalDouble> positionOf)
            throws IOException {
        Deque<Foreseen> run = new ArrayDeque<>(2);
        run.add(start(need.page, need.span.from(), need.purpose));
        await(run.getFirst(), need);
        for (int direction = 1; direction >= -1; direction -= 2) {
            while (run.size() < mostBlocks) {
                PageId edge = direction > 0 ? run.getLast().page : run.getFirst().page;
                PageId next = new PageId(edge.relation(), edge.block() + direction);
                while (!needs.isEmpty() && needs.element().page.equals(edge)) {
                    await(direction > 0 ? run.getLast() : run.getFirst(), needs.remove());
                }
                OptionalDouble position =
                        !needs.isEmpty() && needs.element().page.equals(next)
                                ? OptionalDouble.of(needs.element().span.from())
                                : positionOf.apply(next);
                if (position.isEmpty()
                        || workshop.blockInFile(direction > 0 ? next : edge) == 0
                        || !lacks(cache, next)) {
                    break;
                }
                (direction > 0 ? run : run.reversed()).addLast(start(next, position.getAsDouble(), need.purpose));
            }
        }
        runsUnderWay.add(List.copyOf(run));
        workshop.totals.requests++;
        return new Loader.Run(
                workshop.fileOf(run.getFirst().page), workshop.blockInFile(run.getFirst().page), run.size());
    }

    /** Where the kernel will not tell what is cached, every page seems to be lacking, also one that has just been read. */
    private boolean lacks(Loader.CacheView cache, PageId page) throws IOException {
        return workshop.lacks(cache, page) && !(byPage.containsKey(page) && workshop.pages.isCached(page));
    }

    private Foreseen start(PageId id, double position, Purpose purpose) {
        Foreseen page = new Foreseen(id, position, purpose);
        page.isUnderWay = true;
        remember(page);
        // The page that the backend is reading itself is asked for only to hear when it has come.
        if (position > reached) {
            loaded++;
            workshop.totals.prefetched++;
            loadedAhead.add(page);
        }
        return page;
    }

    private void await(Foreseen page, Need need) {
        if (need.reader == null) {
            finish(need);
        } else {
            page.waiting.add(need);
        }
    }

    private void finish(Need need) {
        promisedPages -= 1 + need.pagesBeyond;
    }

    private void remember(Foreseen page) {
        byPage.putLast(page.page, page);
        if (byPage.size() > MOST_PAGES_KEPT) {
            byPage.pollFirstEntry();
        }
    }
}
