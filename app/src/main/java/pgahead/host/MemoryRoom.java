package pgahead.host;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import pgahead.util.Units;

/**
 * How much page cache this process can fill without pushing out what it has just read. The cache is charged to whoever
 * reads it first, and the server's limit bounds what the server can keep using, so both cgroups count.
 *
 * @param basis what sets the figure, for messages
 */
public record MemoryRoom(long bytes, String basis) {
    public static MemoryRoom find(SystemFiles files, OptionalLong serverPid) {
        List<MemoryRoom> bounds = new ArrayList<>();
        files.labelled("/proc/meminfo", "MemAvailable:")
                .ifPresent(kb -> bounds.add(new MemoryRoom(kb * Units.KB, "the machine's available memory")));
        CgroupLimits.cacheRoomBytes(files, "self")
                .ifPresent(bytes -> bounds.add(new MemoryRoom(bytes, "the room in pgahead's cgroup")));
        serverPid.ifPresent(pid -> CgroupLimits.cacheRoomBytes(files, String.valueOf(pid))
                .ifPresent(bytes -> bounds.add(new MemoryRoom(bytes, "the room in the server's cgroup"))));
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
