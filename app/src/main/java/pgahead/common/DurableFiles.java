package pgahead.common;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.Objects;
import java.util.UUID;

/** Writes that survive a crash whole, or not at all. */
public final class DurableFiles {
    private DurableFiles() {}

    /** A file that exists keeps its permissions and, where this user may grant that, its owner. */
    public static void replace(Path file, byte[] content) throws IOException {
        boolean exists = Files.exists(file);
        Path target = exists ? file.toRealPath() : file.toAbsolutePath();
        Path draft = target.resolveSibling(".pgahead-" + UUID.randomUUID());
        try {
            try (FileChannel channel =
                    FileChannel.open(draft, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
                if (exists) {
                    copyAccess(target, draft);
                }
                for (ByteBuffer bytes = ByteBuffer.wrap(content); bytes.hasRemaining(); ) {
                    channel.write(bytes);
                }
                channel.force(true);
            }
            move(draft, target);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    /** Within one directory. */
    public static void move(Path from, Path to) throws IOException {
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
        if (Files.getFileAttributeView(to, PosixFileAttributeView.class) != null) {
            try (FileChannel directory =
                    FileChannel.open(Objects.requireNonNull(to.toAbsolutePath().getParent()))) {
                directory.force(true);
            }
        }
    }

    private static void copyAccess(Path from, Path to) throws IOException {
        PosixFileAttributeView view =
                Files.getFileAttributeView(to, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS);
        if (view != null) {
            PosixFileAttributes access = Files.readAttributes(from, PosixFileAttributes.class);
            view.setPermissions(access.permissions());
            if (Files.getAttribute(to, "unix:uid").equals(0)) {
                view.setOwner(access.owner());
                view.setGroup(access.group());
            }
        }
    }
}
