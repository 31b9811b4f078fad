package pgahead.replay.archive;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4FrameInputStream;
import net.jpountz.xxhash.XXHashFactory;
import pgahead.wal.Compression;
import pgahead.wal.WalReader;

/** The formats that pgahead reads beyond the decoder's own gzip. */
public final class Compressions {
    private static final int LZ4_MAGIC = 0x2204;
    private static final int ZSTD_MAGIC = 0xB528;

    /** The skippable frame with which pzstd begins. */
    private static final int PARALLEL_ZSTD_MAGIC = 0x2A50;

    private Compressions() {}

    public static WalReader.Builder readerOf(Path fileOrDirectory) {
        return WalReader.builder(fileOrDirectory)
                .decompressing(new Compression(".lz4", LZ4_MAGIC, Compressions::lz4))
                .decompressing(new Compression(".zst", ZSTD_MAGIC, Compressions::zstd))
                .decompressing(new Compression(".zstd", PARALLEL_ZSTD_MAGIC, Compressions::zstd));
    }

    private static InputStream lz4(InputStream stored) throws IOException {
        return new LZ4FrameInputStream(
                stored,
                LZ4Factory.safeInstance().safeDecompressor(),
                XXHashFactory.safeInstance().hash32());
    }

    private static InputStream zstd(InputStream stored) throws IOException {
        try {
            return new ZstdInputStreamNoFinalizer(stored);
        } catch (LinkageError unloadable) {
            // Unchecked, or the decoder would take it for damage in the file.
            throw new UncheckedIOException(new IOException(
                    "reading zstd needs a temporary directory that may be written and is not mounted noexec;"
                            + " name one with PGAHEAD_JAVA_OPTIONS=-Djava.io.tmpdir=DIR",
                    unloadable));
        }
    }
}
