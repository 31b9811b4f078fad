package pgahead.host;

import java.util.List;
import java.util.Optional;

/**
 * Clock ticks since boot, summed over all cores.
 *
 * @param otherTicks those that other processes used or the hypervisor withheld
 */
public record CpuTime(long totalTicks, long otherTicks) {
    public static Optional<CpuTime> read(SystemFiles files) {
        List<String> all =
                SystemFiles.words(files.text("/proc/stat").lines().findFirst().orElse(""));
        String stat = files.text("/proc/self/stat");
        // The command's name may hold spaces, so the fields are counted from its end.
        List<String> own = SystemFiles.words(stat.substring(stat.lastIndexOf(')') + 1));
        if (all.size() < 9 || own.size() < 13) {
            return Optional.empty();
        }
        long totalTicks = sum(all.subList(1, 9));
        long idleTicks = sum(all.subList(4, 6));
        return Optional.of(new CpuTime(totalTicks, totalTicks - idleTicks - sum(own.subList(11, 13))));
    }

    private static long sum(List<String> fields) {
        return fields.stream()
                .mapToLong(field -> SystemFiles.number(field).orElse(0))
                .sum();
    }
}
