package pgahead.pagecache;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import pgahead.host.SystemFiles;
import pgahead.host.Volume;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Policy;
import pgahead.stream.engine.RateLimiter;
import pgahead.stream.engine.SegmentedFile;
import pgahead.stream.engine.Window;
import pgahead.stream.reader.ReaderBuilder;
import pgahead.stream.reader.StreamReader;
import pgahead.util.Units;

/** Prefetches through one read stream that never ends, since it is asked only for blocks that are known. */
public final class StreamPrefetcher implements Prefetcher, AutoCloseable {
    /** Its first block is numbered as in the stream's file. */
    private static final class Run {
        final RelationFile relation;
        final OpenFiles.Place place;
        final long first;
        final int blocks;
        long startedNanos;

        Run(RelationFile relation, OpenFiles.Place place, long first, int blocks) {
            this.relation = relation;
            this.place = place;
            this.first = first;
            this.blocks = blocks;
        }
    }

    public static final int MAX_READS = 128;

    private final ClusterFiles cluster;
    private final RateLimiter limiter;
    private final Consumer<String> notes;
    private final OpenFiles files;
    private final Deque<Run> unstarted = new ArrayDeque<>();
    private final Deque<Run> underWay = new ArrayDeque<>();
    private final Set<Long> blocksUnderWay = new HashSet<>();
    private final Set<Long> triedTablespaces = new HashSet<>();
    private final Map<Long, Integer> readsByTablespace = new HashMap<>();

    private StreamReader reader;
    private ReadStream stream;
    private long namedBlock;

    public StreamPrefetcher(ClusterFiles cluster, RateLimiter limiter, Consumer<String> notes) throws IOException {
        this.cluster = cluster;
        this.limiter = limiter;
        this.notes = notes;
        files = new OpenFiles(cluster);
        reader = new ReaderBuilder().method(ReadMethod.FADVISE).build();
        stream = openStream(reader);
    }

    @Override
    public boolean lacks(RelationFile relation, long block) throws IOException {
        OpenFiles.Place place = files.open(cluster.fileOf(relation, block));
        return place != null
                && !blocksUnderWay.contains(inStream(place, block))
                && place.cached().mayLack(inFile(block));
    }

    @Override
    public void add(RelationFile relation, long firstBlock, int blocks) throws IOException {
        int inOneFile = Math.min(blocks, cluster.blocksPerFile() - inFile(firstBlock));
        OpenFiles.Place place = files.open(cluster.fileOf(relation, firstBlock));
        if (place != null) {
            limiter.acquire(
                    place.cached().requestsFor(inFile(firstBlock), inOneFile), (long) inOneFile * Units.BLOCK_BYTES);
            Run run = new Run(relation, place, inStream(place, firstBlock), inOneFile);
            place.readsUnderWay++;
            readsByTablespace.merge(relation.tablespace(), 1, Integer::sum);
            unstarted.add(run);
            for (int index = 0; index < run.blocks; index++) {
                blocksUnderWay.add(run.first + index);
            }
        }
        if (inOneFile < blocks) {
            add(relation, firstBlock + inOneFile, blocks - inOneFile);
        }
    }

    @Override
    public boolean isThrottled() {
        return limiter.isBusy();
    }

    @Override
    public int readsUnderWay() {
        return unstarted.size() + underWay.size();
    }

    @Override
    public int readsUnderWay(long tablespace) {
        return readsByTablespace.getOrDefault(tablespace, 0);
    }

    @Override
    public Ended awaitOldest() throws IOException {
        if (underWay.isEmpty() && !files.adviceIsIgnored) {
            tryAdvice(unstarted.getFirst());
        }
        Run run = underWay.isEmpty() ? unstarted.getFirst() : underWay.getFirst();
        Optional<String> failure = Optional.empty();
        for (int index = 0; index < run.blocks; index++) {
            try {
                stream.next();
            } catch (EOFException truncatedMeanwhile) {
                // Nobody will want the block.
            } catch (IOException unreadable) {
                failure = Optional.of("cannot read " + run.place.name()
                        + String.valueOf(unreadable.getMessage()).replaceFirst("^.*: ", ": "));
            }
            blocksUnderWay.remove(run.first + index);
        }
        underWay.removeFirst();
        run.place.readsUnderWay--;
        readsByTablespace.merge(run.relation.tablespace(), -1, Integer::sum);
        return new Ended(run.relation, System.nanoTime() - run.startedNanos, failure);
    }

    @Override
    public OptionalLong requestsAtDisk(RelationFile relation) {
        try {
            return Volume.holding(cluster.pathOf(relation).toRealPath(), SystemFiles.REAL)
                    .requestsInFlight();
        } catch (IOException dropped) {
            return OptionalLong.empty();
        }
    }

    @Override
    public void closeOldFiles() {
        files.closeOld();
    }

    @Override
    public void close() throws IOException {
        try (files) {
            closeStream();
        }
    }

    /** Threads work on every file system, so one that needs them decides for all. */
    private void tryAdvice(Run first) throws IOException {
        if (triedTablespaces.contains(first.relation.tablespace())) {
            return;
        }
        BitSet uncached = new BitSet();
        unstarted.stream().filter(run -> run.place.equals(first.place)).forEach(run -> uncached.set(inFile(run.first)));
        Optional<Boolean> works = FadviseTrial.adviceWorks(first.place.cached(), uncached);
        works.ifPresent(_ -> triedTablespaces.add(first.relation.tablespace()));
        if (!works.orElse(true)) {
            files.adviceIsIgnored = true;
            notes.accept(FadviseTrial.noteOnIgnoring(first.place.cached()));
            closeStream();
            reader = new ReaderBuilder().method(ReadMethod.WORKER).build();
            stream = openStream(reader);
        }
    }

    private ReadStream openStream(StreamReader from) throws IOException {
        SegmentedFile all = new SegmentedFile(files.places, cluster.blocksPerFile(), Units.BLOCK_BYTES, false);
        return from.stream(
                all.fillingCacheWith(UnaryOperator.identity()),
                request -> {
                    request.block(namedBlock++);
                    return true;
                },
                new StartAll());
    }

    private void closeStream() throws IOException {
        try {
            stream.close();
        } finally {
            reader.close();
        }
    }

    private int inFile(long block) {
        return (int) (block % cluster.blocksPerFile());
    }

    private long inStream(OpenFiles.Place place, long block) {
        return (long) place.number * cluster.blocksPerFile() + inFile(block);
    }

    /** The caller has chosen the reads and their number, so each starts at the first chance. */
    private final class StartAll implements Policy {
        @Override
        public int maxDepth() {
            return 2 * MAX_READS;
        }

        @Override
        public void blockWanted(Window window) {
            try {
                begin(window);
                window.submit();
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }

        @Override
        public void begin(Window window) throws IOException {
            for (Run run = unstarted.poll(); run != null; run = unstarted.poll()) {
                namedBlock = run.first;
                for (int index = 0; index < run.blocks; index++) {
                    if (!window.peek() || !window.take()) {
                        throw new IllegalStateException("more reads were added than the stream has room for");
                    }
                }
                run.startedNanos = System.nanoTime();
                underWay.add(run);
                window.start(run.blocks, Issue.AHEAD);
            }
        }

        @Override
        public void blockDelivered(Window window) {}
    }
}
