package pgahead.measure;

import java.io.File;
import java.io.IOException;
import java.nio.file.AccessMode;
import java.nio.file.Path;
import java.util.Locale;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/** The room for scratch data: what is free, less 10% of the file system or 2 GB, whichever is smaller. */
public record FreeSpace(Path directory, long freeBytes, long reserveBytes) {
    private static final long MAX_RESERVE_BYTES = 2 * Units.GB;

    public static FreeSpace in(Path directory) {
        try {
            directory.getFileSystem().provider().checkAccess(directory, AccessMode.WRITE);
        } catch (IOException refused) {
            throw new BadInputException(
                    "cannot write in " + directory + " ("
                            + InputFiles.reason(refused).toLowerCase(Locale.ROOT)
                            + "); name a writable directory on the same disk",
                    refused);
        }
        File store = directory.toFile();
        // ramfs and some network file systems report no size at all.
        return store.getTotalSpace() == 0
                ? new FreeSpace(directory, Long.MAX_VALUE, 0)
                : of(directory, store.getTotalSpace(), store.getUsableSpace());
    }

    public static FreeSpace of(Path directory, long totalBytes, long freeBytes) {
        return new FreeSpace(directory, freeBytes, Math.min(totalBytes / 10, MAX_RESERVE_BYTES));
    }

    public long roomBytes() {
        return Math.max(0, freeBytes - reserveBytes);
    }

    public void require(long bytes) {
        if (bytes > roomBytes()) {
            throw new BadInputException("not enough free space in " + directory + ": " + Units.size(bytes)
                    + " is needed, " + Units.size(freeBytes) + " is free, and " + Units.size(reserveBytes)
                    + " is always left; free some, or give a smaller --size or --scale");
        }
    }
}
