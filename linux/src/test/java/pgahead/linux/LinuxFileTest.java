package pgahead.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LinuxFileTest {
    private static final int MB = 1 << 20;

    @TempDir
    Path directory;

    @Test
    void anUnnamedFileHoldsDataAndLeavesNoEntry() throws IOException {
        try (Arena arena = Arena.ofConfined();
                LinuxFile file = LinuxFile.createUnnamed(directory)) {
            file.writeFully(arena.allocateFrom("abc"), 2);
            assertThat(Files.readString(file.reopenPath())).isEqualTo("\0\0abc\0");
            assertThat(directory).isEmptyDirectory();
        }
    }

    @Test
    void seesWhatIsCachedAndEvictsIt() throws IOException {
        try (Arena arena = Arena.ofConfined();
                LinuxFile file = LinuxFile.createUnnamed(directory)) {
            file.writeFully(arena.allocate(8 * MB), 0);
            file.sync();
            assertThat(file.residentShare(0, 8 * MB)).isEqualTo(1);
            file.evict(4 * MB, 4 * MB);
            assertThat(file.residentShare(0, 8 * MB)).isEqualTo(0.5);
            assertThat(file.residentShare(4 * MB, 4 * MB)).isZero();
        }
    }
}
