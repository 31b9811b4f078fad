package pgahead.stream.method;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A whole block device as sysfs shows it. A partition stands for its disk, which has the queue.
 *
 * @param directory such as {@code /sys/devices/…/block/sda}
 */
public record SysfsDevice(Path directory) {
    /** The device under a file; none where the file system has no single one, as with NFS, overlays and btrfs. */
    static Optional<SysfsDevice> holding(Path file) {
        try {
            long number = (Long) Files.getAttribute(file, "unix:dev");
            long major = (number >>> 8 & 0xfff) | (number >>> 32 & 0xfffff000L);
            long minor = (number & 0xff) | (number >>> 12 & 0xffffff00L);
            return at(Path.of("/sys/dev/block/" + major + ":" + minor));
        } catch (IOException unknown) {
            return Optional.empty();
        }
    }

    /** The device that a link in sysfs leads to. */
    public static Optional<SysfsDevice> at(Path link) {
        try {
            Path directory = link.toRealPath();
            return Optional.of(new SysfsDevice(
                    Files.exists(directory.resolve("partition"))
                            ? directory.resolve("..").normalize()
                            : directory));
        } catch (IOException unknown) {
            return Optional.empty();
        }
    }

    public String name() {
        return directory.getFileName().toString();
    }

    public OptionalLong queueNumber(String attribute) {
        try {
            return OptionalLong.of(
                    Long.parseLong(Files.readString(directory.resolve("queue").resolve(attribute))
                            .strip()));
        } catch (IOException | NumberFormatException unknown) {
            return OptionalLong.empty();
        }
    }
}
