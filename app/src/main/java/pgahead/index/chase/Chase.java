package pgahead.index.chase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgahead.index.btree.BtreePage;
import pgahead.index.btree.Descender;
import pgahead.index.catalog.Btree;
import pgahead.index.catalog.Table;
import pgahead.index.route.Route;
import pgahead.index.rows.Row;
import pgahead.index.rows.Value;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;

/**
 * What a query does with the rows of one scan, made out from the pages that it has to read. No plan or text is needed.
 *
 * <pre>
 *   route ──→ ticket's row ──link: account_id──→ leaf ──→ account's row ──link: region_id──→ leaf ──→ region's row
 * </pre>
 *
 * A join, a TOAST fetch and an UPDATE's index upkeep are all a {@link Link}: a value of one row is looked up in a B-tree. When the backend
 * reads a page that was not foreseen, the rows around its place are searched for a value that is in that page. Each hit speaks for a
 * {@link KeyGuess}, by as much as it is unlikely to be chance, and a guess that has gathered enough becomes a link.
 *
 * <p>A backend that is served is not seen, so a link starts out doing too little, and each further wait corrects it: it fetches more matches,
 * or its {@link Filter} lets more rows through. Doing too much shows only in the count of the backend's reads.
 */
public final class Chase {
    /** What all scans share. */
    public record Tools(RelationPages pages, Descender descender, KnownLinks known) {}

    private record Origin(Node node, int column, RelationFile index, int anchor) {}

    /** A match this unlikely arises by chance once in some thousand guesses. */
    private static final double CONVINCING_BITS = 20;

    /** For a link that an earlier scan had. */
    private static final double CONFIRMING_BITS = 4;

    private static final int MAX_LINKS = 32;
    private static final int MAX_DEPTH = 8;
    private static final int MAX_GUESSES = 512;

    private static final int MOST_STEPS_JUDGED = 64;
    private static final int ROWS_TO_RULE_OUT_UPKEEP = 4;
    private static final int WIDENING_FACTOR = 8;

    private final Route route;
    private final Node root;
    private final Tools tools;
    private final BtreePage.Habits habits;
    private final List<Link> links = new ArrayList<>();
    private final Map<Origin, KeyGuess> guesses = new HashMap<>();
    private final DryRuns dryRuns;
    private boolean hasChanged;

    public Chase(Route route, Table table, Tools tools, BtreePage.Habits habits) {
        this.route = route;
        this.tools = tools;
        this.habits = habits;
        root = new Node(table, 0);
        dryRuns = new DryRuns(route, root, tools, habits);
    }

    /** Adds the pages that the backend will read for that step, each once the one before has been read. */
    public void foresee(long step, PageNeeds needs) throws IOException {
        Walker.Observer chasing = new Walker.Observer() {
            @Override
            public boolean follows(Link link, Row row, Span span) {
                return link.filter.chases(row);
            }

            @Override
            public boolean wantsEveryRow() {
                return false;
            }

            @Override
            public void visited(Node node, Row row, Span span) {}
        };
        new Walker(tools.descender(), habits, needs, chasing).walk(route, step, root);
    }

    /** How many tables deep it looks ahead, beyond the scan's own. */
    public int depth() {
        int depth = 0;
        for (Link link : links) {
            depth = Math.max(depth, link.filter.isWorthChasing() ? link.to.depth : 0);
        }
        return depth;
    }

    public boolean leadsInto(RelationFile relation) {
        for (Link link : links) {
            if (relation.equals(link.keys.index.file()) || relation.equals(link.keys.table.file())) {
                return true;
            }
        }
        return false;
    }

    /** Tells queries apart that scan the same index. */
    public Set<RelationFile> indexesSearched() {
        return links.stream().map(link -> link.keys.index.file()).collect(Collectors.toSet());
    }

    /** The position of the known look-up that needs a page which is not yet cached, if there is one within a span. */
    public OptionalDouble recognise(PageId page, Span within) throws IOException {
        return leadsInto(page.relation())
                ? firstTrial(within, trial -> trial.lacking.contains(page), _ -> {})
                : OptionalDouble.empty();
    }

