package pgahead.prefetch.budget;

import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import pgahead.host.SystemFiles;
import pgahead.host.Volume;
import pgahead.postgres.datadir.ServerProcess;

/** The kernel's counts of reads, replaceable so that a budget can run on a simulated disk. */
public interface Meters {
    /** Directories with the same name for their disk share a budget. The counters are empty where no block device is in sight. */
    record Disk(String name, Supplier<Optional<Volume.Counters>> counters) {}

    Disk diskOf(Path directory);

    /** Counted when a read starts, where a disk counts it when it ends. */
    OptionalLong ownBytesRead();

    OptionalLong bytesReadBy(long pid);

    static Meters of(SystemFiles files) {
        return new Meters() {
            @Override
            public Disk diskOf(Path directory) {
                Volume volume = Volume.nearest(directory, files);
                return new Disk(volume.deviceName().orElse(volume.fileSystem()), volume::counters);
            }

            @Override
            public OptionalLong ownBytesRead() {
                return files.labelled("/proc/self/io", "read_bytes:");
            }

            @Override
            public OptionalLong bytesReadBy(long pid) {
                return new ServerProcess(pid, files).bytesReadFromDisk();
            }
        };
    }
}
