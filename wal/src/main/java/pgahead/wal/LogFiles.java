package pgahead.wal;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the files that hold each segment of one line of history, in one file or in some directories. */
final class LogFiles {
    /** A file whose header says that it holds a segment; what lies from {@code endLsn} on is another history's. */
    record Copy(LogFile file, long endLsn) {}

    private record Listed(Path path, SegmentName name) {}

    private static final List<String> SUFFIXES = List.of("", ".gz", ".partial", ".gz.partial", ".partial.gz");

    /** Timelines are numbered in sequence, but a standby is not sent the history of every abandoned one. */
    private static final int TIMELINES_PROBED = 3;

    private final List<Path> directories;
    private final @Nullable Path onlyFile;
    private final LogFormat format;
    private final boolean followsNewest;
    private List<Timeline> lineage;

    private LogFiles(
            List<Path> directories,
            @Nullable Path onlyFile,
            LogFormat format,
            List<Timeline> lineage,
            boolean followsNewest) {
        this.directories = directories;
        this.onlyFile = onlyFile;
        this.format = format;
        this.lineage = lineage;
        this.followsNewest = followsNewest;
    }

    static LogFiles ofFile(Path path) throws IOException {
        if (!Files.isRegularFile(path)) {
            throw Files.exists(path)
                    ? new WalException(path + " is neither a file nor a directory")
                    : new NoSuchFileException(path.toString());
        }
        byte[] header = new LogFile(path).header();
        LogFormat format = LogFormat.of(header)
                .orElseThrow(() -> new WalException(path + " does not start as a WAL segment does, plain or gzip"))
                .requireKnown(path);
        Optional<SegmentName> name = SegmentName.parse(String.valueOf(path.getFileName()));
        if (name.isPresent() && name.get().startLsn(format.segmentBytes()) != PageHeader.lsn(header, 0)) {
            throw new WalException(
                    path + " is a recycled segment that has not been written again: it holds the old WAL of "
                            + Lsn.format(PageHeader.lsn(header, 0)));
        }
        long timeline = name.map(SegmentName::timeline).orElse(Integer.toUnsignedLong(Bytes.i32(header, 4)));
        return new LogFiles(List.of(), path, format, List.of(new Timeline(timeline, 0, Timeline.OPEN)), false);
    }

    /** The first directory that has a segment decides which cluster's log this is. */
    static LogFiles ofDirectories(List<Path> directories, OptionalLong timeline) throws IOException {
        TreeSet<Long> timelines = new TreeSet<>();
        LogFormat format = null;
        for (Path directory : directories) {
            List<Listed> segments = new ArrayList<>();
            for (Path path : list(directory)) {
                String name = String.valueOf(path.getFileName());
                SegmentName.parse(name).ifPresent(parsed -> segments.add(new Listed(path, parsed)));
                if (name.matches("[0-9A-F]{8}\\.history(\\.gz)?")) {
                    timelines.add(Long.parseLong(name.substring(0, 8), 16));
                }
            }
            segments.forEach(listed -> timelines.add(listed.name().timeline()));
            format = format != null ? format : firstFormat(segments);
        }
        if (format == null) {
            throw new WalException("there is no WAL segment, plain or gzip, in "
                    + directories.stream().map(Path::toString).collect(Collectors.joining(" or "))
                    + ". The repositories of backup tools, such as pgBackRest, Barman and WAL-G, are not read");
        }
        long id = timeline.orElse(timelines.last());
        Optional<Path> history = historyFile(directories, id);
        // Without a history, each segment comes from the newest timeline that has it.
        List<Timeline> lineage = history.isPresent()
                ? Timeline.lineage(id, history.get())
                : Stream.concat(Stream.of(id), timelines.headSet(id, false).reversed().stream())
                        .map(known -> new Timeline(known, 0, Timeline.OPEN))
                        .toList();
        return new LogFiles(List.copyOf(directories), null, format, lineage, timeline.isEmpty());
    }

    LogFormat format() {
        return format;
    }

    long timeline() {
        return lineage.getFirst().id();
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
                for (Path directory : directories) {
                    for (String suffix : SUFFIXES) {
                        add(directory.resolve(name + suffix), segmentLsn, timeline.endLsn(), copies);
                    }
                }
            }
        }
        return copies;
    }

    /** The first segment that is there, from the oldest end or the newest. */
    OptionalLong outermostSegment(boolean newest) throws IOException {
        if (onlyFile != null) {
            return OptionalLong.of(PageHeader.lsn(new LogFile(onlyFile).header(), 0));
        }
        TreeSet<Long> named = new TreeSet<>(Long::compareUnsigned);
        for (Path directory : directories) {
            for (Path path : list(directory)) {
                SegmentName.parse(String.valueOf(path.getFileName()))
                        .ifPresent(name -> named.add(name.startLsn(format.segmentBytes())));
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
        for (long id = timeline() + TIMELINES_PROBED; followsNewest && id > timeline(); id--) {
            Optional<Path> history = historyFile(directories, id);
            List<Timeline> newer = history.isPresent() ? Timeline.lineage(id, history.get()) : List.of();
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
        if (Files.isRegularFile(path)) {
            LogFile file = new LogFile(path);
            if (format.isPage(segmentLsn, file.header(), 0)
                    && Bytes.i64(file.header(), 24) == format.systemIdentifier()) {
                copies.add(new Copy(file, endLsn));
            }
        }
    }

    private static @Nullable LogFormat firstFormat(List<Listed> segments) throws IOException {
        segments.sort(Comparator.comparing(Listed::path));
        for (Listed listed : segments) {
            Optional<LogFormat> format = Files.isRegularFile(listed.path())
                    ? LogFormat.of(new LogFile(listed.path()).header())
                    : Optional.empty();
            if (format.isPresent()) {
                return format.get().requireKnown(listed.path());
            }
        }
        return null;
    }

    private static Optional<Path> historyFile(List<Path> directories, long timeline) {
        String name = HexFormat.of().withUpperCase().toHexDigits((int) timeline) + ".history";
        for (Path directory : directories) {
            for (Path path : List.of(directory.resolve(name), directory.resolve(name + ".gz"))) {
                if (Files.isRegularFile(path)) {
                    return Optional.of(path);
                }
            }
        }
        return Optional.empty();
    }

    private static List<Path> list(Path directory) throws IOException {
        List<Path> paths = new ArrayList<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory)) {
            entries.forEach(paths::add);
        } catch (DirectoryIteratorException failure) {
            throw new IOException("cannot list " + directory, failure);
        }
        return paths;
    }
}
