package pgahead.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** An empty ext4 on a loop device that nothing else uses. It needs root. */
final class LoopDisk implements AutoCloseable {
    private final String image;
    private final String mount;
    private final String device;

    /** {@code size} is as mkfs takes it, such as 40M. */
    LoopDisk(Path image, String size, Path mount) throws Exception {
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
        device = Launcher.output("losetup", "--find", "--show", this.image);
        try {
            Launcher.output("mount", "-o", "errors=continue,noatime", device, this.mount);
            Files.delete(mount.resolve("lost+found"));
        } catch (AssertionError | IOException failure) {
            close();
            throw failure;
        }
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
        new ProcessBuilder("sh", "-c", "umount -l \"$0\"; losetup -d \"$1\"", mount, device)
                .start()
                .onExit()
                .join();
    }
}
