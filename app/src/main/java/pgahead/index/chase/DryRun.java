package pgahead.index.chase;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgahead.index.rows.Row;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;

/** One row of a route, walked as far as the page cache allows. That shows the rows that the backend has had, and the look-ups that it has not made. */
final class DryRun implements PageNeeds, Walker.Observer {
    record Visit(Node node, Row row, Span span) {}

    /** One row's look-up. */
    static final class Trial {
        final Link link;
        final Row row;
        final Span span;

        /** Of the inner rows that it reached. */
        final List<Long> blocks = new ArrayList<>();

        /** Where it ended for want of a page. */
        final List<PageId> lacking = new ArrayList<>(0);

        Trial(Link link, Row row, Span span) {
            this.link = link;
            this.row = row;
            this.span = span;
        }

        boolean isUntouched() {
            return blocks.isEmpty() && !lacking.isEmpty();
        }
    }

    private static final int MOST_PAGES = 1024;

    final List<Visit> visits = new ArrayList<>();
    final List<Trial> trials = new ArrayList<>();

    private final RelationPages pages;
    private final byte[] buffer;
    private final Deque<Trial> open = new ArrayDeque<>();
    private final List<PageId> lacking = new ArrayList<>(0);
    private int pagesAsked;

    DryRun(RelationPages pages, byte[] buffer) {
        this.pages = pages;
        this.buffer = buffer;
    }

    int pagesLacking() {
        return lacking.size();
    }

    int pagesAsked() {
        return pagesAsked;
    }

    /** Whether it would get further now. */
    boolean isOutdated() throws IOException {
        for (PageId page : lacking) {
            if (pages.isCached(page)) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void add(Span span, PageId page, Purpose purpose, double pagesBeyond, @Nullable Reader reader)
            throws IOException {
        if (pagesAsked++ >= MOST_PAGES) {
            return;
        }
        Trial trial = trialAround(span);
        if (!pages.isCached(page)) {
            lacking.add(page);
            if (trial != null) {
                trial.lacking.add(page);
            }
            return;
        }
        if (trial != null && page.relation().equals(trial.link.keys.table.file())) {
            trial.blocks.add(page.block());
        }
        if (reader != null && pages.read(page.relation(), page.block(), buffer)) {
            reader.read(buffer);
        }
    }

    @Override
    public boolean follows(Link link, Row row, Span span) {
        var _ = trialAround(span);
        trials.add(new Trial(link, row, span));
        open.push(trials.getLast());
        return true;
    }

    @Override
    public boolean wantsEveryRow() {
        return true;
    }

    @Override
    public void visited(Node node, Row row, Span span) {
        visits.add(new Visit(node, row, span));
    }

    /** The walk goes depth first and in order, so a look-up is over once a span lies beyond its own. */
    private @Nullable Trial trialAround(Span span) {
        while (!open.isEmpty() && open.getFirst().span.to() <= span.from()) {
            open.pop();
        }
        return open.peek();
    }
}
