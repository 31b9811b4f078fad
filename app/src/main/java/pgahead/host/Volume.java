package pgahead.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.LongStream;
import pgahead.stream.method.SysfsDevice;

/** The file system and device under a directory. */
public final class Volume {
    /** What a device has completed, for all processes. The time is that of all reads together, and is counted in whole milliseconds. */
    public record Counters(long reads, long readBytes, long readNanos, long writes, long writtenBytes) {
        public static final Counters NONE = new Counters(0, 0, 0, 0, 0);

        public Counters plus(Counters other) {
            return minus(NONE.minus(other));
        }

        public Counters minus(Counters earlier) {
            return new Counters(
                    reads - earlier.reads,
                    readBytes - earlier.readBytes,
                    readNanos - earlier.readNanos,
                    writes - earlier.writes,
                    writtenBytes - earlier.writtenBytes);
        }

        /** The mean; 0 without reads, and when the time has wrapped round. */
        public double readLatencyNanos() {
            return reads > 0 && readNanos > 0 ? (double) readNanos / (double) reads : 0;
        }
    }

    /** Requests and bytes that a device has completed since it appeared, for all processes. */
    public record Activity(long requests, long bytes) {}

    private static final int SECTOR_BYTES = 512;

    private final SystemFiles files;
    private final List<Mount> mounts;
    private final Optional<Mount> mount;
    /** Where the bytes go: for an overlay, the mount of its upper layer, if that is in sight. */
    private final Optional<Mount> backing;

    private final Optional<SysfsDevice> device;

    private Volume(Path realPath, SystemFiles files) {
        this.files = files;
        mounts = Mount.readAll(files);
        mount = Mount.holding(realPath, mounts);
        backing = mount.flatMap(top -> top.option("upperdir"))
                .flatMap(upper -> Mount.holding(Path.of(upper), mounts))
                .or(() -> mount);
        device = backing.flatMap(this::deviceOf);
    }

    public static Volume holding(Path realPath, SystemFiles files) {
        return new Volume(realPath, files);
    }

    /** Of a path that may have links in it, and may not exist yet. */
    public static Volume nearest(Path path, SystemFiles files) {
        try {
            return new Volume(path.toRealPath(), files);
        } catch (IOException absent) {
            Path parent = path.getParent();
            return parent == null ? new Volume(path, files) : nearest(parent, files);
        }
    }

    public String fileSystem() {
        return mount.map(Mount::type).orElse("unknown");
    }

    public Optional<String> deviceName() {
        return device.map(SysfsDevice::name);
    }

    /** What kind of memory this is, if it is memory and not a disk. */
    public Optional<String> memoryKind() {
        Optional<String> loopOverMemory = device.map(
                        loop -> SystemFiles.read(loop.directory().resolve("loop/backing_file")))
                .filter(file -> file.startsWith("/"))
                .flatMap(file -> Mount.holding(Path.of(file), mounts))
                .filter(Mount::isMemory)
                .map(memory -> "a loop device over " + memory.type());
        return backing.filter(Mount::isMemory)
                .map(Mount::type)
                .or(() -> deviceName().filter(name -> name.matches("z?ram\\d+")))
                .or(() -> loopOverMemory);
    }

    /** What this kind of file system does to a measurement, if anything. */
    public Optional<String> caveat() {
        boolean compresses = mount.stream()
                .flatMap(known -> known.options().stream())
                .anyMatch(option -> option.startsWith("compress") && !option.matches(".*=(no|none)"));
        return Optional.ofNullable(
                switch (fileSystem()) {
                    case "zfs" ->
                        "This is ZFS: its cache (the ARC) cannot be seen or emptied, and it reads whole records.";
                    case "btrfs" ->
                        compresses
                                ? "This is btrfs with compression: the scratch file is incompressible, but compressed"
                                        + " tables are read 128 kB at a time and will behave differently."
                                : null;
                    case "nfs", "nfs4" -> "This is NFS: the file server's cache cannot be seen or emptied.";
                    case "overlay" ->
                        "This is an overlay, as a container's own files are; a data directory is usually on a volume,"
                                + " which may be another disk.";
                    default -> null;
                });
    }

