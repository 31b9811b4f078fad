package pgahead.testkit;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.LongToDoubleFunction;
import java.util.stream.LongStream;
import pgahead.linux.Errno;
import pgahead.linux.IoVector;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.engine.BufferPool;
import pgahead.stream.engine.Clock;
import pgahead.stream.engine.FileHandle;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.OrderedStream;
import pgahead.stream.engine.Policy;
import pgahead.stream.engine.RateLimiter;
import pgahead.stream.engine.Read;
import pgahead.stream.engine.SegmentedFile;
import pgahead.stream.engine.StreamParts;
import pgahead.stream.method.FadviseMethod;
import pgahead.stream.method.PreadMethod;

/**
 * A disk, a page cache and a clock that exist only as numbers, so that one seed decides every latency, completion order
 * and fault. Its content is that of {@link Blocks}.
 */
public final class SimulatedDisk implements FileHandle, Clock {
    /**
     * A read waits for its turn under the IOPS cap, then for a channel, then for the bus.
     *
     * @param iops 0 for no cap
     * @param jitter each latency is multiplied by up to 1 + this, which reorders completions
     */
    public record Model(double latencyUs, int channels, double iops, double mbPerS, double jitter) {}

    /** A system call, as strace would show it. */
    public record Call(String name, long firstBlock, long blocks) {}

    private static final long CALL_NANOS = 500;
    private static final double COPY_NANOS_PER_BYTE = 0.05;

    private final Model model;
    private final Random random;
    private final long sizeBlocks;
    private final PriorityQueue<Long> channelFreeNanos = new PriorityQueue<>();
    private final Map<Long, Long> cachedAtNanos = new HashMap<>();
    private final List<Call> calls = new ArrayList<>();
    private long nowNanos;
    private long admissionNanos;
    private long busFreeNanos;

    private double faultChance;
    private long badBlock = -1;
    private long memoryBlocks = 8192;
    private long requestsPerSecond = RateLimiter.UNLIMITED;
    private long bytesPerSecond = RateLimiter.UNLIMITED;

    private double creditNanos;
    private double sustainedMbPerS;
    private double byteCreditNanos;
    private long byteAdmissionNanos;
    private double seekUs;
    private long headBlock;
    private LongToDoubleFunction slowdownAtNanos = _ -> 1;
    private boolean bringsContent = true;
    private BufferPool directPool;
    private RateLimiter directLimiter;

    public SimulatedDisk(Model model, long sizeBlocks, long seed) {
        this.model = model;
        this.sizeBlocks = sizeBlocks;
        random = new Random(seed);
        for (int channel = 0; channel < model.channels(); channel++) {
            channelFreeNanos.add(0L);
        }
    }

    /** Makes this share of attempts end early or with EINTR. */
    public SimulatedDisk withFaults(double chance) {
        faultChance = chance;
        return this;
    }

    /** Makes reading stop before this block, with EIO if it is the first. */
    public SimulatedDisk withBadBlock(long block) {
        badBlock = block;
        return this;
    }

    public SimulatedDisk withMemory(long blocks) {
        memoryBlocks = blocks;
        return this;
    }

    public SimulatedDisk withRateLimit(long requests, long bytes) {
        requestsPerSecond = requests;
        bytesPerSecond = bytes;
        return this;
    }

    /** Lets the disk save up this many seconds of its IOPS cap while it is idle. */
    public SimulatedDisk withIopsCredit(double seconds) {
        creditNanos = seconds * 1e9;
        admissionNanos = (long) -creditNanos;
        return this;
    }

    /** Caps the bytes below what the bus carries, and lets the disk save up this many seconds of them. */
    public SimulatedDisk withByteCredit(double mbPerS, double seconds) {
        sustainedMbPerS = mbPerS;
        byteCreditNanos = seconds * 1e9;
        byteAdmissionNanos = (long) -byteCreditNanos;
        return this;
    }

    /** Adds this time to each read that does not follow on from the last. */
    public SimulatedDisk withSeeks(double us) {
        seekUs = us;
        return this;
    }

