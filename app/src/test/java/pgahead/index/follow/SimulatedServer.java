package pgahead.index.follow;

import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import pgahead.index.backends.Backend;
import pgahead.index.backends.Backends;
import pgahead.index.backends.Sight;
import pgahead.index.btree.MadeUpIndex;
import pgahead.index.catalog.Schema;
import pgahead.index.hnsw.HnswIndexes;
import pgahead.index.learn.LearnedIndexes;
import pgahead.index.learn.Learner;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.prefetch.PrefetchService;
import pgahead.prefetch.SimulatedHost;
import pgahead.prefetch.budget.Budgets;
import pgahead.util.FollowerLog;
import pgahead.util.Io;
import pgahead.util.LoadLimit;
import pgahead.util.Units;

/** Backends that read on a simulated host, with a follower beside them. */
final class SimulatedServer implements Backends {
    static final long LATENCY_NANOS = 800_000;
    static final ClusterFiles CLUSTER = new ClusterFiles(Path.of("/data"), 18, 1, 131_072);

    private static final long WORK_NANOS = 3_000;

    final List<String> log = new ArrayList<>();
    final SimulatedHost host;
    final ScanPredictor follower;
    final Set<PageId> inSharedBuffers = new HashSet<>();

    /** When the last backend ended. */
    long endNanos;

    /** The blocks that the backends have had to ask the kernel for. */
    long neededBlocks;

    /** Whether a backend waits for its client before each read. */
    boolean runsShortStatements;

    private final PrefetchService service;
    private final List<Reader> readers = new ArrayList<>();
    private final List<RelationFile> relations;

    /** Without a catalog, so that the index has to be learned. Its own pages are always cached. */
    SimulatedServer(MadeUpIndex index, int channels, long memoryBytes) {
        this(_ -> index, Schema.UNKNOWN, List.of(MadeUpIndex.INDEX), channels, memoryBytes);
        host.cachedFiles.add(CLUSTER.pathOf(MadeUpIndex.INDEX));
    }

    SimulatedServer(
            Function<Predicate<PageId>, RelationPages> pagesWith,
            Schema schema,
            List<RelationFile> relations,
            int channels,
            long memoryBytes) {
        this.relations = relations;
        host = new SimulatedHost(new SimulatedHost.Model("", LATENCY_NANOS / 1e3 - 30, channels, 1e9, 0, 5000), 1);
        RelationPages pages =
                pagesWith.apply(page -> host.isCached(pathOf(page), page.block() % CLUSTER.blocksPerFile()));
        FollowerLog lines = new FollowerLog(log::add, Duration.ofSeconds(1), host);
        Budgets budgets = new Budgets(LoadLimit.UNLIMITED, host, host);
        budgets.of(CLUSTER.pathOf(MadeUpIndex.TABLE));
        LearnedIndexes learned = new LearnedIndexes(memoryBytes, host);
        Learner learner = new Learner(pages, learned, RelationFile::locator, budgets::workFor, lines, host);
        follower = new ScanPredictor(
                new ScanPredictor.Parts(
                        CLUSTER,
                        this,
                        pages,
                        budgets,
                        _ -> schema,
                        List.of(new HnswIndexes(log::add, RelationFile::locator)),
                        learned,
                        question ->
                                assertThatCode(() -> learner.answer(question)).doesNotThrowAnyException(),
                        RelationFile::locator),
                lines,
                host);
        service = host.serviceOf(follower, budgets);
    }

    static Path pathOf(PageId page) {
        return CLUSTER.pathOf(CLUSTER.fileOf(page.relation(), page.block()));
    }

    /** Runs a backend for each list of the table's blocks from a cold cache, and returns the nanoseconds until the last has ended. */
    long run(List<long[]> scans) throws IOException {
        host.evictAll();
        return runAsItIs(scans.stream()
                .map(blocks -> LongStream.of(blocks)
                        .mapToObj(block -> new PageId(MadeUpIndex.TABLE, block))
                        .toList())
                .toList());
    }

    long runAsItIs(List<List<PageId>> queries) throws IOException {
        readers.clear();
        long startNanos = host.nanos();
        queries.forEach(pages -> readers.add(new Reader(readers.size(), pages)));
        readers.forEach(Reader::step);
        while (readers.stream().anyMatch(reader -> !reader.done)
                || host.nanos() < endNanos + 2 * SimulatedHost.SECOND) {
            host.turn(service);
        }
        return endNanos - startNanos;
    }

    @Override
    public Sight sight() {
        return Sight.WATCHING_PROCESSES;
    }

    @Override
    public boolean isStandby() {
        return true;
    }

    @Override
    public boolean isWorthSurveying() {
        return readers.stream().anyMatch(reader -> !reader.done);
    }

    @Override
    public List<Backend> survey(boolean isEager) {
        return List.copyOf(readers.stream()
                .filter(reader -> (isEager || (reader.calls >= 4 && !runsShortStatements)) && !reader.done)
                .toList());
    }

    @Override
    public long pauseNanos(boolean isEager) {
        return isEager && isWorthSurveying() ? 1_000_000 : 20_000_000;
    }

    @Override
    public long readsAwaited() {
        return 0;
    }

    @Override
    public void expectScans() {}

    @Override
    public void startOver() {
        throw new AssertionError("nothing failed");
    }

    private final class Reader implements Backend {
        final int pid;
        final List<PageId> pages;
        int next;
        long calls;
        long arrivalNanos;
        boolean done;

        Reader(int pid, List<PageId> pages) {
            this.pid = pid;
            this.pages = pages;
        }

        void step() {
            done = next == pages.size();
            if (done) {
                endNanos = host.nanos();
                return;
            }
            PageId page = pages.get(next++);
            if (!inSharedBuffers.contains(page)) {
                calls++;
                neededBlocks++;
                arrivalNanos = host.read(pid, pathOf(page), page.block() % CLUSTER.blocksPerFile());
            }
            host.at(Math.max(host.nanos(), arrivalNanos) + WORK_NANOS, this::step);
        }

        @Override
        public long pid() {
            return pid;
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
        public Optional<PageId> awaitedRead() {
            return arrivalNanos > host.nanos() ? Optional.of(pages.get(next - 1)) : Optional.empty();
        }

        @Override
        public long readCalls() {
            return calls;
        }

        @Override
        public long goingOnNanos() {
            return done ? 0 : 5_000_000;
        }

        @Override
        public long diskBlocks() {
            return host.bytesReadBy(pid).orElseThrow() / Units.BLOCK_BYTES;
        }

        @Override
        public long sleeps() {
            return diskBlocks() + (runsShortStatements ? calls : 0);
        }

        @Override
        public Io.Supplier<List<RelationFile>> possibleIndexesOf(RelationFile table) {
            return () -> relations;
        }

        @Override
        public List<RelationFile> openRelations() {
            return relations;
        }

        @Override
        public void close() {}
    }
}