    /**
     * Looks for the row that led the backend to a page, within a span.
     *
     * @return its position, if the page is a link's
     */
    public OptionalDouble explain(MissedPage page, Span within) throws IOException {
        List<DryRun> runs = new ArrayList<>();
        OptionalDouble known = firstTrial(within, trial -> confirms(page, trial), runs::add);
        if (known.isPresent()) {
            return known;
        }
        KeyGuess best = weighGuesses(page, runs);
        if (best == null || links.size() >= MAX_LINKS || best.from.depth >= MAX_DEPTH) {
            return OptionalDouble.empty();
        }
        guesses.values()
                .removeIf(guess ->
                        guess.index.file().equals(best.index.file()) || guess.lastPosition == best.lastPosition);
        Link link = new Link(
                best,
                new Filter(tools.known()
                        .get(best)
                        .map(KnownLinks.Known::testedColumns)
                        .orElse(Set.of())));
        link.judgedPosition =
                best.awaited.getFirst().span().from() < (double) route.foundStep() && route.isReadPageByPage()
                        ? 0
                        : best.awaited.getFirst().span().from();
        best.awaited.forEach(visit -> {
            link.filter.countAwaited(visit.row());
            route.include((long) visit.span().from());
        });
        best.from.links.add(link);

        links.add(link);
        if (page.leafOf.isEmpty()) {
            widen(link);
        }
        changed();
        return OptionalDouble.of(best.lastPosition);
    }

    /**
     * Lets the filters learn from the rows before a position, all of whose misses must have been explained.
     *
     * @return whether what is foreseen has changed since the last call
     */
    public boolean settle(double position) throws IOException {
        double judged =
                links.stream().mapToDouble(link -> link.judgedPosition).min().orElse(position);
        boolean hasDoubts = links.stream().anyMatch(link -> !link.filter.chasesAll());
        if (hasDoubts && judged < position) {
            dryRuns.search(new Span(Math.max(judged, position - MOST_STEPS_JUDGED), position), run -> {
                for (DryRun.Trial trial : run.trials) {
                    if (trial.span.from() >= trial.link.judgedPosition
                            && trial.span.from() < position
                            && !route.isThoughtToSkip((long) trial.span.from())) {
                        trial.link.filter.countPassed(trial.row, !trial.isUntouched());
                    }
                }
                return false;
            });
        }
        for (Link link : links) {
            link.judgedPosition = Math.max(link.judgedPosition, position);
            hasChanged |= link.filter.refit();
        }
        boolean changed = hasChanged;
        hasChanged = false;
        return changed;
    }

    /** The backend has made far fewer reads than were made for it. What has been chased up to that position tells nothing more. */
    public void doubt(double position) {
        for (Link link : links) {
            link.filter.putOnProbation();
            link.judgedPosition = position;
            link.mostMatches = 0;
            link.isDoubted = true;
        }
        changed();
    }

    public void end() {
        links.forEach(tools.known()::put);
    }

    private boolean confirms(MissedPage page, DryRun.Trial trial) {
        KeyGuess keys = trial.link.keys;
        if (!page.id.relation().equals(page.leafOf.isPresent() ? keys.index.file() : keys.table.file())) {
            return false;
        }
        List<Row> inner = page.rowsWith(keys.index.tableColumns().get(keys.anchor), trial.row.value(keys.column));
        if (inner.isEmpty()
                || (page.leafOf.isEmpty()
                        && keys.from.table.file().equals(page.id.relation())
                        && trial.row.block() == page.id.block())) {
            return false;
        }
        boolean wasNotReached = page.leafOf.isEmpty() && !trial.blocks.contains(page.id.block());

        if ((wasNotReached || page.leafOf.isPresent()) && keys.narrow(trial.row, inner)) {
            changed();
        }
        // An UPDATE also visits a few rows that it finds in a full leaf, to see whether they are dead.
        boolean mayBeChance =
                wasNotReached && trial.link.isUpkeep() && ++trial.link.rowsAwaited < ROWS_TO_RULE_OUT_UPKEEP;
        if (wasNotReached
                && !mayBeChance
                && trial.blocks.size() >= trial.link.mostMatches
                && trial.link.mostMatches < Link.MAX_MATCHES) {
            widen(trial.link);
            changed();
        }
        return true;
    }

    /** The position of the first look-up that fits, which the backend is then known to have made. */
    private OptionalDouble firstTrial(Span within, Predicate<DryRun.Trial> fits, Consumer<DryRun> others)
            throws IOException {
        List<DryRun.Trial> found = new ArrayList<>(1);
        dryRuns.search(within, run -> {
            for (DryRun.Trial trial : run.trials) {
                if (fits.test(trial)) {
                    return found.add(trial);
                }
            }
            others.accept(run);
            return false;
        });
        for (DryRun.Trial trial : found) {
            trial.link.filter.countAwaited(trial.row);
            hasChanged |= route.include((long) trial.span.from());
        }
        return found.isEmpty()
                ? OptionalDouble.empty()
                : OptionalDouble.of(found.getFirst().span.from());
    }

    private void widen(Link link) {
        int known = link.isDoubted
                ? 0
                : tools.known()
                        .get(link.keys)
                        .map(KnownLinks.Known::mostMatches)
                        .orElse(0);
        link.mostMatches = Math.clamp((long) WIDENING_FACTOR * link.mostMatches, Math.max(1, known), Link.MAX_MATCHES);
    }

