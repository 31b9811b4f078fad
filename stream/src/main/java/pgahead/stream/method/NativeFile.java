package pgahead.stream.method;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import pgahead.linux.Errno;
import pgahead.linux.IoVector;
import pgahead.linux.LinuxFile;
import pgahead.stream.engine.FileHandle;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Read;

/** A file read through Linux system calls. */
public final class NativeFile implements FileHandle {
    /** What every device's queue accepts. */
    private static final long SAFE_ADVICE_BYTES = 128 * 1024;

    private final LinuxFile file;
    private final String name;

    private volatile boolean kernelReadsAhead = true;
    private @Nullable LinuxFile second;
    private volatile long adviceLimitBytes;
    private volatile boolean cannotTellCached;

    private NativeFile(LinuxFile file, String name) {
        this.file = file;
        this.name = name;
    }

    public static NativeFile open(Path path, String name, boolean direct) throws IOException {
        return new NativeFile(LinuxFile.openForReading(path, direct), name);
    }

    /** Leaves all reading ahead to the stream. */
    public void disableKernelReadAhead() {
        file.disableReadAhead();
        kernelReadsAhead = false;
    }

    /** The descriptor that a read should use. */
    LinuxFile descriptorFor(Read read) {
        return kernelReadsAhead || read.issue() != Issue.AHEAD_WITH_KERNEL ? file : withReadAhead();
    }

    LinuxFile descriptor() {
        return file;
    }

    @Override
    @SuppressWarnings("exports") // This package and pgahead.linux go to the same modules.
    public long read(Read read, IoVector scratch) {
        return descriptorFor(read).read(read.describeRemaining(scratch), read.positionBytes());
    }

    @Override
    @SuppressWarnings("exports") // This package and pgahead.linux go to the same modules.
    public long readIfCached(Read read, IoVector scratch) {
        if (cannotTellCached) {
            return 0;
        }
        long result = descriptorFor(read).readWithoutWaiting(read.describeRemaining(scratch), read.positionBytes());
        if (result == -Errno.EOPNOTSUPP || result == -Errno.ENOSYS) {
            cannotTellCached = true;
        }
        return result;
    }

    @Override
    public void advise(long offsetBytes, long bytes) {
        long pieceBytes = bytes <= SAFE_ADVICE_BYTES ? bytes : adviceLimitBytes();
        for (long done = 0; done < bytes; done += pieceBytes) {
            file.adviseWillNeed(offsetBytes + done, Math.min(pieceBytes, bytes - done));
        }
    }

    @Override
    public long sizeBytes() throws IOException {
        return Files.size(file.reopenPath());
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public synchronized void close() {
        file.close();
        if (second != null) {
            second.close();
        }
    }

    /** Read-ahead is a property of a descriptor, and other streams still need it off. */
    private synchronized LinuxFile withReadAhead() {
        if (second == null) {
            try {
                second = LinuxFile.openForReading(file.reopenPath(), false);
            } catch (IOException outOfDescriptors) {
                second = file;
            }
        }
        return second;
    }

    /** The kernel silently cuts advice to the larger of the read-ahead window and the device's largest request. */
    private long adviceLimitBytes() {
        if (adviceLimitBytes == 0) {
            long limitKb = SysfsDevice.holding(file.reopenPath())
                    .map(device -> Math.max(
                            device.queueNumber("read_ahead_kb").orElse(0),
                            device.queueNumber("max_sectors_kb").orElse(0)))
                    .orElse(0L);
            adviceLimitBytes = Math.max(SAFE_ADVICE_BYTES, limitKb * 1024);
        }
        return adviceLimitBytes;
    }
}
