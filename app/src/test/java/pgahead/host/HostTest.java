package pgahead.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.postgres.datadir.ServerProcesses;

/** Against made-up /proc and /sys trees, for systems that this machine is not. */
class HostTest {
    private static final String ROOT_MOUNT = "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n";

    @TempDir
    Path root;

    private SystemFiles files;

    @BeforeEach
    void layOutDisks() throws IOException {
        files = new SystemFiles(root);
        disk("sda", "8:0");
        disk("sdb", "8:16");
        partition("sda", "sda1", "8:1");
        partition("sda", "sda2", "8:2");
        write("/sys/block/sda/queue/read_ahead_kb", "256\n");
        write("/sys/block/sda/stat", " 10 0 100 5 20 0 300 9 0 0 0\n");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "zfs tank rw | ZFS",
                "btrfs /dev/x rw,compress=zstd:3 | btrfs with compression",
                "btrfs /dev/x rw,compress=no |",
                "nfs4 filer:/data rw | NFS",
                "overlay overlay rw,upperdir=/u | overlay",
                "xfs /dev/x rw |"
            })
    void namesFileSystemsThatMisleadAMeasurement(String tail, String words) throws IOException {
        write("/proc/self/mountinfo", ROOT_MOUNT + "2 1 0:50 / /my\\040data rw shared:1 - " + tail + "\n");
        Volume volume = volume("/my data/pg");
        assertThat(volume.fileSystem()).isEqualTo(tail.substring(0, tail.indexOf(' ')));
        assertThat(volume.caveat().orElse("none")).contains(words == null ? "none" : words);
        assertThat(volume("/my database").fileSystem()).isEqualTo("ext4");
    }

    @Test
    void findsTheReadAheadOfBtrfsByItsDevice() throws IOException {
        String fileSystem = "/sys/fs/btrfs/7c0eeaa3-6ca5-42a7-b687-3ebc6210bd77";
        write("/proc/self/mountinfo", ROOT_MOUNT + "2 1 0:50 / /data rw - btrfs /dev/sda2 rw\n");
        write("/dev/sda2", "");
        write(fileSystem + "/devices/sda2", "");
        write(fileSystem + "/bdi/read_ahead_kb", "4096\n");
        assertThat(volume("/data").readAheadFile()).hasValue(fileSystem + "/bdi/read_ahead_kb");
        assertThat(volume("/data").readAheadKb()).hasValue(4096);
    }

    @Test
    void findsMemoryBehindOverlaysAndLoopDevices() throws IOException {
        disk("loop3", "7:3");
        disk("zram0", "250:0");
        write("/sys/block/loop3/loop/backing_file", "/run/image\n");
        write("/proc/self/mountinfo", ROOT_MOUNT + """
                2 1 8:16 / /run rw - ext4 /dev/sdb rw
                3 2 0:20 / /run rw - tmpfs tmpfs rw
                4 1 0:21 / /a rw - overlay overlay rw,upperdir=/run/upper
                5 1 7:3 / /b rw - ext4 /dev/loop3 rw
                6 1 250:0 / /c rw - ext4 /dev/zram0 rw
                """);
        assertThat(volume("/a").memoryKind()).contains("tmpfs");
        assertThat(volume("/b").memoryKind()).contains("a loop device over tmpfs");
        assertThat(volume("/c").memoryKind()).contains("zram0");
        assertThat(volume("/d").memoryKind()).isEmpty();
    }

    @Test
    void readsAPartitionsQueueAndActivityFromItsDisk() throws IOException {
        write("/proc/self/mountinfo", ROOT_MOUNT);
        assertThat(volume("/x").readAheadKb()).hasValue(256);
        assertThat(volume("/x").activity()).contains(new Volume.Activity(30, 400 * 512));
    }

    @Test
    void takesTheTightestLimitOfCgroupVersion2() throws IOException {
        write("/proc/self/mountinfo", ROOT_MOUNT + "2 1 0:9 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
        write("/proc/self/cgroup", "0::/slice/job\n");
        write("/sys/fs/cgroup/slice/memory.max", "1000000\n");
        write("/sys/fs/cgroup/slice/job/memory.max", "max\n");
        write("/sys/fs/cgroup/slice/cpu.max", "max 100000\n");
        write("/sys/fs/cgroup/slice/job/cpu.max", "150000 100000\n");
        write("/sys/fs/cgroup/slice/io.max", "8:0 rbps=max wbps=1 riops=500\n8:16 rbps=7\n");
        CgroupLimits limits = CgroupLimits.read(files, volume("/"));
        assertThat(limits.memoryBytes()).hasValue(1_000_000);
        assertThat(limits.cores()).hasValue(1.5);
        assertThat(limits.readLimits()).containsExactly("riops=500");
        assertThat(new Host(root, volume("/"), limits, files).warnings())
                .hasSize(3)
                .allMatch(text -> text.contains("cgroup"));
    }

    @Test
    void readsCgroupVersion1InAContainer() throws IOException {
        write("/proc/self/mountinfo", ROOT_MOUNT + """
                2 1 0:9 /docker/c /cg/memory rw - cgroup cgroup rw,memory
                3 1 0:10 /docker/c /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct
                4 1 0:11 /docker/c /cg/blkio rw - cgroup cgroup rw,blkio
                """);
        write("/proc/self/cgroup", "3:memory:/docker/c\n2:cpu,cpuacct:/docker/c\n1:blkio:/docker/c\n");
        write("/cg/memory/memory.limit_in_bytes", "9223372036854771712\n");
        write("/cg/cpu/cpu.cfs_quota_us", "50000\n");
        write("/cg/cpu/cpu.cfs_period_us", "100000\n");
        write("/cg/blkio/blkio.throttle.read_bps_device", "8:0 1048576\n");
        CgroupLimits limits = CgroupLimits.read(files, volume("/"));
        assertThat(limits.memoryBytes()).isEmpty();
        assertThat(limits.cores()).hasValue(0.5);
        assertThat(limits.readLimits()).containsExactly("rbps=1048576");
    }

    @Test
    void seesAServerThroughTablespacesPartitionsAndLvm() throws IOException {
        Path real = root.toRealPath();
        disk("dm-0", "253:0");
        disk("sdc", "8:32");
        link("/sys/block/dm-0/slaves/sda2", "/sys/block/sda/sda2");
        write(
                "/proc/self/mountinfo",
                ROOT_MOUNT
                        + "2 1 8:16 / " + real + "/data rw - ext4 /dev/sdb rw\n"
                        + "3 1 253:0 / " + real + "/space rw - ext4 /dev/dm-0 rw\n"
                        + "4 1 8:32 / /other rw - ext4 /dev/sdc rw\n");
        write("/data/PG_VERSION", "18");
        write("/space/x", "");
        write("/proc/70/comm", "postgres\n");
        link("/proc/70/cwd", "/data");
        assertThat(ServerProcesses.near(volume("/"), files)).isEmpty();
        link("/data/pg_tblspc/16400", "/space");
        assertThat(ServerProcesses.near(volume("/"), files)).contains(new ServerProcesses.Neighbour(70, true));
        assertThat(ServerProcesses.near(volume("/other"), files)).isEmpty();

        write("/proc/90/comm", "postgres\n");
        assertThat(ServerProcesses.near(volume("/other"), files)).contains(new ServerProcesses.Neighbour(90, false));
        write("/proc/90/cmdline", "postgres\0-D\0/other/pg\0");
        assertThat(ServerProcesses.near(volume("/other"), files)).contains(new ServerProcesses.Neighbour(90, true));
    }

    private Volume volume(String path) {
        return Volume.holding(Path.of(path), files);
    }

    private void disk(String name, String number) throws IOException {
        write("/sys/block/" + name + "/dev", number + "\n");
        link("/sys/dev/block/" + number, "/sys/block/" + name);
    }

    private void partition(String disk, String name, String number) throws IOException {
        disk(disk + "/" + name, number);
        write("/sys/block/" + disk + "/" + name + "/partition", "1\n");
    }

    private void write(String path, String text) throws IOException {
        Files.createDirectories(files.path(path).getParent());
        Files.writeString(files.path(path), text);
    }

    private void link(String path, String target) throws IOException {
        Files.createDirectories(files.path(path).getParent());
        Files.createSymbolicLink(files.path(path), files.path(target));
    }
}
