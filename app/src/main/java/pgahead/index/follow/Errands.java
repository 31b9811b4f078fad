package pgahead.index.follow;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import pgahead.pagecache.Loader;
import pgahead.pagecache.PageId;
import pgahead.pagecache.Tally;
import pgahead.prefetch.Forecast;
import pgahead.prefetch.budget.Priority;

/** Pages that have to be read before a backend's scan can be found. */
final class Errands implements Forecast {
    private final Workshop workshop;
    private final NavigableSet<PageId> wanted =
            new TreeSet<>(Comparator.comparing(PageId::relation).thenComparingLong(PageId::block));
    private final Deque<List<PageId>> underWay = new ArrayDeque<>();
    private boolean haveNews;

    Errands(Workshop workshop) {
        this.workshop = workshop;
    }

    /** Does nothing while others are being run, or too many have been. */
    void run(Set<PageId> pages) {
        if (!areRunning() && !pages.isEmpty() && workshop.errandPages.balance() >= pages.size()) {
            workshop.errandPages.spend(pages.size());
            wanted.addAll(pages);
        }
    }

    boolean areRunning() {
        return !wanted.isEmpty() || !underWay.isEmpty();
    }

    /** True once, when all have been read. */
    boolean haveEnded() {
        boolean ended = haveNews();
        haveNews &= !ended;
        return ended;
    }

    boolean haveNews() {
        return haveNews && !areRunning();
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
        return 0;
    }

    @Override
    public Path nextFile() {
        return workshop.fileOf(wanted.getFirst());
    }

    @Override
    public Optional<Loader.Run> next(Loader.CacheView cache, int mostBlocks) throws IOException {
        PageId first = wanted.removeFirst();
        if (!workshop.lacks(cache, first)) {
            return Optional.empty();
        }
        List<PageId> run = new ArrayList<>(List.of(first));
        for (PageId next = new PageId(first.relation(), first.block() + 1);
                run.size() < mostBlocks
                        && workshop.blockInFile(next) > 0
                        && wanted.remove(next)
                        && workshop.lacks(cache, next);
                next = new PageId(first.relation(), next.block() + 1)) {
            run.add(next);
        }
        underWay.add(run);
        workshop.totals.requests++;
        return Optional.of(new Loader.Run(workshop.fileOf(first), workshop.blockInFile(first), run.size()));
    }

    @Override
    public Tally tally() {
        return workshop.totals.tally;
    }

    @Override
    public void arrived(Loader.Run run) {
        underWay.remove().forEach(workshop.pages::noteCached);
        haveNews = true;
    }
}
