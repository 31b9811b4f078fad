package pgahead.pagecache;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import pgahead.host.SystemFiles;
import pgahead.linux.IoVector;
import pgahead.stream.engine.FileHandle;
import pgahead.stream.engine.Read;
import pgahead.stream.method.CacheFiller;
import pgahead.stream.method.NativeFile;

/** A changing set of files, which one read stream takes for the segments of one file. For one thread. */
final class OpenFiles implements AutoCloseable {
    /** One segment of the stream's file, and the file that stands there now. */
    final class Place implements FileHandle {
        final int number;
        int readsUnderWay;
        private long openedNanos;
        private Object device = "";
        private @Nullable CachedFile cached;
        private @Nullable NativeFile source;
        private @Nullable FileHandle filler;

        private Place(int number) {
            this.number = number;
        }

        CachedFile cached() {
            return Objects.requireNonNull(cached);
        }

        /** Equal for the files of one file system. */
        Object device() {
            return device;
        }

        @Override
        public long read(Read read, IoVector scratch) {
            if (adviceIsIgnored || read.blocks() > 1) {
                return Objects.requireNonNull(filler).read(read, scratch);
            }
            // The advice has started the whole read, so waiting for its last byte will do, at a fraction of the cost.
            long result = cached().awaitByteBefore(read.positionBytes() + read.remainingBytes(), lastByte, scratch);
            return result > 0 ? read.remainingBytes() : result;
        }

        @Override
        public void advise(long offsetBytes, long bytes) {
            Objects.requireNonNull(filler).advise(offsetBytes, bytes);
        }

        @Override
        public long sizeBytes() throws IOException {
            return Objects.requireNonNull(filler).sizeBytes();
        }

        @Override
        public String name() {
            return cached().path().toString();
        }

        @Override
        public void close() {
            if (cached != null) {
                cached.close();
                cached = null;
            }
            if (source != null) {
                source.close();
                source = null;
            }
        }
    }

    /** Then a file is opened anew, which notices that it has grown, been replaced or been dropped. */
    private static final long LIFE_NANOS = Duration.ofSeconds(2).toNanos();

    /** A terabyte of tables. */
    private static final int MOST_FILES = 1024;

    /** Each takes two descriptors, and the rest of the process needs its share. */
    private static final int DESCRIPTORS_PER_FILE = 8;

    final List<Place> places = IntStream.range(
                    0,
                    Math.clamp(
                            SystemFiles.REAL.ownDescriptorLimit().orElse(Long.MAX_VALUE) / DESCRIPTORS_PER_FILE,
                            1,
                            MOST_FILES))
            .mapToObj(Place::new)
            .toList();

    /** Then reads are made by other threads, and in full. */
    volatile boolean adviceIsIgnored;

    private final MemorySegment lastByte = Arena.ofAuto().allocate(1);
    private final Deque<Place> free = new ArrayDeque<>(places);
    private final SequencedMap<Path, Place> oldestFirst = new LinkedHashMap<>();

    /** Given up, and to be closed once their reads have ended. */
    private final List<Place> retired = new ArrayList<>();

    /** Null if the file is not there. Some place must be without reads under way. */
    @Nullable
    Place open(Path file) throws IOException {
        Place place = oldestFirst.get(file);
        if (place != null) {
            return place;
        }
        while (free.isEmpty() && !oldestFirst.isEmpty()) {
            retired.add(oldestFirst.pollFirstEntry().getValue());
            closeOld();
        }
        CachedFile cached = CachedFile.open(file).orElse(null);
        if (cached == null) {
            return null;
        }
        place = free.getFirst();
        place.cached = cached;
        try {
            NativeFile source =
                    NativeFile.open(cached.reopenPath(), cached.path().toString(), false);
            place.source = source;
            place.device = Files.getAttribute(cached.reopenPath(), "unix:dev");
            source.disableKernelReadAhead();
            place.filler = CacheFiller.factory().apply(source);
        } catch (IOException failure) {
            place.close();
            throw failure;
        }
        place.openedNanos = System.nanoTime();
        oldestFirst.put(file, free.removeFirst());
        return place;
    }

    void closeOld() {
        while (!oldestFirst.isEmpty()
                && System.nanoTime() - oldestFirst.firstEntry().getValue().openedNanos > LIFE_NANOS) {
            retired.add(oldestFirst.pollFirstEntry().getValue());
        }
        for (Iterator<Place> each = retired.iterator(); each.hasNext(); ) {
            Place place = each.next();
            if (place.readsUnderWay == 0) {
                place.close();
                free.add(place);
                each.remove();
            }
        }
    }

    @Override
    public void close() {
        places.forEach(Place::close);
    }
}
