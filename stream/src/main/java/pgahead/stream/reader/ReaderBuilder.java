package pgahead.stream.reader;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import pgahead.linux.Linux;
import pgahead.linux.LinuxFile;
import pgahead.stream.BlockReader;
import pgahead.stream.ReadMethod;
import pgahead.stream.engine.BufferPool;
import pgahead.stream.engine.RateLimiter;
import pgahead.stream.policy.FixedPolicy;

/** Checks a reader's settings. pgahead's own modules use it directly, to get at {@link StreamReader}. */
public final class ReaderBuilder implements BlockReader.Builder {
    private static final long DEFAULT_MEMORY_BYTES = 64L << 20;
    /** A deep fixed policy raises the default only this far, since long reads at such depths are rarely meant. */
    private static final long MAX_DEFAULT_MEMORY_BYTES = 1L << 30;

    private static final long MAX_MEMORY_BYTES = 64L << 30;

    int blockBytes = 8192;
    ReadMethod method = ReadMethod.AUTO;
    boolean direct;
    int workers = 32;

    @Nullable
    FixedPolicy fixed;

    double peakIops;
    double peakBytesPerSecond;
    long requestsPerSecond = RateLimiter.UNLIMITED;
    long bytesPerSecond = RateLimiter.UNLIMITED;
    boolean nativeCalls = Linux.isSupported();
    private long memoryLimitBytes;

    @Override
    public ReaderBuilder blockBytes(int bytes) {
        blockBytes = (int) inRange("the block size", bytes, 512, 1 << 20);
        return this;
    }

    @Override
    public ReaderBuilder method(ReadMethod chosen) {
        method = chosen;
        return this;
    }

    @Override
    public ReaderBuilder direct(boolean chosen) {
        direct = chosen;
        return this;
    }

    @Override
    public ReaderBuilder workers(int count) {
        workers = (int) inRange("the number of workers", count, 1, 1024);
        return this;
    }

    @Override
    public ReaderBuilder fixed(int depth, int combineBlocks, int gapBlocks) {
        fixed = new FixedPolicy(depth, combineBlocks, gapBlocks);
        return this;
    }

    @Override
    public ReaderBuilder profile(double iops, double bytes) {
        if (!(iops >= 1 && iops <= 1e9 && bytes >= 1 && bytes <= 1e13)) {
            throw new IllegalArgumentException("no device has " + iops + " IOPS and " + bytes + " bytes a second");
        }
        peakIops = iops;
        peakBytesPerSecond = bytes;
        return this;
    }

    @Override
    public ReaderBuilder memoryLimitBytes(long bytes) {
        memoryLimitBytes = inRange("the memory limit", bytes, 1, MAX_MEMORY_BYTES);
        return this;
    }

    @Override
    public ReaderBuilder maxRequestsPerSecond(long requests) {
        requestsPerSecond = inRange("the request rate", requests, 1, Long.MAX_VALUE);
        return this;
    }

    @Override
    public ReaderBuilder maxBytesPerSecond(long bytes) {
        bytesPerSecond = inRange("the byte rate", bytes, 1, Long.MAX_VALUE);
        return this;
    }

    /** Reads as on a system other than Linux. */
    public ReaderBuilder withoutNativeCalls() {
        nativeCalls = false;
        return this;
    }

    @Override
    public StreamReader build() throws IOException {
        if (direct && method == ReadMethod.FADVISE) {
            throw new IllegalArgumentException(
                    "fadvise cannot serve direct reads: advice fills the page cache, which they bypass");
        }
        if (direct && !nativeCalls) {
            throw new IllegalArgumentException("direct reads need Linux on x86-64 or aarch64");
        }
        if (direct && blockBytes % LinuxFile.DIRECT_ALIGNMENT_BYTES != 0) {
            throw new IllegalArgumentException(
                    "direct reads need blocks of a multiple of 4,096 bytes, not " + blockBytes);
        }
        inRange("the memory limit", memoryBytes(), (long) BufferPool.CHUNK_BLOCKS * blockBytes, MAX_MEMORY_BYTES);
        return new StreamReader(this);
    }

    long memoryBytes() {
        long wantedBytes = BufferPool.bytesFor(fixed == null ? 0 : fixed.blocksAtFullDepth(), blockBytes);
        return memoryLimitBytes > 0
                ? memoryLimitBytes
                : Math.clamp(wantedBytes, DEFAULT_MEMORY_BYTES, MAX_DEFAULT_MEMORY_BYTES);
    }

    private static long inRange(String what, long value, long least, long most) {
        if (value < least || value > most) {
            String range = most == Long.MAX_VALUE ? "at least " + least : "from " + least + " to " + most;
            throw new IllegalArgumentException(what + " must be " + range + ", not " + value);
        }
        return value;
    }
}
