package pgahead.index.rehearsal;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import pgahead.index.backends.Backend;
import pgahead.index.backends.Backends;
import pgahead.index.backends.Sight;
import pgahead.index.follow.IndexStatus;
import pgahead.index.follow.ScanPredictor;
import pgahead.index.learn.LearnedIndexes;
import pgahead.pagecache.Loader;
import pgahead.pagecache.PageId;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.prefetch.Forecast;
import pgahead.prefetch.budget.Budgets;
import pgahead.stream.engine.Clock;
import pgahead.util.FollowerLog;
import pgahead.util.Io;
import pgahead.util.LoadLimit;

/**
 * Follows made-up queries in memory, on a clock of its own, so that the JVM has compiled what following takes before the first real one
 * comes. Without that, the first scans gain about half as much.
 */
public final class Rehearsal implements Backends, Backend, Clock {
    private record Arrival(Forecast forecast, Loader.Run run) {}

    private static final int ROWS = 24_000;
    private static final int ROUNDS = 2;
    private static final int READS_AT_ONCE = 8;
    private static final long READ_NANOS = 1_000_000;

    private static final long QUIET_NANOS = 2_000_000_000;

    private final MadeUpQueries queries = new MadeUpQueries(ROWS);
    private final Map<Path, RelationFile> relationsByPath = new HashMap<>();
    private final Set<PageId> cached = new HashSet<>();
    private final Set<PageId> asked = new HashSet<>();
    private final Deque<PageId> coming = new ArrayDeque<>();
    private final List<Arrival> underWay = new ArrayList<>();
    private final ScanPredictor predictor;
    private Optional<PageId> awaited = Optional.empty();
    private long calls;
    private long nanos;

    /** It touches none of the cluster's files. */
    public Rehearsal(ClusterFiles cluster) {
        MadeUpPages pages = new MadeUpPages(queries.tables(), cached::contains);
        openRelations().forEach(file -> relationsByPath.put(cluster.pathOf(file), file));
        predictor = new ScanPredictor(
                new ScanPredictor.Parts(
                        cluster,
                        this,
                        pages,
                        new Budgets(LoadLimit.UNLIMITED),
                        _ -> pages.schema,
                        List.of(),
                        new LearnedIndexes(0, this),
                        _ -> {},
                        RelationFile::locator),
                new FollowerLog(_ -> {}, Duration.ofSeconds(1), this),
                this);
    }

    public IndexStatus play() throws IOException {
        for (int round = 0; round < ROUNDS; round++) {
            int first = round * ROWS / ROUNDS;
            for (int scan = 0; scan < 4; scan++) {
                follow(queries.indexScan(MadeUpQueries.RANK, first + 1000 * scan, 30, _ -> List.of()));
            }
            follow(queries.indexScan(MadeUpQueries.RANK, first, 100, queries::customerOf));
            follow(queries.indexScan(
                    MadeUpQueries.RANK,
                    first,
                    100,
                    order -> queries.orders.value(order, MadeUpQueries.STATE) < 3
                            ? queries.customerOf(order)
                            : List.of()));
            follow(queries.bitmapScan(first, 150, queries::customerOf));
            follow(queries.indexScan(MadeUpQueries.ID, first, 60, queries::upkeepOf));
        }
        predictor.startOver();
        return predictor.status();
    }

    /** In each turn the backend's read ends, and so do those that were made for it. */
    private void follow(List<PageId> query) throws IOException {
        nanos += QUIET_NANOS;
        predictor.observe();
        cached.clear();
        asked.clear();
        coming.addAll(new LinkedHashSet<>(query));
        do {
            awaited.ifPresent(cached::add);
            do {
                awaited = Optional.ofNullable(coming.poll());
                calls++;
            } while (awaited.filter(cached::contains).isPresent());
            for (Arrival arrival : underWay) {
                cached.addAll(pagesOf(arrival.run()));
                arrival.forecast().arrived(arrival.run());
            }
            underWay.clear();
            nanos += READ_NANOS;
            predictor.observe();
            for (Forecast forecast : predictor.forecasts()) {
                issue(forecast);
            }
        } while (awaited.isPresent() || !underWay.isEmpty());
    }

    private void issue(Forecast forecast) throws IOException {
        while (forecast.state() == Forecast.State.NEEDED && underWay.size() < READS_AT_ONCE) {
            forecast.next(this::lacks, READS_AT_ONCE).ifPresent(run -> {
                asked.addAll(pagesOf(run));
                underWay.add(new Arrival(forecast, run));
            });
        }
    }

    private boolean lacks(Path file, int block) {
        PageId page = pagesOf(new Loader.Run(file, block, 1)).getFirst();
        return !cached.contains(page) && !asked.contains(page);
    }

    private List<PageId> pagesOf(Loader.Run run) {
        RelationFile relation = Objects.requireNonNull(relationsByPath.get(run.file()));
        return IntStream.range(run.firstBlock(), run.firstBlock() + run.blocks())
                .mapToObj(block -> new PageId(relation, block))
                .toList();
    }

    @Override
    public long nanos() {
        return nanos;
    }

    @Override
    public void sleepUntil(long deadlineNanos) {
        nanos = Math.max(nanos, deadlineNanos);
    }

    @Override
    public Optional<PageId> awaitedRead() {
        return awaited;
    }

    @Override
    public long readCalls() {
        return calls;
    }

    @Override
    public long goingOnNanos() {
        return 0;
    }

    @Override
    public long diskBlocks() {
        return calls;
    }

    @Override
    public long sleeps() {
        return 0;
    }

    @Override
    public long pid() {
        return ProcessHandle.current().pid();
    }

    @Override
    public boolean isParallelWorker() {
        return false;
    }

    @Override
    public boolean isAutovacuum() {
        return false;
    }

    @Override
    public Io.Supplier<List<RelationFile>> possibleIndexesOf(RelationFile table) {
        return this::openRelations;
    }

    @Override
    public List<RelationFile> openRelations() {
        return queries.tables().stream()
                .flatMap(table -> table.files().stream())
                .toList();
    }

    @Override
    public Sight sight() {
        return Sight.WATCHING_PROCESSES;
    }

    @Override
    public boolean isStandby() {
        return false;
    }

    @Override
    public boolean isWorthSurveying() {
        return awaited.isPresent();
    }

    @Override
    public List<Backend> survey(boolean isEager) {
        return List.of(this);
    }

    @Override
    public long pauseNanos(boolean isEager) {
        return 2_000_000;
    }

    @Override
    public long readsAwaited() {
        return 0;
    }

    @Override
    public void expectScans() {}

    @Override
    public void startOver() {}

    @Override
    public void close() {}
}
