package pgahead.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.util.Units;

class MemoryRoomTest {
    @TempDir
    Path root;

    @Test
    void takesTheTightestOfTheMachineAndBothCgroups() throws IOException {
        write("proc/meminfo", "MemTotal: 9000000 kB\nMemAvailable: 8388608 kB\n");
        write("proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
        write("proc/self/cgroup", "0::/sidecar\n");
        write("proc/7/cgroup", "0::/databases/main\n");
        SystemFiles files = new SystemFiles(root);
        assertThat(MemoryRoom.find(MemoryRoom.Kind.AVAILABLE, files, Optional.of(7L))
                        .bytes())
                .isEqualTo(8 * Units.GB);

        write("sys/fs/cgroup/sidecar/memory.max", String.valueOf(2 * Units.GB));
        assertThat(MemoryRoom.find(MemoryRoom.Kind.AVAILABLE, files, Optional.of(7L)))
                .hasToString("2.0 GB (the available memory in pgahead's cgroup)");

        write("sys/fs/cgroup/databases/memory.high", String.valueOf(4 * Units.GB));
        write(
                "sys/fs/cgroup/databases/memory.stat",
                "anon " + Units.GB + "\nanon_thp 9\nfile 999\nshmem " + 2 * Units.GB);
        MemoryRoom room = MemoryRoom.find(MemoryRoom.Kind.AVAILABLE, files, Optional.of(7L));
        assertThat(room).hasToString("1.0 GB (the available memory in the server's cgroup)");
        assertThat(room.budget(0.25, OptionalLong.empty()).bytes()).isEqualTo(256 * Units.MB);
        assertThat(room.budget(0.25, OptionalLong.of(5 * Units.GB))).isEqualTo(room);
    }

    @Test
    void theCacheThatIsInUseIsNoRoomForWarming() throws IOException {
        write(
                "proc/meminfo",
                "MemFree: 1048576 kB\nMemAvailable: 8388608 kB\nActive(file): 5242880 kB\nInactive(file): 2097152 kB\n");
        write("proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
        write("proc/7/cgroup", "0::/main\n");
        assertThat(roomsMb()).containsExactly(8192L, 3072L, 1024L);

        write("sys/fs/cgroup/main/memory.max", String.valueOf(4 * Units.GB));
        write(
                "sys/fs/cgroup/main/memory.stat",
                "anon " + Units.GB + "\ninactive_file " + 400 * Units.MB + "\nactive_file " + 2560 * Units.MB);
        assertThat(roomsMb()).containsExactly(3072L, 512L, 112L);
    }

    private Stream<Long> roomsMb() {
        return Stream.of(MemoryRoom.Kind.values())
                .map(kind -> MemoryRoom.find(kind, new SystemFiles(root), Optional.of(7L))
                                .bytes()
                        / Units.MB);
    }

    private void write(String name, String content) throws IOException {
        Files.createDirectories(root.resolve(name).getParent());
        Files.writeString(root.resolve(name), content);
    }
}
