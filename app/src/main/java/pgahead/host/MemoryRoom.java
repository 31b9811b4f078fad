package pgahead.host;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import pgahead.util.Units;

/**
 * How much page cache this process can fill. The cache is charged to whoever reads it first, and the server's limit bounds what the
 * server can keep using, so both cgroups count.
 *
 * @param basis what sets the figure, for messages
 */
public record MemoryRoom(long bytes, String basis) {
    /** What filling it may push out of the cache. */
    public enum Kind {
        /** Anything but what has just been read. */
        AVAILABLE("available memory", "MemAvailable:", ""),
        /** Only pages that the kernel has not seen used again. */
        FREE_OR_INACTIVE("free memory and inactive cache", "MemFree: Inactive(file):", "active_file"),
        /** Nothing. */
        FREE("free memory", "MemFree:", "active_file inactive_file");

        private final String description;

        /** What adds up to it in /proc/meminfo, and what is taken from it in a cgroup's memory.stat. */
        private final String machineLabels;

        private final String keptLabels;

        Kind(String description, String machineLabels, String keptLabels) {
            this.description = description;
            this.machineLabels = machineLabels;
            this.keptLabels = keptLabels;
        }
    }

    public static MemoryRoom find(Kind kind, SystemFiles files, Optional<Long> serverPid) {
        List<MemoryRoom> bounds = new ArrayList<>();
        SystemFiles.words(kind.machineLabels).stream()
                .flatMapToLong(label -> files.labelled("/proc/meminfo", label).stream())
                .reduce(Long::sum)
                .ifPresent(kb -> bounds.add(new MemoryRoom(kb * Units.KB, "the machine's " + kind.description)));
        CgroupLimits.cacheRoomBytes(files, "self", SystemFiles.words(kind.keptLabels))
                .ifPresent(
                        bytes -> bounds.add(new MemoryRoom(bytes, "the " + kind.description + " in pgahead's cgroup")));
        serverPid.ifPresent(pid -> CgroupLimits.cacheRoomBytes(
                        files, String.valueOf(pid), SystemFiles.words(kind.keptLabels))
                .ifPresent(bytes ->
                        bounds.add(new MemoryRoom(bytes, "the " + kind.description + " in the server's cgroup"))));
        return bounds.stream()
                .min(Comparator.comparingLong(MemoryRoom::bytes))
                .orElse(new MemoryRoom(Units.GB, "an assumed 1 GB of memory"));
    }

    /** A share of the room; or what the user asked for, as far as it fits. */
    public MemoryRoom budget(double share, OptionalLong askedBytes) {
        if (askedBytes.isEmpty()) {
            return new MemoryRoom((long) (share * bytes), Units.percent(share) + " of " + basis);
        }
        return askedBytes.getAsLong() <= bytes ? new MemoryRoom(askedBytes.getAsLong(), "--memory") : this;
    }

    @Override
    public String toString() {
        return Units.size(bytes) + " (" + basis + ")";
    }
}
