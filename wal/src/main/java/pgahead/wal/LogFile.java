package pgahead.wal;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A segment or history file, plain or compressed. It is opened anew for each read, so that a reader that waits never keeps a
 * deleted file's space from being freed.
 */
final class LogFile implements AutoCloseable {

    private final Path path;
    private final byte[] header = new byte[PageHeader.LONG_BYTES];
    private final @Nullable Compression compression;
    private @Nullable InputStream inflating;
    private long inflatedBytes;

    LogFile(Path path, List<Compression> known) throws IOException {
        this.path = path;
        readStored(0, header, 0, header.length);
        compression = known.stream()
                .filter(format -> format.magic() == Bytes.u16(header, 0))
                .findFirst()
                .orElse(null);
        if (compression != null) {
            Arrays.fill(header, (byte) 0);
            read(0, header, header.length);
            close();
        }
    }

    Path path() {
        return path;
    }

    boolean isCompressed() {
        return compression != null;
    }

    /** The first bytes; zeros where the file is shorter. */
    byte[] header() {
        return header;
    }

    /** Returns how many bytes there were. A file that has gone, or whose compression breaks off, just ends. */
    int read(long offset, byte[] target, int bytes) throws IOException {
        if (compression == null) {
            return readStored(offset, target, 0, bytes);
        }
        int done = 0;
        try {
            InputStream stream = inflatingAt(offset, compression);
            while (done < bytes) {
                int count = stream.read(target, done, bytes - done);
                if (count < 0) {
                    break;
                }
                done += count;
            }
            inflatedBytes = offset + done;
        } catch (UncheckedIOException unreadable) {
            close();
            throw unreadable.getCause();
        } catch (IOException | RuntimeException brokenOff) {
            close();
        }
        return done;
    }

    @Override
    public void close() throws IOException {
        if (inflating != null) {
            inflating.close();
            inflating = null;
        }
    }

    private InputStream inflatingAt(long offset, Compression format) throws IOException {
        if (inflating == null || offset < inflatedBytes) {
            close();
            inflating = format.decompressor().open(new Stored());
            inflatedBytes = 0;
        }
        inflating.skipNBytes(offset - inflatedBytes);
        return inflating;
    }

    private int readStored(long offset, byte[] target, int at, int bytes) throws IOException {
        ByteBuffer buffer = ByteBuffer.wrap(target, at, bytes);
        try (FileChannel channel = FileChannel.open(path)) {
            int count = 0;
            while (count >= 0 && buffer.hasRemaining()) {
                count = channel.read(buffer, offset + buffer.position() - at);
            }
        } catch (NoSuchFileException recycled) {
            return 0;
        }
        return buffer.position() - at;
    }

    /** Its failures are unchecked, which tells a disk that fails from a decompressor that objects. */
    private final class Stored extends InputStream {
        private long offset;

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Bytes.u8(one, 0);
        }

        @Override
        public int read(byte[] target, int at, int bytes) throws IOException {
            try {
                int count = readStored(offset, target, at, bytes);
                offset += count;
                return count == 0 && bytes > 0 ? -1 : count;
            } catch (IOException unreadable) {
                throw new UncheckedIOException(unreadable);
            }
        }
    }
}
