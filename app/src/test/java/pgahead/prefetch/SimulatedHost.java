package pgahead.prefetch;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import pgahead.experiment.sweep.Run;
import pgahead.host.Volume;
import pgahead.pagecache.FileBlocks;
import pgahead.pagecache.Loader;
import pgahead.pagecache.Tally;
import pgahead.prefetch.budget.Budgets;
import pgahead.prefetch.budget.Meters;
import pgahead.stream.engine.Clock;
import pgahead.util.Io;
import pgahead.util.Units;

/** A seeded disk, a page cache and processes that read, on one simulated clock. One thread runs at a time. */
public final class SimulatedHost implements Clock, Meters {
    /** A read waits for its turn under the IOPS cap, then for a channel, then for the bus. Its latency varies by a fifth. */
    public record Model(String name, double latencyUs, int channels, double iops, double creditSeconds, double mbPerS) {
        @Override
        public String toString() {
            return name;
        }
    }

    /** Reads one block after another, at each of its depth's places. */
    public final class Application {
        public long reads;
        public long waitedNanos;
        private boolean stopped;

        public void stop() {
            stopped = true;
        }

        public double latencyNanos() {
            return (double) waitedNanos / (double) reads;
        }

        private void read(int blocks, long pauseNanos) {
            long startNanos = now;
            at(submit(APPLICATION_PID, blocks), () -> {
                reads++;
                waitedNanos += now - startNanos;
                at(now + pauseNanos, () -> {
                    if (!stopped) {
                        read(blocks, pauseNanos);
                    }
                });
            });
        }
    }

    private record Event(long nanos, long order, Runnable action, Semaphore sleeper) {}

    private record Block(Path file, long number) {}

    public static final Model CLOUD = new Model("cloud", 700, 64, 16_000, 0, 500);
    public static final Model SMALL = new Model("small", 700, 64, 3000, 0, 125);
    public static final Model BUCKET = new Model("with credit", 700, 64, 3000, 1, 125);
    public static final Model SATA = new Model("sata", 150, 8, 1e9, 0, 500);
    public static final Model HDD = new Model("hdd", 6000, 1, 1e9, 0, 180);
    public static final long SECOND = 1_000_000_000;
    private static final long APPLICATION_PID = -1;

    /** What is added to each read, as when the volume is changed. */
    public long extraNanos;

    public final Set<Path> cachedFiles = new HashSet<>();
    public boolean hasCounters = true;
    public long prefetchedBlocks;
    public long prefetchRequests;
    public long lastPrefetchNanos;
    public long longestReadNanos;

