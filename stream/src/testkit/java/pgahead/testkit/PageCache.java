package pgahead.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import pgahead.linux.LinuxFile;

/** The page cache of a test's own files. */
public final class PageCache {
    private PageCache() {}

    public static void evict(Path path) throws IOException {
        try (LinuxFile file = LinuxFile.openForReading(path, false)) {
            file.sync();
            file.evict(0, 0);
        }
    }

    public static double residentShare(Path path) throws IOException {
        return residentShare(path, 0, Files.size(path));
    }

    public static double residentShare(Path path, long offsetBytes, long bytes) throws IOException {
        try (LinuxFile file = LinuxFile.openForReading(path, false)) {
            return file.residentShare(offsetBytes, bytes);
        }
    }
}