    /** Returns the guess that has become convincing, if any has. */
    private @Nullable KeyGuess weighGuesses(MissedPage page, List<DryRun> runs) {
        Map<Node, List<DryRun.Visit>> visitsByNode = new LinkedHashMap<>();
        runs.forEach(run -> run.visits.forEach(visit -> visitsByNode
                .computeIfAbsent(visit.node(), _ -> new ArrayList<>())
                .add(visit)));
        Set<KeyGuess> matched = new HashSet<>();
        for (Btree index : page.indexes()) {
            for (int anchor = 0; anchor < MissedPage.anchorsOf(index); anchor++) {
                Map<Value, List<Row>> inPage = page.rowsBy(index.tableColumns().get(anchor));
                for (Map.Entry<Node, List<DryRun.Visit>> visits : visitsByNode.entrySet()) {
                    BitSet columns = columnsAmong(inPage.keySet(), visits.getValue());
                    for (int column = columns.nextSetBit(0); column >= 0; column = columns.nextSetBit(column + 1)) {
                        weigh(page, index, new Origin(visits.getKey(), column, index.file(), anchor), visits.getValue())
                                .ifPresent(matched::add);
                    }
                }
            }
        }
        // A true link accounts for most misses of its relation, unless there are several.
        guesses.values()
                .removeIf(guess -> !matched.contains(guess)
                        && page.id.relation().equals(page.leafOf.isPresent() ? guess.index.file() : guess.table.file())
                        && --guess.bits <= 0);
        return matched.isEmpty()
                ? null
                : matched.stream()
                        .filter(guess -> guess.bits
                                >= (tools.known().get(guess).isPresent() ? CONFIRMING_BITS : CONVINCING_BITS))
                        .filter(guess -> guess.keyOf(guess.awaited.getLast().row()).length > 0)
                        .max(Comparator.<KeyGuess>comparingInt(guess -> guess.matches)
                                .thenComparing(guess -> tools.known().get(guess).isPresent())
                                .thenComparing(guess -> !guess.index.isPartial())
                                .thenComparingInt(guess ->
                                        guess.keyOf(guess.awaited.getLast().row()).length)
                                .thenComparing(guess -> guess.index.isUnique())
                                .thenComparingInt(guess -> -guess.from.depth)
                                .thenComparingInt(
                                        guess -> -guess.index.columns().size()))
                        .orElse(null);
    }

    private static BitSet columnsAmong(Set<Value> values, List<DryRun.Visit> visits) {
        BitSet columns = new BitSet();
        for (DryRun.Visit visit : visits) {
            for (int column = 0; column < visit.row().width(); column++) {
                if (values.contains(visit.row().value(column))) {
                    columns.set(column);
                }
            }
        }
        return columns;
    }

    private Optional<KeyGuess> weigh(MissedPage page, Btree index, Origin origin, List<DryRun.Visit> visits) {
        int innerColumn = index.tableColumns().get(origin.anchor());
        KeyGuess guess = guesses.get(origin);
        double lastPosition = guess == null ? Double.NEGATIVE_INFINITY : guess.lastPosition;
        DryRun.Visit first = null;
        int rowsBefore = 0;
        int runs = 0;
        Value before = Value.NULL;
        for (DryRun.Visit visit : visits) {
            Value value = visit.row().value(origin.column());
            boolean isInPage = !page.rowsWith(innerColumn, value).isEmpty()
                    && !(visit.row().block() == page.id.block()
                            && origin.node().table.file().equals(page.id.relation()));
            runs += isInPage && !value.equals(before) ? 1 : 0;
            before = value;
            if (first == null && visit.span().from() >= lastPosition) {
                rowsBefore++;
                first = isInPage ? visit : null;
            }
        }
        // A column of few values is in every page.
        if (first == null || runs > 2 + visits.size() / 16 || (guess == null && guesses.size() >= MAX_GUESSES)) {
            return Optional.empty();
        }
        guess = guesses.computeIfAbsent(
                origin, _ -> new KeyGuess(origin.node(), origin.column(), page.table, index, origin.anchor()));
        Value value = first.row().value(origin.column());
        guess.narrow(first.row(), page.rowsWith(innerColumn, value));
        if (guess.awaited.stream()
                .noneMatch(earlier -> earlier.row().value(origin.column()).equals(value))) {
            guess.bits += Math.max(
                    0, page.bitsFor(guess.awaited.isEmpty() ? visits.size() : rowsBefore - 1, index, origin.anchor()));
            guess.awaited.add(first);
        }
        guess.lastPosition = first.span().from();
        return Optional.of(guess);
    }

    private void changed() {
        hasChanged = true;
        dryRuns.forget();
    }
}
