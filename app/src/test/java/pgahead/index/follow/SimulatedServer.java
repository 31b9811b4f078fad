package pgahead.index.follow;

import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.stream.LongStream;
import pgahead.index.backends.Backend;
import pgahead.index.backends.Backends;
import pgahead.index.backends.Sight;
import pgahead.index.btree.BtreePage;
import pgahead.index.btree.MadeUpIndex;
import pgahead.index.learn.LearnedIndexes;
import pgahead.index.learn.Learner;
import pgahead.pagecache.Prefetcher;
import pgahead.postgres.datadir.RelationFile;
import pgahead.stream.engine.Clock;
import pgahead.stream.engine.Read;
import pgahead.util.FollowerLog;
import pgahead.util.Io;

/** Backends, a page cache and a disk on one simulated clock, with a follower beside them. */
final class SimulatedServer implements Clock, Backends, Prefetcher {
    static final long LATENCY_NANOS = 800_000;
    private static final long WORK_NANOS = 3_000;

    final List<String> log = new ArrayList<>();
    final IndexFollower follower;
    final Set<Long> inSharedBuffers = new HashSet<>();

    /** What is added to each read, by other users of the disk if there are any. */
    long queueNanos;

    int othersRequests;

    long prefetchedBlocks;
    long prefetchRequests;
    long longestReadNanos;

    private final Map<Long, Long> arrivalByBlock = new HashMap<>();
    private final PriorityQueue<Long> channelsFreeAt;
    private final Deque<long[]> startsAndEnds = new ArrayDeque<>();
    private final List<Reader> readers = new ArrayList<>();
    private long now;

    SimulatedServer(MadeUpIndex index, int channels, long memoryBytes) {
        channelsFreeAt = new PriorityQueue<>(Collections.nCopies(channels, 0L));
        FollowerLog lines = new FollowerLog(log::add, Duration.ofSeconds(1), this);
        LearnedIndexes learned = new LearnedIndexes(memoryBytes, this);
        Learner learner = new Learner(index, learned, RelationFile::locator, lines, this);
        follower = new IndexFollower(
                new IndexFollower.Parts(
                        this,
                        index,
                        this,
                        learned,
                        question ->
                                assertThatCode(() -> learner.answer(question)).doesNotThrowAnyException(),
                        RelationFile::locator),
                lines,
                this);
    }

    /** Runs a backend for each list of blocks from a cold cache, and returns the nanoseconds until the last has ended. */
    long run(List<long[]> scans) throws IOException {
        arrivalByBlock.clear();
        readers.clear();
        long start = now;
        scans.forEach(blocks -> readers.add(new Reader(readers.size(), blocks)));
        while (readers.stream().anyMatch(reader -> !reader.isDone())) {
            turn();
        }
        long nanos = readers.stream().mapToLong(reader -> reader.readyAt).max().orElseThrow() - start;
        for (long end = now + 2_000_000_000; now < end; ) {
            turn();
        }
        return nanos;
    }

    private void turn() throws IOException {
        long pause = follower.turn();
        sleepUntil(now + pause + 5_000);
    }

    private long submit(long first, int blocks, long at) {
        long end = Math.max(at, channelsFreeAt.remove()) + LATENCY_NANOS;
        channelsFreeAt.add(end);
        LongStream.range(first, first + blocks).forEach(block -> arrivalByBlock.put(block, end + queueNanos));
        longestReadNanos = Math.max(longestReadNanos, end - at);
        return end + queueNanos;
    }

    @Override
    public long nanos() {
        return now;
    }

    @Override
    public void sleepUntil(long deadlineNanos) {
        now = Math.max(now, deadlineNanos);
        readers.forEach(Reader::catchUp);
    }

    @Override
    public Sight sight() {
        return Sight.WATCHING_PROCESSES;
    }

    @Override
    public BtreePage.Habits habits() {
        return BtreePage.Habits.EVERY_ENTRY;
    }

    @Override
    public boolean isWorthSurveying() {
        return true;
    }

    @Override
    public List<Backend> survey() {
        return List.copyOf(readers.stream()
                .filter(reader -> reader.calls >= 4 && !reader.isDone())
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

    @Override
    public boolean lacks(RelationFile relation, long block) {
        return relation.equals(MadeUpIndex.TABLE) && !arrivalByBlock.containsKey(block);
    }

    @Override
    public void add(RelationFile relation, long firstBlock, int blocks) {
        prefetchedBlocks += blocks;
        prefetchRequests++;
        startsAndEnds.add(new long[] {now, submit(firstBlock, blocks, now)});
    }

    @Override
    public boolean isThrottled() {
        return false;
    }

    @Override
    public int readsUnderWay() {
        return startsAndEnds.size();
    }

    @Override
    public int readsUnderWay(long tablespace) {
        return startsAndEnds.size();
    }

    @Override
    public Ended awaitOldest() {
        long[] read = startsAndEnds.remove();
        sleepUntil(read[1]);
        return new Ended(MadeUpIndex.TABLE, now - read[0], Optional.empty());
    }

    @Override
    public OptionalLong requestsAtDisk(RelationFile relation) {
        return OptionalLong.of((long) readsUnderWay() + othersRequests);
    }

    @Override
    public void closeOldFiles() {}

    private final class Reader implements Backend {
        final int pid;
        final long[] blocks;
        int next;
        long calls;
        long readyAt = now;
        boolean waiting;

        Reader(int pid, long[] blocks) {
            this.pid = pid;
            this.blocks = blocks;
        }

        boolean isDone() {
            return next == blocks.length && readyAt <= now;
        }

        void catchUp() {
            while (next < blocks.length && readyAt <= now) {
                long block = blocks[next++];
                long arrival = 0;
                if (!inSharedBuffers.contains(block)) {
                    calls++;
                    arrival = arrivalByBlock.containsKey(block) ? arrivalByBlock.get(block) : submit(block, 1, readyAt);
                }
                waiting = arrival > readyAt;
                readyAt = Math.max(readyAt, arrival) + WORK_NANOS;
            }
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
            return LATENCY_NANOS + queueNanos;
        }

        @Override
        public Optional<Read> awaitedRead() {
            return waiting && readyAt - WORK_NANOS > now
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
