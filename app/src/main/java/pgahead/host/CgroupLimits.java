package pgahead.host;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The tightest limits on a process, from its cgroup and every ancestor in sight, version 1 or 2.
 *
 * @param readLimits those that apply to the volume, as the kernel words them
 */
public record CgroupLimits(OptionalLong memoryBytes, OptionalDouble cores, List<String> readLimits) {
    /** Version 1 writes "no limit" as a number near the largest. */
    private static final long UNLIMITED_FROM = 1L << 60;

    public static CgroupLimits read(SystemFiles files, Volume volume) {
        return read(files, volume, "self");
    }

    static CgroupLimits read(SystemFiles files, Volume volume, String process) {
        List<Path> groups = groups(files, process);
        OptionalLong memory =
                groups.stream().flatMapToLong(CgroupLimits::memoryLimits).min();
        OptionalDouble cores =
                groups.stream().flatMapToDouble(group -> cores(group).stream()).min();
        Set<String> devices = volume.deviceNumbers();
        List<String> readLimits = groups.stream()
                .flatMap(group -> readLimits(group, devices))
                .distinct()
                .toList();
        return new CgroupLimits(memory, cores, readLimits);
    }

    /** What the limits leave for page cache, beside the memory that cannot be reclaimed as it can, and these kinds of cache. */
    static OptionalLong cacheRoomBytes(SystemFiles files, String process, List<String> keptLabels) {
        return groups(files, process).stream()
                .flatMapToLong(group ->
                        memoryLimits(group).map(limit -> Math.max(0, limit - heldBytes(group, keptLabels))))
                .min();
    }

    private static long heldBytes(Path group, List<String> keptLabels) {
        Path statistics = group.resolve("memory.stat");
        boolean version2 = SystemFiles.labelled(statistics, "anon").isPresent();
        return Stream.concat(Stream.of(version2 ? "anon" : "rss", "shmem"), keptLabels.stream())
                .map(label -> version2 ? label : "total_" + label)
                .mapToLong(label -> SystemFiles.labelled(statistics, label).orElse(0))
                .sum();
    }

    private static LongStream memoryLimits(Path group) {
        return Stream.of("memory.max", "memory.high", "memory.limit_in_bytes")
                .flatMapToLong(name -> SystemFiles.number(SystemFiles.read(group.resolve(name))).stream())
                .filter(bytes -> bytes < UNLIMITED_FROM);
    }

    private static OptionalDouble cores(Path group) {
        List<String> words = SystemFiles.words(SystemFiles.read(group.resolve("cpu.max")) + " "
                + SystemFiles.read(group.resolve("cpu.cfs_quota_us")) + " "
                + SystemFiles.read(group.resolve("cpu.cfs_period_us")));
        long quota = words.size() == 2 ? SystemFiles.number(words.get(0)).orElse(-1) : -1;
        return quota > 0
                ? OptionalDouble.of(
                        (double) quota / SystemFiles.number(words.get(1)).orElse(100_000))
                : OptionalDouble.empty();
    }

    private static Stream<String> readLimits(Path group, Set<String> devices) {
        Stream<String> version2 =
                rulesFor(group.resolve("io.max"), devices).filter(rule -> rule.matches("r(bps|iops)=\\d+"));
        Stream<String> version1 = Stream.of("bps", "iops")
                .flatMap(unit -> rulesFor(group.resolve("blkio.throttle.read_" + unit + "_device"), devices)
                        .map(value -> "r" + unit + "=" + value));
        return Stream.concat(version2, version1);
    }

    /** With the device unknown, any rule may be the one that applies. */
    private static Stream<String> rulesFor(Path file, Set<String> devices) {
        return SystemFiles.read(file)
                .lines()
                .map(SystemFiles::words)
                .filter(words -> words.size() > 1 && (devices.isEmpty() || devices.contains(words.getFirst())))
                .flatMap(words -> words.stream().skip(1));
    }

    private static List<Path> groups(SystemFiles files, String process) {
        List<Path> groups = new ArrayList<>();
        List<Mount> mounts = Mount.readAll(files);
        for (String line : files.text("/proc/" + process + "/cgroup").lines().toList()) {
            String[] fields = line.split(":", 3);
            for (Mount mount : mounts) {
                if (fields.length == 3 && serves(mount, fields[1])) {
                    Path top = files.path(mount.point().toString());
                    Path own = Path.of(fields[2]);
                    // A container may see only its own part of the tree.
                    Path group = own.startsWith(mount.root())
                            ? top.resolve(Path.of(mount.root()).relativize(own)).normalize()
                            : top;
                    for (; group != null && group.startsWith(top); group = group.getParent()) {
                        groups.add(group);
                    }
                }
            }
        }
        return groups;
    }

    private static boolean serves(Mount mount, String controllers) {
        return controllers.isEmpty()
                ? mount.type().equals("cgroup2")
                : mount.type().equals("cgroup") && mount.options().containsAll(List.of(controllers.split(",", -1)));
    }
}
