package pgahead.wal;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.zip.GZIPInputStream;

/**
 * A format in which an archive may keep its files. Only gzip is built in.
 *
 * @param suffix ends such a file's name, as {@code .zst} does
 * @param magic its first two bytes, little-endian. They decide how a file is read, since archive commands do not always
 *     add the suffix
 * @param decompressor may throw anything on damaged input, which then ends the file
 */
public record Compression(String suffix, int magic, Decompressor decompressor) {
    /** Turns a file's bytes into those of the segment. */
    @FunctionalInterface
    public interface Decompressor {
        /** The stream that it is given is not buffered. */
        InputStream open(InputStream stored) throws IOException;
    }

    static final List<Compression> BUILT_IN =
            List.of(new Compression(".gz", 0x8B1F, stored -> new GZIPInputStream(stored, 64 << 10)));
}
