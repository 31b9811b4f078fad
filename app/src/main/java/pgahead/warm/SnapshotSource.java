package pgahead.warm;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Io;
import pgahead.util.Units;

/**
 * A snapshot's bytes, which are read several times.
 *
 * @param name for messages
 */
public record SnapshotSource(String name, long bytes, Io.Supplier<InputStream> content) {
    private static final long MAX_FILE_BYTES = 4 * Units.GB;

    /** Several terabytes of cache. It is held in memory, since a container may have nowhere to write. */
    private static final int MAX_PIPED_BYTES = 64 << 20;

    public static SnapshotSource of(Path path) {
        try {
            if (Files.exists(path) && (!Files.isRegularFile(path) || Files.size(path) > MAX_FILE_BYTES)) {
                throw new BadInputException(path + " is not a snapshot: it must be a regular file of at most "
                        + Units.size(MAX_FILE_BYTES) + ", or - for standard input");
            }
            return new SnapshotSource(path.toString(), Files.size(path), () -> Files.newInputStream(path));
        } catch (IOException failure) {
            throw InputFiles.unreadable(path, failure);
        }
    }

    public static SnapshotSource piped(InputStream in) throws IOException {
        byte[] bytes = in.readNBytes(MAX_PIPED_BYTES + 1);
        if (bytes.length == 0 || bytes.length > MAX_PIPED_BYTES) {
            throw new BadInputException(
                    bytes.length == 0
                            ? "standard input is empty; the command that should have written a snapshot there has probably failed"
                            : "standard input has more than " + Units.size(MAX_PIPED_BYTES)
                                    + "; a snapshot that large must be in a file");
        }
        return new SnapshotSource("standard input", bytes.length, () -> new ByteArrayInputStream(bytes));
    }
}
