package pgahead.stream.method;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import pgahead.linux.IoVector;
import pgahead.linux.LinuxFile;
import pgahead.stream.engine.FileHandle;
import pgahead.stream.engine.Read;

/** A file read through Linux system calls. */
public final class NativeFile implements FileHandle {
    /** What every device's queue accepts. */
    private static final long SAFE_ADVICE_BYTES = 128 * 1024;

    private final LinuxFile file;
    private final String name;
    private volatile long adviceLimitBytes;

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
    }

    LinuxFile descriptor() {
        return file;
    }

    @Override
    @SuppressWarnings("exports") // This package and pgahead.linux go to the same modules.
    public long read(Read read, IoVector scratch) {
        return file.read(read.describeRemaining(scratch), read.positionBytes());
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
    public void close() {
        file.close();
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
