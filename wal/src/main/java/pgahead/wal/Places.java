package pgahead.wal;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The directories that hold a log, and the names that its files may have there. All but the first may come and go. */
final class Places {
    private static final int SEGMENT_NAME_LENGTH = 24;

    final List<Path> directories;
    final List<Compression> compressions;
    private final Set<String> suffixes = new LinkedHashSet<>(List.of("", ".partial"));

    Places(List<Path> directories, List<Compression> compressions) {
        this.directories = List.copyOf(directories);
        this.compressions = List.copyOf(compressions);
        for (Compression format : compressions) {
            suffixes.addAll(List.of(format.suffix(), format.suffix() + ".partial", ".partial" + format.suffix()));
        }
    }

    LogFile open(Path path) throws IOException {
        return new LogFile(path, compressions);
    }

    /** The files that go by this name, those of the earliest directory first. */
    List<Path> filesNamed(String name) {
        List<Path> files = new ArrayList<>();
        for (Path directory : directories) {
            if (Files.isDirectory(directory)) {
                for (String suffix : suffixes) {
                    Path path = directory.resolve(name + suffix);
                    if (Files.isRegularFile(path)) {
                        files.add(path);
                    }
                }
            }
        }
        return files;
    }

    /** Empty if there is no history file. */
    List<Timeline> lineageOf(long timeline) throws IOException {
        List<Path> files = filesNamed(HexFormat.of().withUpperCase().toHexDigits((int) timeline) + ".history");
        return files.isEmpty() ? List.of() : Timeline.lineage(timeline, files.getFirst(), compressions);
    }

    Optional<SegmentName> segmentNameOf(Path path) {
        String name = String.valueOf(path.getFileName());
        return name.length() >= SEGMENT_NAME_LENGTH && suffixes.contains(name.substring(SEGMENT_NAME_LENGTH))
                ? SegmentName.parse(name.substring(0, SEGMENT_NAME_LENGTH))
                : Optional.empty();
    }

    List<Path> list(Path directory) throws IOException {
        List<Path> paths = new ArrayList<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory)) {
            entries.forEach(paths::add);
        } catch (NoSuchFileException absent) {
            if (directory.equals(directories.getFirst())) {
                throw absent;
            }
        } catch (DirectoryIteratorException failure) {
            throw new IOException("cannot list " + directory, failure);
        }
        return paths;
    }

    /** For messages. */
    String formats() {
        return "plain or compressed ("
                + compressions.stream().map(Compression::suffix).distinct().collect(Collectors.joining(", ")) + ")";
    }
}
