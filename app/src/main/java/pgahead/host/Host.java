package pgahead.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import pgahead.common.BadInputException;
import pgahead.common.Units;
import pgahead.linux.Linux;
import pgahead.profile.Machine;

/** What can be learnt about a directory and its machine without measuring. */
public record Host(Path directory, Volume volume, CgroupLimits limits, SystemFiles files) {

    public static Host inspect(Path directory, SystemFiles files) throws IOException {
        if (!Linux.isSupported()) {
            throw new IOException("measuring needs Linux on x86-64 or aarch64, to control the page cache;"
                    + " here, advise from a saved result with tune --profile");
        }
        if (!Files.isDirectory(directory)) {
            String problem = Files.exists(directory)
                    ? " is not a directory"
                    : Files.notExists(directory) ? " does not exist" : " cannot be reached by this user";
            throw new BadInputException(directory + problem + "; name a writable directory on the disk to measure");
        }
        Path realDirectory = directory.toRealPath();
        Volume volume = Volume.holding(realDirectory, files);
        return new Host(realDirectory, volume, CgroupLimits.read(files, volume), files);
    }

    public Machine machine() {
        return new Machine(
                System.getProperty("os.name", "") + " " + System.getProperty("os.version", ""),
                System.getProperty("os.arch", ""),
                Runtime.getRuntime().availableProcessors(),
                files.labelled("/proc/meminfo", "MemTotal:").orElse(0) * Units.KB,
                boxed(limits.memoryBytes()),
                directory.toString(),
                volume.fileSystem(),
                volume.deviceName(),
                boxed(volume.readAheadKb()),
                volume.readAheadFile());
    }

    /** What the file system and the cgroup do to any measurement here. */
    public List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        volume.caveat().ifPresent(warnings::add);
        limits.cores()
                .ifPresent(cores -> warnings.add("A cgroup limits this process to " + Units.number(cores)
                        + " cores, which may hold down the peak figures."));
        limits.memoryBytes()
                .ifPresent(bytes -> warnings.add("A cgroup limits this process to " + Units.size(bytes)
                        + " of memory, page cache included; the server's limit may differ."));
        if (!limits.readLimits().isEmpty()) {
            warnings.add("A cgroup limits this process's reads (" + String.join(", ", limits.readLimits())
                    + "), so the figures may show that limit and not the disk.");
        }
        return warnings;
    }

    public Optional<RunningServers.Server> serverOnDevice() {
        return RunningServers.near(volume, files);
    }

    /** The bytes that this process has had storage read, asynchronous reads included; 0 where that is not counted. */
    public long bytesReadFromStorage() {
        return files.labelled("/proc/self/io", "read_bytes:").orElse(0);
    }

    private static Optional<Long> boxed(OptionalLong value) {
        return value.stream().boxed().findFirst();
    }
}
