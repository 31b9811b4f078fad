package pgahead.pagecache;

import com.carrotsearch.hppc.LongHashSet;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import pgahead.experiment.sweep.Run;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Policy;
import pgahead.stream.engine.SegmentedFile;
import pgahead.stream.engine.Window;
import pgahead.stream.policy.AdaptivePolicy;
import pgahead.stream.policy.DeviceModel;
import pgahead.stream.reader.ReaderBuilder;
import pgahead.stream.reader.StreamReader;
import pgahead.util.Units;

/** Loads runs through one read stream that never ends, since it is asked only for blocks that are known; and sets through adaptive ones. */
public final class StreamLoader implements Loader, Loader.CacheView {
    private static final class Read {
        final OpenFiles.Place place;
        final int first;
        final int blocks;
        long startedNanos;

        Read(OpenFiles.Place place, Run run) {
            this.place = place;
            first = run.firstBlock();
            blocks = run.blocks();
        }
    }

    /** Each file is a segment of the stream's, with room for any number of blocks. */
    private static final long BLOCKS_PER_PLACE = 1L << 31;

    private static final int MAX_READS = 128;

    private final Consumer<String> notes;
    private final OpenFiles files = new OpenFiles();
    private final Deque<Read> unstarted = new ArrayDeque<>();
    private final Deque<Read> underWay = new ArrayDeque<>();
    private final LongHashSet blocksUnderWay = new LongHashSet();
    private final Set<Object> triedDevices = new HashSet<>();
    private final Map<Object, DeviceModel> models = new HashMap<>();

    private StreamReader reader;
    private ReadStream stream;
    private long namedBlock;

    public StreamLoader(Consumer<String> notes) throws IOException {
        this.notes = notes;
        reader = new ReaderBuilder().method(ReadMethod.FADVISE).build();
        stream = openStream(reader);
    }

    @Override
    public CacheView cache() {
        return this;
    }

    @Override
    public boolean lacks(Path file, int block) throws IOException {
        OpenFiles.Place place = files.open(file);
        return place != null
                && !blocksUnderWay.contains(inStream(place, block))
                && place.cached().mayLack(block);
    }

    @Override
    public int add(Run run) throws IOException {
        Read read = new Read(Objects.requireNonNull(files.open(run.file())), run);
        read.place.readsUnderWay++;
        unstarted.add(read);
        for (int index = 0; index < read.blocks; index++) {
            blocksUnderWay.add(inStream(read.place, read.first + index));
        }
        return read.place.cached().requestsFor(read.first, read.blocks);
    }

    @Override
    public long awaitOldest(Tally tally) throws IOException {
        if (underWay.isEmpty() && needsTrial(unstarted.getFirst().place)) {
            OpenFiles.Place place = unstarted.getFirst().place;
            BitSet uncached = new BitSet();
            unstarted.stream().filter(read -> read.place.equals(place)).forEach(read -> uncached.set(read.first));
            tryAdvice(place, uncached);
        }
        Read read = underWay.isEmpty() ? unstarted.getFirst() : underWay.getFirst();
        long failedBefore = tally.failedBlocks();
        for (int index = 0; index < read.blocks; index++) {
            take(stream, _ -> read.place, tally);
            blocksUnderWay.remove(inStream(read.place, read.first + index));
        }
        underWay.removeFirst();
        read.place.readsUnderWay--;
        tally.requests++;
        tally.bytesRead += (long) read.blocks * Units.BLOCK_BYTES;
        tally.failedRequests += tally.failedBlocks() > failedBefore ? 1 : 0;
        return System.nanoTime() - read.startedNanos;
    }