    /** The file that holds the kernel's read-ahead window for this volume. btrfs has its own, and ZFS has none. */
    public Optional<String> readAheadFile() {
        if (backing.filter(known -> known.type().equals("btrfs")).isPresent()) {
            return btrfsReadAheadFile();
        }
        return backing.filter(known -> !known.type().equals("zfs"))
                .map(known -> deviceName()
                        .map(name -> "/sys/block/" + name + "/queue/read_ahead_kb")
                        .orElse("/sys/class/bdi/" + known.deviceNumber() + "/read_ahead_kb"))
                .filter(file -> Files.exists(files.path(file)));
    }

    public OptionalLong readAheadKb() {
        return SystemFiles.number(readAheadFile().map(files::text).orElse(""));
    }

    public Optional<Activity> activity() {
        return counters().map(all -> new Activity(all.reads() + all.writes(), all.readBytes() + all.writtenBytes()));
    }

    /** As {@link #activity}, without the writes. */
    public Optional<Activity> readActivity() {
        return counters().map(all -> new Activity(all.reads(), all.readBytes()));
    }

    /** Since the device appeared. */
    public Optional<Counters> counters() {
        long[] fields = numbersIn("stat");
        return fields.length < 7
                ? Optional.empty()
                : Optional.of(new Counters(
                        fields[0],
                        SECTOR_BYTES * fields[2],
                        1_000_000 * fields[3],
                        fields[4],
                        SECTOR_BYTES * fields[6]));
    }

    /** False if that is not known. */
    public boolean hasReadsInFlight() {
        return LongStream.of(numbersIn("inflight")).findFirst().orElse(0) > 0;
    }

    private long[] numbersIn(String file) {
        return device.stream()
                .flatMap(known ->
                        SystemFiles.words(SystemFiles.read(known.directory().resolve(file))).stream())
                .flatMapToLong(word -> SystemFiles.number(word).stream())
                .toArray();
    }

    /** True if both are one file system, or lie on a common disk, through partitions, LVM or RAID. */
    public boolean sharesDeviceWith(Volume other) {
        return backing.map(Mount::deviceNumber).equals(other.backing.map(Mount::deviceNumber))
                || !Collections.disjoint(deviceNumbers(), other.deviceNumbers());
    }

    /** The numbers of the device and of all that it is built on. */
    Set<String> deviceNumbers() {
        Set<String> numbers = new HashSet<>();
        device.ifPresent(top -> collect(top, numbers));
        return numbers;
    }

    /** sysfs lists each btrfs by its UUID, with the names of its devices or partitions. */
    private Optional<String> btrfsReadAheadFile() {
        return backing.flatMap(this::sourceName)
                .flatMap(name -> SystemFiles.list(files.path("/sys/fs/btrfs")).stream()
                        .filter(fileSystem ->
                                Files.exists(fileSystem.resolve("devices").resolve(name)))
                        .map(fileSystem -> "/sys/fs/btrfs/" + fileSystem.getFileName() + "/bdi/read_ahead_kb")
                        .filter(file -> Files.exists(files.path(file)))
                        .findFirst());
    }

    private static void collect(SysfsDevice device, Set<String> numbers) {
        if (numbers.add(SystemFiles.read(device.directory().resolve("dev")))) {
            for (Path lower : SystemFiles.list(device.directory().resolve("slaves"))) {
                SysfsDevice.at(lower).ifPresent(next -> collect(next, numbers));
            }
        }
    }

    private Optional<SysfsDevice> deviceOf(Mount known) {
        Optional<SysfsDevice> numbered = SysfsDevice.at(files.path("/sys/dev/block/" + known.deviceNumber()));
        if (numbered.isPresent() || !known.source().startsWith("/dev/")) {
            return numbered;
        }
        // btrfs has a made-up device number, but names its first real device.
        return sourceName(known).flatMap(name -> SysfsDevice.at(files.path("/sys/class/block/" + name)));
    }

    private Optional<String> sourceName(Mount known) {
        try {
            return Optional.of(
                    String.valueOf(files.path(known.source()).toRealPath().getFileName()));
        } catch (IOException hidden) {
            return Optional.empty();
        }
    }
}
