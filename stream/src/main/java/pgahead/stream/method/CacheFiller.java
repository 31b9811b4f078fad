package pgahead.stream.method;

import java.io.IOException;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import pgahead.linux.IoVector;
import pgahead.linux.LinuxFile;
import pgahead.stream.engine.FileHandle;
import pgahead.stream.engine.Read;

/**
 * A view of a file whose reads fill the page cache and copy nothing. Unlike advice alone, such a read says when the
 * pages are there, reports errors, and works where advice is ignored.
 */
public final class CacheFiller implements FileHandle {
    /** One descriptor for the life of the process. */
    private static @Nullable LinuxFile sharedSink;

    private final NativeFile file;
    private final LinuxFile sink;

    private CacheFiller(NativeFile file, LinuxFile sink) {
        this.file = file;
        this.sink = sink;
    }

    public static synchronized UnaryOperator<FileHandle> factory() throws IOException {
        LinuxFile sink = sharedSink != null ? sharedSink : LinuxFile.openForWriting(Path.of("/dev/null"), false);
        sharedSink = sink;
        return file -> new CacheFiller((NativeFile) file, sink);
    }

    @Override
    @SuppressWarnings("exports") // This package and pgahead.linux go to the same modules.
    public long read(Read read, IoVector scratch) {
        return file.descriptor().sendTo(sink, read.positionBytes(), read.remainingBytes(), scratch);
    }

    @Override
    public void advise(long offsetBytes, long bytes) {
        file.advise(offsetBytes, bytes);
    }

    @Override
    public long sizeBytes() throws IOException {
        return file.sizeBytes();
    }

    @Override
    public String name() {
        return file.name();
    }

    /** The file is not this view's to close. */
    @Override
    public void close() {}
}
