package pgahead.stream;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import pgahead.stream.reader.ReaderBuilder;

/**
 * Opens files and streams, and owns what its streams share: buffers, worker threads, the rate limit, and what they have
 * learnt about the device. Keep one reader for each device; any number of threads may use it. Not meant to be
 * implemented by callers.
 *
 * <p>Unless told otherwise, a stream adapts: it finds the depth that the device needs, merges neighbours, reads through
 * gaps where that is cheaper, and copies cached blocks without any hand-off.
 */
public interface BlockReader extends AutoCloseable {
    /** Starts a reader's configuration. */
    static Builder builder() {
        return new ReaderBuilder();
    }

    /** Opens a file for reading. */
    BlockFile open(Path path) throws IOException;

    /**
     * Opens several files as one run of blocks, as the 1 GB segments of a PostgreSQL relation are: block {@code n} is
     * in file {@code n / blocksPerSegment}.
     */
    BlockFile open(List<Path> segments, long blocksPerSegment) throws IOException;

    /**
     * Starts a stream of the blocks that {@code source} names. Only the calling thread may use it.
     *
     * @throws IOException if other streams hold all the memory that this reader may use, and free none for 30 seconds
     */
    ReadStream stream(BlockFile file, BlockSource source) throws IOException;

    /**
     * Starts a stream that only fills the page cache. Each block is delivered once it is there, with empty {@link
     * ReadStream#data}. On Linux nothing is copied, and the method is advice unless it is set to pread or workers.
     *
     * @throws IllegalStateException if this reader is direct
     */
    ReadStream prefetch(BlockFile file, BlockSource source) throws IOException;

    /** Why the method that was asked for is not always the one in use, such as a seccomp filter against io_uring. */
    Optional<String> fallbackReason();

    /** Refuses new streams. Memory and threads are released as soon as no stream is open. */
    @Override
    void close();

    /** A reader's configuration. Every setter throws {@link IllegalArgumentException} for a value out of range. */
    interface Builder {
        /** The size of a block, from 512 bytes to 1 MB; 8,192 unless set. */
        Builder blockBytes(int blockBytes);

        /** How reads are issued; {@link ReadMethod#AUTO} unless set. */
        Builder method(ReadMethod method);

        /** Bypasses the page cache with {@code O_DIRECT}. Needs Linux, and blocks that are a multiple of 4,096 bytes. */
        Builder direct(boolean direct);

        /** The number of threads for {@link ReadMethod#WORKER}, from 1 to 1,024, shared by all streams. */
        Builder workers(int workers);

        /**
         * Reads ahead by a fixed amount instead of adapting.
         *
         * @param depth reads in flight, from 0 (read each when it is needed) to 65,536
         * @param combineBlocks the most blocks in one read, gaps included, from 1 to 1,024
         * @param gapBlocks the longest run of unwanted blocks to read through so as to join two reads
         */
        Builder fixed(int depth, int combineBlocks, int gapBlocks);

        /**
         * Gives the adaptive policy a head start, such as from {@code pgahead tune}. What it then measures overrides this.
         *
         * @param peakIops for small random reads
         * @param peakBytesPerSecond for long reads
         */
        Builder profile(double peakIops, double peakBytesPerSecond);

        /**
         * Bounds the buffers of all streams together; 64 MB unless set or a fixed depth needs more. Memory becomes
         * resident only when it is used. An open stream holds at least 16 blocks, and looks less far ahead when memory
         * is short.
         */
        Builder memoryLimitBytes(long bytes);

        /** Bounds the requests per second of all streams together. Blocks that adapting finds cached are free. */
        Builder maxRequestsPerSecond(long requests);

        /** Bounds the bytes per second that all streams together ask for. */
        Builder maxBytesPerSecond(long bytes);

        /**
         * Makes the reader.
         *
         * @throws IllegalArgumentException for settings that cannot work together
         */
        BlockReader build() throws IOException;
    }
}
