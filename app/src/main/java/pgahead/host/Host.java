package pgahead.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import pgahead.common.BadInputException;
import pgahead.common.Progress;
import pgahead.common.Units;
import pgahead.linux.Linux;
import pgahead.tune.profile.Machine;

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
                kernel(),
                System.getProperty("os.arch", ""),
                Runtime.getRuntime().availableProcessors(),
                memoryBytes(files),
                boxed(limits.memoryBytes()),
                directory.toString(),
                volume.fileSystem(),
                volume.deviceName(),
                boxed(volume.readAheadKb()),
                volume.readAheadFile());
    }

    /** This machine, for a command that measures none of its disks. */
    public static Machine withoutDisk() {
        return new Machine(
                kernel(),
                System.getProperty("os.arch", ""),
                Runtime.getRuntime().availableProcessors(),
                memoryBytes(SystemFiles.REAL),
                Optional.empty(),
                "",
                "",
                Optional.empty(),
                Optional.empty(),
                Optional.empty());
    }

    /** As {@link #warnings}, for work that does not hold back. A server that will feel it is mentioned at once. */
    public List<String> warningsForFullLoad(Progress progress) {
        List<String> warnings = new ArrayList<>(warnings());
        volume.memoryKind().ifPresent(kind -> warnings.add("This is " + kind + ", which is memory and not a disk."));
        serverOnDevice().ifPresent(server -> {
            warnings.add(
                    "A PostgreSQL server (process " + server.pid() + ") " + (server.certain() ? "is" : "may be")
                            + " running on this device. This command loads the device fully, and the two will disturb each other.");
            progress.note(warnings.getLast());
        });
        return warnings;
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

    public Optional<Long> memoryLimitOf(ServerProcess server) {
        return boxed(
                CgroupLimits.read(files, volume, String.valueOf(server.pid())).memoryBytes());
    }

    public Optional<RunningServers.Server> serverOnDevice() {
        return RunningServers.near(volume, files);
    }

    /** The bytes that this process has had storage read, asynchronous reads included; 0 where that is not counted. */
    public long bytesReadFromStorage() {
        return files.labelled("/proc/self/io", "read_bytes:").orElse(0);
    }

    private static String kernel() {
        return System.getProperty("os.name", "") + " " + System.getProperty("os.version", "");
    }

    private static long memoryBytes(SystemFiles files) {
        return files.labelled("/proc/meminfo", "MemTotal:").orElse(0) * Units.KB;
    }

    private static Optional<Long> boxed(OptionalLong value) {
        return value.stream().boxed().findFirst();
    }
}