    /** Multiplies latencies and transfer times by a factor that depends on the time. */
    public SimulatedDisk withSlowdown(LongToDoubleFunction factorAtNanos) {
        slowdownAtNanos = factorAtNanos;
        return this;
    }

    /** Slows the disk by a factor from 1 to {@code worst}, drawn anew for each spell, as a busy host does. */
    public SimulatedDisk withNoise(double worst, long spellNanos) {
        long seed = random.nextLong();
        return withSlowdown(nanos -> Math.pow(worst, new SplittableRandom(seed + nanos / spellNanos).nextDouble()));
    }

    /**
     * Makes every read reach the device. Such reads are for timing millions of: they bring no content and are not
     * listed as calls, and their streams share memory and the rate limit, so set those first.
     */
    public SimulatedDisk withDirectReads() {
        directPool = withoutContent().newPool();
        directLimiter = new RateLimiter(requestsPerSecond, bytesPerSecond, this);
        return this;
    }

    /** For tests that look at no block. Reads take the same simulated time, and far less real time. */
    public SimulatedDisk withoutContent() {
        bringsContent = false;
        return this;
    }

    private BufferPool newPool() {
        long bytes = memoryBlocks * Blocks.BYTES;
        // Clearing real memory for each of thousands of disks would take minutes.
        return new BufferPool(
                bringsContent ? Arena.ofAuto().allocate(bytes) : Untouched.MEMORY.asSlice(0, bytes), Blocks.BYTES);
    }

    private boolean isDirect() {
        return directPool != null;
    }

    public void cache(long block) {
        cachedAtNanos.put(block, 0L);
    }

    public List<Call> calls() {
        return calls;
    }

    /** Lets time pass, as a consumer's own work does. */
    public void work(long nanos) {
        nowNanos += nanos;
    }

    /** Any method but PREAD and FADVISE is one that completes reads by itself. */
    public ReadStream stream(BlockSource source, Policy policy, ReadMethod method) throws IOException {
        IoMethod io = switch (method) {
            case PREAD -> new PreadMethod();
            case FADVISE -> new FadviseMethod();
            default -> new Asynchronous(method);
        };
        BufferPool pool = isDirect() ? directPool : newPool();
        RateLimiter limiter = isDirect() ? directLimiter : new RateLimiter(requestsPerSecond, bytesPerSecond, this);
        return new OrderedStream(
                new SegmentedFile(this, Blocks.BYTES, isDirect()),
                source,
                new StreamParts(io, policy, pool, limiter, this, () -> {}));
    }

    @Override
    public long nanos() {
        return nowNanos;
    }

    @Override
    public void sleepUntil(long deadlineNanos) {
        nowNanos = Math.max(nowNanos, deadlineNanos);
    }

    @Override
    public long read(Read read, IoVector scratch) {
        sleepUntil(fetch("read", read.positionBytes(), read.remainingBytes()));
        return copy(read);
    }

    @Override
    public long readIfCached(Read read, IoVector scratch) {
        nowNanos += CALL_NANOS;
        long first = read.positionBytes() / Blocks.BYTES;
        boolean cached = LongStream.range(first, read.firstBlock() + read.blocks())
                .allMatch(block -> cachedAtNanos.getOrDefault(block, Long.MAX_VALUE) <= nowNanos);
        return cached ? copy(read) : -Errno.EAGAIN;
    }

    @Override
    public void advise(long offsetBytes, long bytes) {
        fetch("advise", offsetBytes, bytes);
    }

    @Override
    public long sizeBytes() {
        return sizeBlocks * Blocks.BYTES;
    }

    @Override
    public String name() {
        return "the simulated disk";
    }

    @Override
    public void close() {}

