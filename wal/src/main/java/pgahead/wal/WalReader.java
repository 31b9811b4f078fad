package pgahead.wal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A cursor over the records of a write-ahead log, for one thread.
 *
 * {@snippet :
 * try (WalReader reader = WalReader.builder(Path.of("pg_wal")).open()) {
 *     while (reader.next()) {
 *         System.out.println(Lsn.format(reader.record().lsn()));
 *     }
 * }
 * }
 *
 * <p>It reads plain, gzip and {@code .partial} segments, across timelines. It only reads, keeps no file open between
 * calls, and needs the same small amount of memory for any record. Damage ends the log and throws nothing.
 */
public final class WalReader implements AutoCloseable {
    /** Says where to read. */
    public static final class Builder {
        private final List<Path> places = new ArrayList<>();
        private OptionalLong startLsn = OptionalLong.empty();
        private final List<Compression> compressions = new ArrayList<>(Compression.BUILT_IN);
        private TimelineChoice timeline = new TimelineChoice.Newest();

        private Builder(Path place) {
            places.add(place);
        }

        /** Adds a directory, such as an archive, for what the earlier ones lack. It need not exist yet. The first must be a directory too. */
        public Builder alsoIn(Path directory) {
            places.add(directory);
            return this;
        }

        /** Starts with the first record at or after this position; unless set, with the first that is there. */
        public Builder startAt(long lsn) {
            startLsn = OptionalLong.of(lsn);
            return this;
        }

        /** Follows the history of this timeline; unless set, that of the newest, also as newer ones appear. */
        public Builder timeline(long id) {
            timeline = new TimelineChoice.Fixed(id);
            return this;
        }

        /** Follows the newest timeline that a server could still switch to, once it has replayed timeline {@code id} up to {@code lsn}. */
        public Builder newestTimelineFrom(long id, long lsn) {
            timeline = new TimelineChoice.NewestReachable(id, lsn);
            return this;
        }

        /** Also reads files in this format. */
        public Builder decompressing(Compression format) {
            compressions.add(format);
            return this;
        }

        /**
         * Makes the reader.
         *
         * @throws WalException if there is no WAL there, or that of a version other than 13 to 19
         */
        public WalReader open() throws IOException {
            LogFiles files = places.size() == 1 && !Files.isDirectory(places.getFirst())
                    ? LogFiles.ofFile(places.getFirst(), compressions)
                    : LogFiles.ofDirectories(new Places(places, compressions), timeline);
            OptionalLong first = startLsn.isPresent() ? startLsn : files.outermostSegment(false);
            if (first.isEmpty()) {
                throw new WalException("no segment in " + places.getFirst() + " holds WAL of timeline "
                        + files.timeline() + " or its ancestors");
            }
            return new WalReader(files, first.getAsLong());
        }
    }

    private final LogFiles files;
    private final Pages pages;
    private final Records records;
    private long startLsn;
    private boolean hasRecord;
    private @Nullable WalEnd end;
    private List<Object> filesAtEnd = List.of();

    private WalReader(LogFiles files, long startLsn) {
        this.files = files;
        this.startLsn = startLsn;
        pages = new Pages(files);
        records = new Records(pages, files.format());
        records.seek(startLsn);
    }

    /** Starts a reader of one segment file, or of a directory of them. */
    public static Builder builder(Path fileOrDirectory) {
        return new Builder(fileOrDirectory);
    }

    /**
     * Moves to the next record. After false it may be called again, to tail a log that grows. Positions rise, unless a
     * new timeline turns out to branch off before records that were already returned: reading then goes back there.
     *
     * @return false if no further valid record is there now; {@link #end} says why
     */
    public boolean next() throws IOException {
        hasRecord = false;
        if (end != null && !resume(end)) {
            return false;
        }
        while (true) {
            if (records.read()) {
                if (!Lsn.isBefore(records.record.lsn, startLsn)) {
                    hasRecord = true;
                    return true;
                }
            } else if (!pages.doubtCopy()) {
                end = records.end();
                return false;
            }
        }
    }

    /**
     * The current record.
     *
     * @throws IllegalStateException unless {@link #next} has just returned true
     */
    public WalRecord record() {
        if (!hasRecord) {
            throw new IllegalStateException("there is no current record; call next() first");
        }
        return records.record;
    }

    /** Why {@link #next} has just returned false; otherwise empty. */
    public Optional<WalEnd> end() {
        return Optional.ofNullable(end);
    }

    /**
     * The start of the newest page that is there, found from headers alone; in a compressed segment, its first page. This lists
     * the directories.
     */
    public OptionalLong newestPageLsn() throws IOException {
        OptionalLong segmentLsn = files.outermostSegment(true);
        if (segmentLsn.isEmpty()) {
            return segmentLsn;
        }
        long newestPage = 0;
        for (LogFiles.Copy copy : files.copiesOf(segmentLsn.getAsLong())) {
            long low = 0;
            long high = copy.file().isCompressed()
                    ? 1
                    : segmentBytes() / files.format().pageBytes();
            while (high - low > 1) {
                long middle = (low + high) / 2;
                // One damaged header must not hide the pages after it.
                if (hasPage(copy, segmentLsn.getAsLong(), middle)
                        || hasPage(copy, segmentLsn.getAsLong(), middle + 1)) {
                    low = middle;
                } else {
                    high = middle;
                }
            }
            newestPage = Math.max(newestPage, low);
        }
        return OptionalLong.of(
                segmentLsn.getAsLong() + newestPage * files.format().pageBytes());
    }

    /** The major version of the server that wrote the log. */
    public int version() {
        return files.format().version();
    }

    /** The size of the log's segments. */
    public int segmentBytes() {
        return files.format().segmentBytes();
    }

    /** The timeline whose history is being followed. */
    public long timeline() {
        return files.timeline();
    }

    /** The timeline on which that history passes a position. */
    public long timelineAt(long lsn) {
        return files.timelineAt(lsn);
    }

    /** Which cluster wrote the log, as {@code pg_control_system()} shows it. */
    public long systemIdentifier() {
        return files.format().systemIdentifier();
    }

    @Override
    public void close() throws IOException {
        pages.close();
    }

    private boolean resume(WalEnd reached) throws IOException {
        pages.refresh();
        OptionalLong branchLsn = files.followNewTimeline();
        if (branchLsn.isPresent() && Lsn.isBefore(branchLsn.getAsLong(), records.nextLsn())) {
            startLsn = branchLsn.getAsLong();
            records.seek(startLsn);
        } else if (branchLsn.isEmpty() && !mayHaveGrown(reached)) {
            return false;
        }
        end = null;
        return true;
    }

    /** Getting back to the end in a compressed file means inflating all before it, which must not be done at every poll. */
    private boolean mayHaveGrown(WalEnd reached) throws IOException {
        List<Object> now = new ArrayList<>(List.of(reached));
        for (LogFiles.Copy copy : files.copiesOf(files.format().segmentOf(reached.faultLsn()))) {
            if (!copy.file().isCompressed()) {
                return true;
            }
            now.add(List.of(copy.file().path(), copy.file().path().toFile().length()));
        }
        boolean changed = now.size() > 1 && !now.equals(filesAtEnd);
        filesAtEnd = now;
        return changed;
    }

    private boolean hasPage(LogFiles.Copy copy, long segmentLsn, long index) throws IOException {
        byte[] header = new byte[PageHeader.SHORT_BYTES];
        long offset = index * files.format().pageBytes();
        copy.file().read(offset, header, header.length);
        return Lsn.isBefore(segmentLsn + offset, copy.endLsn())
                && files.format().isPage(segmentLsn + offset, header, 0);
    }
}
