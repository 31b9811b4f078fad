package pgahead.stream.method;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import pgahead.linux.Errno;
import pgahead.linux.IoVector;
import pgahead.stream.engine.FileHandle;
import pgahead.stream.engine.Read;

/** A file read through {@link FileChannel}, for systems other than Linux. It takes no advice. */
public final class ChannelFile implements FileHandle {
    private final FileChannel channel;
    private final String name;

    public ChannelFile(Path path) throws IOException {
        channel = FileChannel.open(path);
        name = path.toString();
    }

    @Override
    @SuppressWarnings("exports") // This package and pgahead.linux go to the same modules.
    public long read(Read read, IoVector scratch) {
        List<ByteBuffer> targets = new ArrayList<>();
        read.forEachRemaining(memory -> targets.add(memory.asByteBuffer()));
        // A pending interrupt would close the channel under every other stream.
        boolean interrupted = Thread.interrupted();
        long done = 0;
        try {
            for (ByteBuffer target : targets) {
                done += Math.max(0, channel.read(target, read.positionBytes() + done));
                if (target.hasRemaining()) {
                    break;
                }
            }
            return done;
        } catch (IOException failure) {
            read.setCause(failure);
            return done > 0 ? done : -Errno.EIO;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public void advise(long offsetBytes, long bytes) {}

    @Override
    public long sizeBytes() throws IOException {
        return channel.size();
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException ignored) {
            // Nothing was written, so nothing is lost.
        }
    }
}
