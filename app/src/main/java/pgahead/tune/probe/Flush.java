package pgahead.tune.probe;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import pgahead.measure.Pace;
import pgahead.measure.ScratchFile;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.reader.ReaderBuilder;
import pgahead.stream.reader.StreamReader;
import pgahead.util.Units;

/**
 * A second file, there to push the first out of a device's own cache. Writing it does most of that; reading on through
 * it between rounds displaces what the last round read.
 */
final class Flush {

    private final @Nullable ScratchFile file;
    private final Pace pace;
    private long nextBlock;

    /** With no file, nothing is flushed. */
    Flush(@Nullable ScratchFile file, Pace pace) {
        this.file = file;
        this.pace = pace;
    }

    long bytes() {
        return file == null ? 0 : file.bytes();
    }

    /** Reads the whole file, or as much as the time allows. */
    void push(long nanos) throws IOException {
        if (file == null) {
            return;
        }
        long startNanos = System.nanoTime();
        try (StreamReader reader = new ReaderBuilder()
                        .method(ReadMethod.PREAD)
                        .direct(file.acceptsDirect())
                        .fixed(0, (int) (pace.chunkBytes() / Units.BLOCK_BYTES), 0)
                        .maxBytesPerSecond(pace.limit().bulkBytesPerSecond())
                        .build();
                BlockFile blocks = reader.adopt(file.open(file.acceptsDirect()));
                ReadStream stream = reader.stream(blocks, BlockSource.range(nextBlock, file.blocks()))) {
            while (System.nanoTime() - startNanos < nanos && stream.next()) {
                nextBlock = (stream.block() + 1) % file.blocks();
            }
            pace.restAfter(startNanos, stream.statistics().bytes());
        }
        file.drop(0, file.blocks());
    }
}
