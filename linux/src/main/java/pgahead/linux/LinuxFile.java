package pgahead.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;

/** An open file descriptor. Any thread may use it; its owner closes it once none does. */
public final class LinuxFile implements AutoCloseable {
    /** Offsets, lengths and addresses that are multiples of this suit {@code O_DIRECT} on every file system. */
    public static final int DIRECT_ALIGNMENT_BYTES = 4096;

    static final int FADV_WILLNEED = 3;
    private static final int FADV_RANDOM = 1;
    private static final int FADV_DONTNEED = 4;

    private static final int RWF_NOWAIT = 8;
    private static final int AT_FDCWD = -100;
    private static final int O_WRONLY = 0x1;
    private static final int O_RDWR = 0x2;
    private static final int O_CREAT = 0x40;
    private static final int O_EXCL = 0x80;
    private static final int O_CLOEXEC = 0x80000;
    // The two architectures swap these.
    private static final int O_DIRECT = Linux.X86_64 ? 0x4000 : 0x10000;
    private static final int O_DIRECTORY = Linux.X86_64 ? 0x10000 : 0x4000;
    private static final int O_TMPFILE = 0x400000 | O_DIRECTORY;
    private static final int OWNER_ONLY = 0x180;
    private static final int STATFS_BYTES = 128;
    private static final long FS_IOC_FIEMAP = 0xC020660BL;
    private static final int FIEMAP_BYTES = 32;
    private static final int FIEMAP_MAPPED_OFFSET = 20;

    private final int descriptor;
    private final AtomicBoolean closed = new AtomicBoolean();

    private LinuxFile(int descriptor) {
        this.descriptor = descriptor;
    }

    public static LinuxFile openForReading(Path path, boolean direct) throws ErrnoException {
        return open(path, direct ? O_DIRECT : 0, "cannot open " + path);
    }

    public static LinuxFile openForWriting(Path path, boolean direct) throws ErrnoException {
        return open(path, O_WRONLY | (direct ? O_DIRECT : 0), "cannot open " + path);
    }

    /** Creates a file with no name, which the kernel frees when the process ends, however it ends. */
    public static LinuxFile createUnnamed(Path directory) throws IOException {
        String action = "cannot create a file in " + directory;
        try {
            return open(directory, O_TMPFILE | O_RDWR, action);
        } catch (ErrnoException refused) {
            if (refused.errno() != Errno.EOPNOTSUPP && refused.errno() != Errno.EISDIR) {
                throw refused;
            }
        }
        // NFS and some others lack O_TMPFILE. There the file has a name for an instant, while still empty.
        Path named = directory.resolve(".pgahead-" + UUID.randomUUID());
        LinuxFile file = open(named, O_CREAT | O_EXCL | O_RDWR, action);
        try {
            Files.delete(named);
            return file;
        } catch (IOException failure) {
            file.close();
            throw failure;
        }
    }