    /** The files become the segments of one long file, whose blocks are one bitmap. */
    @Override
    public void loadAll(List<FileBlocks> wanted, Tally tally) throws IOException {
        int wordsPerFile =
                wanted.stream().mapToInt(file -> file.blocks().length()).max().orElse(0) / Long.SIZE + 1;
        long[] words = new long[wanted.size() * wordsPerFile];
        List<OpenFiles.Place> places = new ArrayList<>();
        try {
            for (FileBlocks next : wanted) {
                OpenFiles.Place place = files.open(next.file());
                if (place == null) {
                    tally.missingBlocks += next.blocks().cardinality();
                } else {
                    if (needsTrial(place)) {
                        tryAdvice(place, next.blocks());
                    }
                    long[] own = next.blocks().toLongArray();
                    System.arraycopy(own, 0, words, places.size() * wordsPerFile, own.length);
                    place.readsUnderWay++;
                    places.add(place);
                }
            }
            if (!places.isEmpty()) {
                loadAll(places, wordsPerFile * Long.SIZE, BlockSource.of(BitSet.valueOf(words)), tally);
            }
        } finally {
            places.forEach(place -> place.readsUnderWay--);
        }
    }

    @Override
    public int mostReads() {
        return Math.min(MAX_READS, files.places.size());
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

    private void loadAll(List<OpenFiles.Place> places, int blocksPerFile, BlockSource blocks, Tally tally)
            throws IOException {
        DeviceModel model = models.computeIfAbsent(places.getFirst().device(), _ -> new DeviceModel());
        try (ReadStream all = open(
                reader, places, blocksPerFile, blocks, new AdaptivePolicy(model, Units.BLOCK_BYTES, blocks, true))) {
            while (take(all, block -> places.get((int) (block / blocksPerFile)), tally)) {
                // Each block is in the page cache once it is delivered.
            }
            tally.requests += all.statistics().requests();
            tally.bytesRead += all.statistics().bytes();
        }
    }

    /** Returns false at the stream's end. */
    private static boolean take(ReadStream from, LongFunction<OpenFiles.Place> placeOfBlock, Tally tally) {
        try {
            if (!from.next()) {
                return false;
            }
            tally.loadedBlocks++;
        } catch (EOFException truncatedMeanwhile) {
            tally.missingBlocks++;
        } catch (IOException failure) {
            tally.fail(
                    1,
                    CachedFile.describe(
                            failure, placeOfBlock.apply(from.block()).cached().path()));
        }
        return true;
    }

    private boolean needsTrial(OpenFiles.Place place) {
        return !files.adviceIsIgnored && !triedDevices.contains(place.device());
    }

    /** Threads work on every file system, so one that needs them decides for all. No read may have started. */
    private void tryAdvice(OpenFiles.Place place, BitSet uncached) throws IOException {
        Optional<Boolean> works = FadviseTrial.adviceWorks(place.cached(), uncached);
        works.ifPresent(_ -> triedDevices.add(place.device()));
        if (!works.orElse(true)) {
            files.adviceIsIgnored = true;
            notes.accept(FadviseTrial.noteOnIgnoring(place.cached()));
            closeStream();
            reader = new ReaderBuilder().method(ReadMethod.WORKER).build();
            stream = openStream(reader);
        }
    }

    private ReadStream openStream(StreamReader from) throws IOException {
        BlockSource named = request -> {
            request.block(namedBlock++);
            return true;
        };
        return open(from, files.places, BLOCKS_PER_PLACE, named, new StartAll());
    }

    private static ReadStream open(
            StreamReader from, List<OpenFiles.Place> places, long blocksPerFile, BlockSource blocks, Policy policy)
            throws IOException {
        SegmentedFile all = new SegmentedFile(places, blocksPerFile, Units.BLOCK_BYTES, false);
        return from.stream(
                all.fillingCacheWith(UnaryOperator.identity()), blocks, policy, _ -> from.openPrefetchMethod());
    }

    private void closeStream() throws IOException {
        try {
            stream.close();
        } finally {
            reader.close();
        }
    }

    private static long inStream(OpenFiles.Place place, int block) {
        return place.number * BLOCKS_PER_PLACE + block;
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
            for (Read read = unstarted.poll(); read != null; read = unstarted.poll()) {
                namedBlock = inStream(read.place, read.first);
                for (int index = 0; index < read.blocks; index++) {
                    if (!window.peek() || !window.take()) {
                        throw new IllegalStateException("more reads were added than the stream has room for");
                    }
                }
                read.startedNanos = System.nanoTime();
                underWay.add(read);
                window.start(read.blocks, Issue.AHEAD);
            }
        }

        @Override
        public void blockDelivered(Window window) {}
    }
}
