package pgahead.wal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the files that hold each segment of one line of history, in one file or in some directories. */
final class LogFiles {
    /** A file whose header says that it holds a segment; what lies from {@code endLsn} on is another history's. */
    record Copy(LogFile file, long endLsn) {}

    /** Timelines are numbered in sequence, but a standby is not sent the history of every abandoned one. */
    private static final int TIMELINES_PROBED = 3;

    private final Places places;
    private final @Nullable Path onlyFile;
    private final LogFormat format;
    private final TimelineChoice choice;
    private final Set<Long> rejectedTimelines = new HashSet<>();
    private List<Timeline> lineage;

    private LogFiles(
            Places places, @Nullable Path onlyFile, LogFormat format, List<Timeline> lineage, TimelineChoice choice) {
        this.places = places;
        this.onlyFile = onlyFile;
        this.format = format;
        this.lineage = lineage;
        this.choice = choice;
    }

    static LogFiles ofFile(Path path, List<Compression> compressions) throws IOException {
        Places places = new Places(List.of(), compressions);
        if (!Files.isRegularFile(path)) {
            throw Files.exists(path)
                    ? new WalException(path + " is neither a file nor a directory")
                    : new NoSuchFileException(path.toString());
        }
        byte[] header = places.open(path).header();
        LogFormat format = LogFormat.of(header)
                .orElseThrow(
                        () -> new WalException(path + " does not start as a WAL segment does, " + places.formats()))
                .requireKnown(path);
        Optional<SegmentName> name = places.segmentNameOf(path);
        if (name.isPresent() && name.get().startLsn(format.segmentBytes()) != PageHeader.lsn(header, 0)) {
            throw new WalException(
                    path + " is a recycled segment that has not been written again: it holds the old WAL of "
                            + Lsn.format(PageHeader.lsn(header, 0)));
        }
        long timeline = name.map(SegmentName::timeline).orElse(Integer.toUnsignedLong(Bytes.i32(header, 4)));
        return new LogFiles(
                places,
                path,
                format,
                List.of(new Timeline(timeline, 0, Timeline.OPEN)),
                new TimelineChoice.Fixed(timeline));
    }

    /** The first directory that has a segment decides which cluster's log this is. */
    static LogFiles ofDirectories(Places places, TimelineChoice choice) throws IOException {
        TreeSet<Long> timelines = new TreeSet<>();
        LogFormat format = null;
        for (Path directory : places.directories) {
            List<Path> segments = new ArrayList<>();
            for (Path path : places.list(directory)) {
                String name = String.valueOf(path.getFileName());
                Optional<SegmentName> segment = places.segmentNameOf(path);
                if (segment.isPresent()) {
                    segments.add(path);
                    timelines.add(segment.get().timeline());
                } else if (name.matches("[0-9A-F]{8}\\.history(\\.\\w+)?")) {
                    timelines.add(Long.parseLong(name.substring(0, 8), 16));
                }
            }
            format = format != null ? format : firstFormat(places, segments);
        }
        if (format == null) {
            throw new WalException("there is no WAL segment, " + places.formats() + ", in "
                    + places.directories.stream().map(Path::toString).collect(Collectors.joining(" or "))
                    + ". The repositories of backup tools, such as pgBackRest, Barman and WAL-G, are not read");
        }
        long id = firstTimeline(places, timelines, choice);
        List<Timeline> lineage = places.lineageOf(id);
        // Without a history, each segment comes from the newest timeline that has it.
        return new LogFiles(
                places,
                null,
                format,
                !lineage.isEmpty()
                        ? lineage
                        : Stream.concat(Stream.of(id), timelines.headSet(id, false).reversed().stream())
                                .map(known -> new Timeline(known, 0, Timeline.OPEN))
                                .toList(),
                choice);
    }

