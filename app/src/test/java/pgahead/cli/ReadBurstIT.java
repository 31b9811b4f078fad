package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.host.SystemFiles;
import pgahead.host.Volume;
import pgahead.pagecache.CachedFile;
import pgahead.pagecache.ReadBurst;
import pgahead.util.Units;

/** On a device that nothing else reads. */
class ReadBurstIT {
    private static final int READS = 32;

    @TempDir
    Path directory;

    @Test
    void readsOnlyUncachedPagesAndAsManyAsItIsTold() throws Exception {
        Path mount = Files.createDirectory(directory.resolve("disk"));
        try (LoopDisk _ = new LoopDisk(directory.resolve("image"), "64M", mount)) {
            Path table = Files.write(mount.resolve("16384"), new byte[4096 * Units.BLOCK_BYTES]);
            Launcher.output("sync", table.toString());
            Volume volume = Volume.nearest(mount, SystemFiles.REAL);
            long before = volume.counters().orElseThrow().readBytes();

            assertThat(ReadBurst.requestsPerS(List.of(table), volume, READS, 0, new SplittableRandom(1)))
                    .isEmpty();
            assertThat(volume.counters().orElseThrow().readBytes()).isEqualTo(before);

            CachedFile.with(table, CachedFile::evict);
            ReadBurst.requestsPerS(List.of(table), volume, READS, 0, new SplittableRandom(1));
            while (volume.hasReadsInFlight()) {
                Thread.sleep(1);
            }
            assertThat(volume.counters().orElseThrow().readBytes() - before)
                    .isEqualTo((long) READS * Units.BLOCK_BYTES);
        }
    }
}
