package pgahead.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;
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
        assertThat(MemoryRoom.find(files, OptionalLong.of(7)).bytes()).isEqualTo(8 * Units.GB);

        write("sys/fs/cgroup/sidecar/memory.max", String.valueOf(2 * Units.GB));
        assertThat(MemoryRoom.find(files, OptionalLong.of(7))).hasToString("2.0 GB (the room in pgahead's cgroup)");

        write("sys/fs/cgroup/databases/memory.high", String.valueOf(4 * Units.GB));
        write(
                "sys/fs/cgroup/databases/memory.stat",
                "anon " + Units.GB + "\nanon_thp 9\nfile 999\nshmem " + 2 * Units.GB);
        MemoryRoom room = MemoryRoom.find(files, OptionalLong.of(7));
        assertThat(room).hasToString("1.0 GB (the room in the server's cgroup)");
        assertThat(room.budget(0.25, OptionalLong.empty()).bytes()).isEqualTo(256 * Units.MB);
        assertThat(room.budget(0.25, OptionalLong.of(5 * Units.GB))).isEqualTo(room);
    }

    private void write(String name, String content) throws IOException {
        Files.createDirectories(root.resolve(name).getParent());
        Files.writeString(root.resolve(name), content);
    }
}
