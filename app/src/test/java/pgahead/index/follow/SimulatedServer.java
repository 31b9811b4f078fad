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
import pgahead.index.backends.Backend;
import pgahead.index.backends.Backends;
import pgahead.index.backends.Sight;
import pgahead.index.btree.MadeUpIndex;
import pgahead.index.learn.LearnedIndexes;
import pgahead.index.learn.Learner;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.prefetch.PrefetchService;
import pgahead.prefetch.SimulatedHost;
import pgahead.prefetch.budget.Budgets;
import pgahead.stream.engine.Read;
import pgahead.util.FollowerLog;
import pgahead.util.Io;
import pgahead.util.LoadLimit;

/** Backends that scan on a simulated host, with a follower beside them. */
final class SimulatedServer implements Backends {
    static final long LATENCY_NANOS = 800_000;
    private static final long WORK_NANOS = 3_000;
    private static final ClusterFiles CLUSTER = new ClusterFiles(Path.of("/data"), 18, 1, 131_072);

    final List<String> log = new ArrayList<>();
    final SimulatedHost host;
    final ScanPredictor follower;
    final Set<Long> inSharedBuffers = new HashSet<>();

    /** When the last backend ended. */
    long endNanos;

    private final PrefetchService service;
    private final List<Reader> readers = new ArrayList<>();

    SimulatedServer(MadeUpIndex index, int channels, long memoryBytes) {
        host = new SimulatedHost(new SimulatedHost.Model("", LATENCY_NANOS / 1e3 - 30, channels, 1e9, 0, 5000), 1);
        FollowerLog lines = new FollowerLog(log::add, Duration.ofSeconds(1), host);
        Budgets budgets = new Budgets(LoadLimit.UNLIMITED, host, host);
        host.cachedFiles.add(CLUSTER.pathOf(MadeUpIndex.INDEX));
        budgets.of(CLUSTER.pathOf(MadeUpIndex.TABLE));
        LearnedIndexes learned = new LearnedIndexes(memoryBytes, host);
        Learner learner = new Learner(index, learned, RelationFile::locator, budgets::workFor, lines, host);
        follower = new ScanPredictor(
                new ScanPredictor.Parts(
                        CLUSTER,
                        this,
                        index,
                        budgets,
                        learned,
                        question ->
                                assertThatCode(() -> learner.answer(question)).doesNotThrowAnyException(),
                        RelationFile::locator),
                lines,
                host);
        service = host.serviceOf(follower, budgets);
    }

    /** Runs a backend for each list of blocks from a cold cache, and returns the nanoseconds until the last has ended. */
    long run(List<long[]> scans) throws IOException {
        host.evictAll();
        readers.clear();
        long startNanos = host.nanos();
        scans.forEach(blocks -> readers.add(new Reader(readers.size(), blocks)));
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
        return true;
    }

    @Override
    public List<Backend> survey() {
        return List.copyOf(readers.stream()
                .filter(reader -> reader.calls >= 4 && !reader.done)
                .toList());
    }

    @Override
    public long pauseNanos() {
        return 20_000_000;
    }

    @Override
    public void expectScans() {}

    @Override
    public void startOver() {
        throw new AssertionError("nothing failed");
    }

    private final class Reader implements Backend {
        final int pid;
        final long[] blocks;
        int next;
        long calls;
        long arrivalNanos;
        boolean done;

        Reader(int pid, long[] blocks) {
            this.pid = pid;
            this.blocks = blocks;
        }

        void step() {
            done = next == blocks.length;
            if (done) {
                endNanos = host.nanos();
                return;
            }
            long block = blocks[next++];
            if (!inSharedBuffers.contains(block)) {
                calls++;
                arrivalNanos = host.read(
                        pid, CLUSTER.pathOf(CLUSTER.fileOf(MadeUpIndex.TABLE, block)), block % CLUSTER.blocksPerFile());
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
        public long nanosPerRead() {
            return LATENCY_NANOS + host.extraNanos;
        }

        @Override
        public Optional<Read> awaitedRead() {
            return arrivalNanos > host.nanos()
                    ? Optional.of(new Read(MadeUpIndex.TABLE, blocks[next - 1]))
                    : Optional.empty();
        }

        @Override
        public long readCalls() {
            return calls;
        }

        @Override
        public Io.Supplier<List<RelationFile>> possibleIndexesOf(RelationFile table) {
            return () -> List.of(MadeUpIndex.INDEX);
        }

        @Override
        public void close() {}
    }
}