    private static long firstTimeline(Places places, NavigableSet<Long> timelines, TimelineChoice choice)
            throws IOException {
        return switch (choice) {
            case TimelineChoice.Fixed(long id) -> id;
            case TimelineChoice.Newest _ -> timelines.last();
            case TimelineChoice.NewestReachable(long id, long _) -> {
                for (long newer : timelines.tailSet(id, false).reversed()) {
                    if (choice.allows(places.lineageOf(newer), id)) {
                        yield newer;
                    }
                }
                yield id;
            }
        };
    }

    LogFormat format() {
        return format;
    }

    long timeline() {
        return lineage.getFirst().id();
    }

    long timelineAt(long lsn) {
        return lineage.stream()
                .filter(part -> !Lsn.isBefore(lsn, part.beginLsn()))
                .findFirst()
                .orElseThrow()
                .id();
    }

    /** The newest timeline's first: its copy of the segment with the switch has both parts. */
    List<Copy> copiesOf(long segmentLsn) throws IOException {
        List<Copy> copies = new ArrayList<>();
        if (onlyFile != null) {
            add(onlyFile, segmentLsn, Timeline.OPEN, copies);
        }
        for (Timeline timeline : lineage) {
            if (!Lsn.isBefore(segmentLsn, format.segmentOf(timeline.beginLsn()))
                    && Lsn.isBefore(segmentLsn, timeline.endLsn())) {
                String name = SegmentName.holding(timeline.id(), segmentLsn, format.segmentBytes())
                        .toString();
                for (Path path : places.filesNamed(name)) {
                    add(path, segmentLsn, timeline.endLsn(), copies);
                }
            }
        }
        return copies;
    }

    /** The first segment that is there, from the oldest end or the newest. */
    OptionalLong outermostSegment(boolean newest) throws IOException {
        if (onlyFile != null) {
            return OptionalLong.of(PageHeader.lsn(places.open(onlyFile).header(), 0));
        }
        TreeSet<Long> named = new TreeSet<>(Long::compareUnsigned);
        for (Path directory : places.directories) {
            for (Path path : places.list(directory)) {
                places.segmentNameOf(path).ifPresent(name -> named.add(name.startLsn(format.segmentBytes())));
            }
        }
        for (long segmentLsn : newest ? named.reversed() : named) {
            if (!copiesOf(segmentLsn).isEmpty()) {
                return OptionalLong.of(segmentLsn);
            }
        }
        return OptionalLong.empty();
    }

    /** Moves on to a timeline that has appeared, and returns where it leaves the line that was followed so far. */
    OptionalLong followNewTimeline() throws IOException {
        for (long id = timeline() + TIMELINES_PROBED;
                !(choice instanceof TimelineChoice.Fixed) && id > timeline();
                id--) {
            List<Timeline> newer = rejectedTimelines.contains(id) ? List.of() : places.lineageOf(id);
            if (!newer.isEmpty() && !choice.allows(newer, timeline())) {
                rejectedTimelines.add(id);
                continue;
            }
            for (Timeline ancestor : newer) {
                for (Timeline followed : lineage) {
                    if (followed.id() == ancestor.id()) {
                        lineage = newer;
                        return OptionalLong.of(
                                Lsn.isBefore(followed.endLsn(), ancestor.endLsn())
                                        ? followed.endLsn()
                                        : ancestor.endLsn());
                    }
                }
            }
        }
        return OptionalLong.empty();
    }

    private void add(Path path, long segmentLsn, long endLsn, List<Copy> copies) throws IOException {
        LogFile file = places.open(path);
        if (format.isPage(segmentLsn, file.header(), 0) && Bytes.i64(file.header(), 24) == format.systemIdentifier()) {
            copies.add(new Copy(file, endLsn));
        }
    }

    private static @Nullable LogFormat firstFormat(Places places, List<Path> segments) throws IOException {
        Collections.sort(segments);
        for (Path path : segments) {
            Optional<LogFormat> format =
                    Files.isRegularFile(path) ? LogFormat.of(places.open(path).header()) : Optional.empty();
            if (format.isPresent()) {
                return format.get().requireKnown(path);
            }
        }
        return null;
    }
}
