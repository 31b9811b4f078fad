package pgahead.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import pgahead.linux.Linux;
import pgahead.util.BadInputException;
import pgahead.util.Units;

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
        return describe(files)
                .memoryLimitBytes(boxed(limits.memoryBytes()))
                .directory(directory.toString())
                .fileSystem(volume.fileSystem())
                .device(volume.deviceName())
                .readAheadKb(boxed(volume.readAheadKb()))
                .readAheadFile(volume.readAheadFile())
                .build();
    }

    /** This machine, for a command that measures none of its disks. */
    public static Machine withoutDisk() {
        return describe(SystemFiles.REAL).directory("").fileSystem("").build();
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

    public Optional<Long> memoryLimitOf(long pid) {
        return boxed(CgroupLimits.read(files, volume, String.valueOf(pid)).memoryBytes());
    }

    /** The bytes that this process has had storage read, asynchronous reads included; 0 where that is not counted. */
    public long bytesReadFromStorage() {
        return files.labelled("/proc/self/io", "read_bytes:").orElse(0);
    }

    private static MachineBuilder describe(SystemFiles files) {
        return MachineBuilder.builder()
                .kernel(System.getProperty("os.name", "") + " " + System.getProperty("os.version", ""))
                .architecture(System.getProperty("os.arch", ""))
                .cores(Runtime.getRuntime().availableProcessors())
                .memoryBytes(files.labelled("/proc/meminfo", "MemTotal:").orElse(0) * Units.KB);
    }

    private static Optional<Long> boxed(OptionalLong value) {
        return value.stream().boxed().findFirst();
    }
}
