package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import pgahead.linux.Linux;
import pgahead.testkit.Needs;

/** An empty ext4 on a loop device that nothing else uses. It needs root. */
final class LoopDisk implements AutoCloseable {
    private static final String SLOW = ".slow";

    private final String image;
    private final String mount;
    private final String device;

    /** {@code size} is as mkfs takes it, such as 40M. */
    LoopDisk(Path image, String size, Path mount) throws Exception {
        this(image, size, mount, false);
    }

    /** Each of its reads takes a millisecond, whatever the machine's own disk does. */
    static LoopDisk slow(Path image, String size, Path mount) throws Exception {
        Needs.that(Linux.userId() == 0 && Files.exists(Path.of("/dev/fuse")), "root and FUSE, for a slow disk");
        return new LoopDisk(image, size, mount, true);
    }

    private LoopDisk(Path image, String size, Path mount, boolean slow) throws Exception {
        this.image = image.toString();
        this.mount = mount.toString();
        // With no journal and no tables left to fill, the file system makes no requests of its own.
        Launcher.output(
                "mkfs.ext4",
                "-q",
                "-m0",
                "-N",
                "20000",
                "-O",
                "^has_journal",
                "-E",
                "nodiscard,lazy_itable_init=0",
                this.image,
                size);
        device = slow
                ? Launcher.output("losetup", "--find", "--show", "--direct-io=on", serveSlowly(image))
                : Launcher.output("losetup", "--find", "--show", this.image);
        try {
            Launcher.output("mount", "-o", "errors=continue,noatime", device, this.mount);
            Files.delete(mount.resolve("lost+found"));
        } catch (AssertionError | IOException failure) {
            close();
            throw failure;
        }
    }

    /** Returns the file that stands for the image. */
    private static String serveSlowly(Path image) throws Exception {
        Path served = Files.createFile(Path.of(image + SLOW));
        String classes = Path.of(SlowFile.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI())
                .toString();
        Process server = new ProcessBuilder(
                        "sh",
                        "-c",
                        """
    exec 3<>/dev/fuse && mount -i -n -c -t fuse -o fd=3,rootmode=100000,user_id=0,group_id=0 slow "$0" && echo mounted && exec "$@" <&3 >&3""",
                        served.toString(),
                        ProcessHandle.current().info().command().orElseThrow(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Xmx64m",
                        "-Xlog:disable",
                        "-cp",
                        classes,
                        SlowFile.class.getName(),
                        image.toString())
                .redirectErrorStream(true)
                .start();
        assertThat(server.inputReader(StandardCharsets.UTF_8).readLine()).isEqualTo("mounted");
        return served.toString();
    }

    /** The kernel's counts of its requests. */
    Path counters() {
        return Path.of("/sys/block", device.replace("/dev/", ""), "stat");
    }

    /** Every request fails from now on, since its file has been cut short. */
    void fail() throws Exception {
        Launcher.output("sh", "-c", "truncate -s 0 \"$0\" && losetup -c \"$1\"", image, device);
    }

    @Override
    public void close() throws IOException {
        new ProcessBuilder(
                        "sh",
                        "-c",
                        "umount -l \"$0\"; losetup -d \"$1\"; umount -l \"$2\"",
                        mount,
                        device,
                        image + SLOW)
                .start()
                .onExit()
                .join();
    }
}