    private static LinuxFile open(Path path, int flags, String action) throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment terminated = Syscall.text(path.toString(), arena);
            long result = Syscall.callUninterrupted(
                    Syscall.OPENAT, AT_FDCWD, terminated.address(), flags | O_CLOEXEC, OWNER_ONLY, 0, 0);
            return new LinuxFile((int) ErrnoException.check(result, action));
        }
    }

    /** A path that opens this file again, even if it has no name. */
    public Path reopenPath() {
        return Path.of("/proc/self/fd/" + descriptor);
    }

    /** One attempt: returns the bytes read, 0 at the end of the file, or the negated error number. */
    public long read(IoVector target, long offset) {
        return target.count() == 1
                ? Syscall.call(Syscall.PREAD, descriptor, target.lastAddress(), target.lastBytes(), offset, 0, 0)
                : Syscall.call(Syscall.PREADV, descriptor, target.toNative().address(), target.count(), offset, 0, 0);
    }

    /** As {@link #read}, but only what is in the page cache; EAGAIN if that is nothing. It may start read-ahead. */
    public long readWithoutWaiting(IoVector target, long offset) {
        return Syscall.call(
                Syscall.PREADV2, descriptor, target.toNative().address(), target.count(), offset, 0, RWF_NOWAIT);
    }

    /**
     * As {@link #read}, but passes the pages to {@code sink}. With /dev/null there, they reach the page cache and are
     * never copied.
     */
    public long sendTo(LinuxFile sink, long offset, long bytes, IoVector scratch) {
        // The call wants the offset in native memory, and a vector's first word is just that.
        scratch.clear();
        scratch.add(offset, 0);
        return Syscall.call(
                Syscall.SENDFILE,
                sink.descriptor,
                descriptor,
                scratch.toNative().address(),
                bytes,
                0,
                0);
    }

    public void writeFully(MemorySegment source, long offset) throws ErrnoException {
        for (long done = 0; done < source.byteSize(); ) {
            long result = Syscall.callUninterrupted(
                    Syscall.PWRITE, descriptor, source.address() + done, source.byteSize() - done, offset + done, 0, 0);
            done += ErrnoException.check(result == 0 ? -Errno.EIO : result, "cannot write");
        }
    }

    public void sync() throws ErrnoException {
        ErrnoException.check(Syscall.callUninterrupted(Syscall.FDATASYNC, descriptor, 0, 0, 0, 0, 0), "cannot sync");
    }

    /** Asks the kernel to start reading. Only a hint, so a failure is left for the read itself to find. */
    public void adviseWillNeed(long offset, long bytes) {
        Syscall.call(Syscall.FADVISE, descriptor, offset, bytes, FADV_WILLNEED, 0, 0);
    }

    /** Turns the kernel's read-ahead off for this descriptor alone. */
    public void disableReadAhead() {
        Syscall.call(Syscall.FADVISE, descriptor, 0, 0, FADV_RANDOM, 0, 0);
    }

    /** Drops a range from the page cache. Dirty pages and pages being read stay, so check the residency after. */
    public void evict(long offset, long bytes) throws ErrnoException {
        ErrnoException.check(
                Syscall.call(Syscall.FADVISE, descriptor, offset, bytes, FADV_DONTNEED, 0, 0), "cannot evict");
    }

    /** The share of a range, 0 to 1, that is in the page cache, for a file that the caller owns or may write. */
    public double residentShare(long offset, long bytes) throws ErrnoException {
        try (Residency residency = residency(offset + bytes)) {
            return residency.share(offset, bytes);
        }
    }

    /** A view of the page cache for the file's first {@code bytes}. */
    public Residency residency(long bytes) throws ErrnoException {
        return new Residency(descriptor, bytes);
    }

    /** The number by which the kernel knows the kind of file system. */
    public long fileSystemMagic() throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment statistics = arena.allocate(STATFS_BYTES, Long.BYTES);
            ErrnoException.check(
                    Syscall.call(Syscall.FSTATFS, descriptor, statistics.address(), 0, 0, 0, 0),
                    "cannot see the file system");
            return statistics.get(JAVA_LONG, 0);
        }
    }

    /** In how many separate places a range lies on the device; 1 where the file system does not tell. */
    public int extentsIn(long offset, long bytes) {
        try (Arena arena = Arena.ofConfined()) {
            // With no room for extents, the kernel only counts them.
            MemorySegment map = arena.allocate(FIEMAP_BYTES, Long.BYTES);
            map.set(JAVA_LONG, 0, offset);
            map.set(JAVA_LONG, Long.BYTES, bytes);
            return Syscall.call(Syscall.IOCTL, descriptor, FS_IOC_FIEMAP, map.address(), 0, 0, 0) < 0
                    ? 1
                    : Math.max(1, map.get(JAVA_INT, FIEMAP_MAPPED_OFFSET));
        }
    }

    int descriptor() {
        return descriptor;
    }

    @Override
    public void close() {
        // Closing twice could close another file that has been given the same number.
        if (closed.compareAndSet(false, true)) {
            Syscall.call(Syscall.CLOSE, descriptor, 0, 0, 0, 0, 0);
        }
    }
}
