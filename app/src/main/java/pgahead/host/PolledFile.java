package pgahead.host;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A small file of /proc that is read many times a second, and so stays open: opening costs more than reading. For one thread. */
public final class PolledFile implements AutoCloseable {
    private final Path path;
    private final ByteBuffer buffer;
    private @Nullable FileChannel channel;

    /** Only the file's first {@code bytes} are seen. */
    public PolledFile(Path path, int bytes) {
        this.path = path;
        buffer = ByteBuffer.allocate(bytes);
    }

    /** Empty if it is missing or forbidden, or its process has ended. After {@link #close} this opens it again. */
    public String text() {
        try {
            if (channel == null) {
                channel = FileChannel.open(path);
            }
            return new String(
                    buffer.array(), 0, Math.max(0, channel.read(buffer.clear(), 0)), StandardCharsets.ISO_8859_1);
        } catch (IOException unavailable) {
            close();
            return "";
        }
    }

    /** The number after a label, which must not be the end of an earlier one. Quicker than {@link SystemFiles#labelled}. */
    public OptionalLong labelled(String label) {
        return labelled(text(), label);
    }

    public static OptionalLong labelled(String text, String label) {
        int start = text.indexOf(label);
        int end = text.indexOf('\n', start);
        return start < 0 || end < 0
                ? OptionalLong.empty()
                : SystemFiles.number(text.substring(start + label.length(), end).strip());
    }

    @Override
    public void close() {
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        } finally {
            channel = null;
        }
    }
}