    private final Model model;
    private final SplittableRandom random;
    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::nanos).thenComparingLong(Event::order));
    private final PriorityQueue<Long> channelsFreeAt;
    private final Map<Block, Long> arrivals = new HashMap<>();
    private final Map<Long, Long> bytesByPid = new HashMap<>();
    private final ThreadLocal<Long> ownPid = ThreadLocal.withInitial(() -> 1000L);
    private Volume.Counters counters = Volume.Counters.NONE;
    private long now;
    private long order;
    private long admissionNanos;
    private long busFreeNanos;

    public SimulatedHost(Model model, long seed) {
        this.model = model;
        random = new SplittableRandom(seed);
        now = random.nextLong(100 * SECOND, 200 * SECOND);
        channelsFreeAt = new PriorityQueue<>(Collections.nCopies(model.channels(), 0L));
    }

    public Application application(int depth, int blocks, long pauseNanos) {
        Application application = new Application();
        IntStream.range(0, depth).forEach(_ -> application.read(blocks, pauseNanos));
        return application;
    }

    /** Starts a thread of a pgahead process, which runs while the others sleep. */
    public void spawn(long pid, Io.Action work) {
        Semaphore turn = new Semaphore(0);
        events.add(new Event(now, order++, null, turn));
        Thread.ofVirtual().start(() -> {
            turn.acquireUninterruptibly();
            ownPid.set(pid);
            try {
                work.run();
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            } finally {
                runEventsUntil(null);
            }
        });
    }

    public void at(long nanos, Runnable action) {
        events.add(new Event(Math.max(now, nanos), order++, action, null));
    }

    /** Returns when the block is there, which is now if it is cached. */
    public long read(long pid, Path file, long block) {
        return Math.max(now, arrivals.computeIfAbsent(new Block(file, block), _ -> submit(pid, 1)));
    }

    /** Returns when the read ends. */
    public long submit(long pid, int blocks) {
        long bytes = (long) blocks * Units.BLOCK_BYTES;
        long submitted = now;
        long start = Math.max(now, Math.max(admissionNanos, channelsFreeAt.remove()));
        admissionNanos = (long)
                (Math.max((double) admissionNanos, (double) start - 1e9 * model.creditSeconds()) + 1e9 / model.iops());
        long served = start + (long) (1e3 * model.latencyUs() * random.nextDouble(0.9, 1.1));
        busFreeNanos = Math.max(busFreeNanos, served) + (long) (1e3 * (double) bytes / model.mbPerS());
        channelsFreeAt.add(busFreeNanos);
        long end = busFreeNanos + extraNanos;
        bytesByPid.merge(pid, bytes, Long::sum);
        longestReadNanos = Math.max(longestReadNanos, end - submitted);
        at(end, () -> counters = counters.plus(new Volume.Counters(1, bytes, end - submitted, 0, 0)));
        return end;
    }

    public void write() {
        counters = counters.plus(new Volume.Counters(0, 0, 0, 1, Units.BLOCK_BYTES));
    }

    public boolean isCached(Path file, long block) {
        return cachedFiles.contains(file) || arrivals.getOrDefault(new Block(file, block), Long.MAX_VALUE) <= now;
    }

    /** Without a read. */
    public void cache(Path file, long block) {
        arrivals.put(new Block(file, block), now);
    }

    public void evictAll() {
        arrivals.clear();
    }

    /** As the kernel shows them. */
    public Volume.Counters counters() {
        return counters.minus(new Volume.Counters(0, 0, counters.readNanos() % 1_000_000, 0, 0));
    }

    public void sleep(long nanos) {
        sleepUntil(now + nanos);
    }

    @Override
    public long nanos() {
        return now;
    }

    @Override
    public void sleepUntil(long deadlineNanos) {
        Semaphore turn = new Semaphore(0);
        events.add(new Event(Math.max(now, deadlineNanos), order++, null, turn));
        runEventsUntil(turn);
    }

    @Override
    public Disk diskOf(Path directory) {
        return new Disk("simulated", () -> Optional.of(counters()).filter(_ -> hasCounters));
    }

    @Override
    public OptionalLong ownBytesRead() {
        return bytesReadBy(ownPid.get());
    }

    @Override
    public OptionalLong bytesReadBy(long pid) {
        return OptionalLong.of(bytesByPid.getOrDefault(pid, 0L));
    }

    public PrefetchService serviceOf(Predictor predictor, Budgets budgets) {
        return new PrefetchService(List.of(predictor), new SimulatedLoader(), budgets, this);
    }

    /** A turn takes some microseconds of its own. */
    public void turn(PrefetchService service) throws IOException {
        sleep(Math.min(service.turn(), SECOND) + 5_000);
    }

    private void runEventsUntil(Semaphore own) {
        Event next = events.remove();
        for (now = next.nanos(); next.sleeper() == null; now = next.nanos()) {
            next.action().run();
            next = events.remove();
        }
        next.sleeper().release();
        if (own != null) {
            own.acquireUninterruptibly();
        }
    }

    private final class SimulatedLoader implements Loader {
        private final Deque<long[]> startsAndEnds = new ArrayDeque<>();

        @Override
        public CacheView cache() {
            return (file, block) -> !cachedFiles.contains(file) && !arrivals.containsKey(new Block(file, block));
        }

        @Override
        public int add(Run run) {
            long end = submit(ownPid.get(), run.blocks());
            IntStream.range(0, run.blocks())
                    .forEach(index -> arrivals.put(new Block(run.file(), run.firstBlock() + index), end));
            prefetchedBlocks += run.blocks();
            prefetchRequests++;
            lastPrefetchNanos = now;
            startsAndEnds.add(new long[] {now, end});
            return 1;
        }

        @Override
        public long awaitOldest(Tally tally) {
            long[] read = startsAndEnds.remove();
            sleepUntil(read[1]);
            return now - read[0];
        }

        /** As deep as the adaptive policy begins. */
        @Override
        public void loadAll(List<FileBlocks> files, Tally tally) {
            for (FileBlocks next : files) {
                for (int first = next.blocks().nextSetBit(0); first >= 0; ) {
                    int end = Math.min(first + 32, next.blocks().nextClearBit(first));
                    add(new Run(next.file(), first, end - first));
                    if (startsAndEnds.size() == 32) {
                        awaitOldest(tally);
                    }
                    first = next.blocks().nextSetBit(end);
                }
            }
            while (!startsAndEnds.isEmpty()) {
                awaitOldest(tally);
            }
        }

        @Override
        public int mostReads() {
            return 128;
        }

        @Override
        public void closeOldFiles() {}

        @Override
        public void close() {}
    }
}
