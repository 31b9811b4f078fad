package pgahead.index.chase;

import java.io.IOException;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pgahead.index.btree.BtreePage;
import pgahead.index.route.Route;
import pgahead.index.rows.HeapPage;
import pgahead.index.rows.Row;
import pgahead.pagecache.PageId;
import pgahead.util.Units;

/** The {@link DryRun}s of a route's rows, kept for as long as they hold. */
final class DryRuns {
    /** In rows. It takes about a millisecond, and the next search goes on from what has been kept. */
    private static final int MOST_WORK = 1536;

    private static final int WORK_PER_PAGE = 6;
    private static final int MOST_RUNS_KEPT = 2048;
    private static final int MOST_PAGES_KEPT = 32;

    private final Route route;
    private final Node root;
    private final Chase.Tools tools;
    private final BtreePage.Habits habits;
    private final NavigableMap<Double, DryRun> byPosition = new TreeMap<>();
    private final NavigableMap<Long, List<Row>> rowsByStep = new TreeMap<>();
    private final byte[] buffer = new byte[Units.BLOCK_BYTES];
    private int work;

    DryRuns(Route route, Node root, Chase.Tools tools, BtreePage.Habits habits) {
        this.route = route;
        this.root = root;
        this.tools = tools;
        this.habits = habits;
    }

    /** Offers those of the rows within a span in their order, until one is accepted or that has been too much work. */
    void search(Span within, Predicate<DryRun> accepts) throws IOException {
        work = 0;
        for (long step = Math.max((long) within.from(), route.begin());
                (double) step < within.to() && step < route.end() && work < MOST_WORK;
                step++) {
            if (route.itemAt(step) != Route.EVERY_ITEM) {
                if (accepts.test(runOf(Span.ofStep(step), null))) {
                    return;
                }
                continue;
            }
            List<Row> rows = rowsAt(step);
            for (int index = 0; index < rows.size() && work < MOST_WORK; index++) {
                Span span = Span.ofStep(step).part(index, rows.size());
                if (span.to() > within.from()
                        && span.from() < within.to()
                        && accepts.test(runOf(span, rows.get(index)))) {
                    return;
                }
            }
        }
    }

    /** The plan has changed. */
    void forget() {
        byPosition.clear();
    }

    /** Without a row, it is the one that the span's step points to. */
    private DryRun runOf(Span span, @Nullable Row row) throws IOException {
        DryRun run = byPosition.get(span.from());
        work += run == null ? 0 : WORK_PER_PAGE * run.pagesLacking() / 2;
        if (run == null || run.isOutdated()) {
            run = new DryRun(tools.pages(), buffer);
            Walker walker = new Walker(tools.descender(), habits, run, run);
            if (row == null) {
                walker.walk(route, (long) span.from(), root);
            } else {
                walker.visit(root, row, span);
            }
            work += WORK_PER_PAGE * run.pagesAsked();
            byPosition.put(span.from(), run);
            if (byPosition.size() > MOST_RUNS_KEPT) {
                byPosition.pollFirstEntry();
            }
        }
        work += 1 + run.visits.size();
        return run;
    }

    private List<Row> rowsAt(long step) throws IOException {
        List<Row> rows = rowsByStep.get(step);
        long block = route.blockAt(step);
        work += rows == null ? WORK_PER_PAGE : 0;
        if (rows == null
                && tools.pages().isCached(new PageId(route.relation(), block))
                && tools.pages().read(route.relation(), block, buffer)) {
            rows = new HeapPage(buffer, block, root.table.columns()).rows();
            rowsByStep.put(step, rows);
            if (rowsByStep.size() > MOST_PAGES_KEPT) {
                rowsByStep.pollFirstEntry();
            }
        }
        return rows == null ? List.of() : rows;
    }
}
