package pgahead.util;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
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
    private static final String DRAFT_PREFIX = ".pgahead-draft-";

    private DurableFiles() {}

    public static void replace(Path file, byte[] content) throws IOException {
        replace(file, stream -> stream.write(content));
    }

    /** {@code content} leaves its stream open. A file that exists keeps its permissions and, where this user may grant that, its owner. */
    public static void replace(Path file, Io.Consumer<OutputStream> content) throws IOException {
        boolean exists = Files.exists(file);
        Path target = exists ? file.toRealPath() : file.toAbsolutePath();
        removeAbandonedDrafts(Objects.requireNonNull(target.getParent()));
        Path draft =
                target.resolveSibling(DRAFT_PREFIX + ProcessHandle.current().pid() + "-" + UUID.randomUUID());
        draft.toFile().deleteOnExit();
        try {
            try (FileChannel channel =
                    FileChannel.open(draft, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
                if (exists) {
                    copyAccess(target, draft);
                }
                channel.lock();
                content.accept(Channels.newOutputStream(channel));
                channel.force(true);
                move(draft, target);
            }
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    /** After {@code kill -9} a draft stays, without its lock and without its process. */
    private static void removeAbandonedDrafts(Path directory) {
        String[] names =
                directory.toFile().list((_, name) -> name.matches("\\" + DRAFT_PREFIX + "\\d{1,9}-[0-9a-f-]{36}"));
        for (String name : names == null ? new String[0] : names) {
            long pid = Long.parseLong(name.substring(DRAFT_PREFIX.length(), name.indexOf('-', DRAFT_PREFIX.length())));
            if (ProcessHandle.of(pid).isEmpty()) {
                try (FileChannel draft = FileChannel.open(
                        directory.resolve(name), StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS)) {
                    if (draft.tryLock() != null) {
                        Files.delete(directory.resolve(name));
                    }
                } catch (IOException notOurs) {
                    // Another user's, or just removed by another run.
                }
            }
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