    /** Sends each stretch that is not cached to the device, and returns when the whole range will be there. */
    private long fetch(String call, long offsetBytes, long bytes) {
        long first = offsetBytes / Blocks.BYTES;
        long end = Math.min(sizeBlocks, Math.ceilDiv(offsetBytes + bytes, Blocks.BYTES));
        if (isDirect()) {
            nowNanos += CALL_NANOS;
            return serve(first, (end - first) * Blocks.BYTES);
        }
        calls.add(new Call(call, first, Math.ceilDiv(bytes, Blocks.BYTES)));
        nowNanos += CALL_NANOS;
        long readyNanos = nowNanos;
        for (long block = first; block < end; block++) {
            long stretchEnd = block;
            while (stretchEnd < end && !cachedAtNanos.containsKey(stretchEnd)) {
                stretchEnd++;
            }
            long dueNanos = stretchEnd > block ? serve(block, (stretchEnd - block) * Blocks.BYTES) : 0;
            for (long missing = block; missing < stretchEnd; missing++) {
                cachedAtNanos.put(missing, dueNanos);
            }
            readyNanos = Math.max(readyNanos, cachedAtNanos.get(block));
        }
        return readyNanos;
    }

    private long serve(long firstBlock, long bytes) {
        long startNanos =
                Math.max(Math.max(nowNanos, byteAdmissionNanos), Math.max(admissionNanos, channelFreeNanos.remove()));
        if (model.iops() > 0) {
            admissionNanos = Math.max(admissionNanos, startNanos - (long) creditNanos) + (long) (1e9 / model.iops());
        }
        if (sustainedMbPerS > 0) {
            byteAdmissionNanos = Math.max(byteAdmissionNanos, startNanos - (long) byteCreditNanos)
                    + (long) (bytes * 1e3 / sustainedMbPerS);
        }
        double slowdown = slowdownAtNanos.applyAsDouble(startNanos);
        double latencyUs = slowdown * (model.latencyUs() + (firstBlock == headBlock ? 0 : seekUs));
        headBlock = firstBlock + bytes / Blocks.BYTES;
        long transferNanos = (long) (slowdown * bytes * 1e3 / model.mbPerS());
        busFreeNanos = Math.max(busFreeNanos, startNanos + (long) (latencyUs * 1e3)) + transferNanos;
        long doneNanos = busFreeNanos + (long) (model.latencyUs() * 1e3 * model.jitter() * random.nextDouble());
        channelFreeNanos.add(doneNanos);
        return doneNanos;
    }

    private long copy(Read read) {
        long position = read.positionBytes();
        long bytes = Math.clamp(sizeBytes() - position, 0, read.remainingBytes());
        if (badBlock >= position / Blocks.BYTES && badBlock * Blocks.BYTES < position + bytes) {
            bytes = badBlock * Blocks.BYTES - position;
            if (bytes <= 0) {
                return -Errno.EIO;
            }
        }
        if (bytes > 0 && random.nextDouble() < faultChance) {
            if (random.nextBoolean()) {
                return -Errno.EINTR;
            }
            bytes = Long.BYTES * (1 + random.nextLong(bytes / Long.BYTES));
        }
        if (isDirect()) {
            return bytes;
        }
        if (bringsContent) {
            long end = position + bytes;
            long[] at = {position};
            read.forEachRemaining(memory -> {
                Blocks.fill(memory.asSlice(0, Math.clamp(end - at[0], 0, memory.byteSize())), at[0]);
                at[0] += memory.byteSize();
            });
        }
        nowNanos += (long) (bytes * COPY_NANOS_PER_BYTE);
        return bytes;
    }

    private static final class Untouched {
        static final MemorySegment MEMORY = Arena.global().allocate(8192L * Blocks.BYTES);
    }

    private final class Asynchronous implements IoMethod {
        private record Pending(Read read, long dueNanos) {}

        private final ReadMethod kind;
        private final PriorityQueue<Pending> pending = new PriorityQueue<>(Comparator.comparingLong(Pending::dueNanos));

        Asynchronous(ReadMethod kind) {
            this.kind = kind;
        }

        @Override
        public ReadMethod kind() {
            return kind;
        }

        @Override
        public Reach reach() {
            return Reach.BUFFERS;
        }

        @Override
        public void start(Read read) {
            pending.add(new Pending(read, fetch("read", read.positionBytes(), read.remainingBytes())));
        }

        @Override
        public Read reap(boolean wait) {
            if (!wait && pending.element().dueNanos() > nowNanos) {
                return null;
            }
            Pending done = pending.remove();
            sleepUntil(done.dueNanos());
            done.read().setResult(copy(done.read()));
            return done.read();
        }
    }
}
