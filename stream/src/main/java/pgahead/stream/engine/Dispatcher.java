package pgahead.stream.engine;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import pgahead.linux.Errno;
import pgahead.linux.IoVector;
import pgahead.linux.LinuxFile;

/** Carries each read from its start to its last byte: buffers, the rate limit, the method, and retries. */
final class Dispatcher {
    /** Attempts in a row that may fail with EINTR or EAGAIN before the error is believed. */
    private static final int MAX_FRUITLESS_ATTEMPTS = 1000;

    private static final long SETTLING_POLL_NANOS = 100_000;

    private final SegmentedFile file;
    private final StreamBuffers buffers;
    private final IoMethod method;
    private final IoMethod.Reach reach;
    private final Policy policy;
    private final RateLimiter limiter;
    private final Clock clock;
    private final Counters counters;
    private final IoVector scratch = new IoVector();

    private @Nullable Read freeReads;
    private int readsAhead;
    private int readsInFlight;
    /** Those in flight whose end the method will report. */
    private int readsToReap;

    private boolean unsubmitted;

    Dispatcher(SegmentedFile file, StreamBuffers buffers, StreamParts parts, Counters counters) {
        this.file = file;
        this.buffers = buffers;
        this.counters = counters;
        method = parts.method();
        reach = method.reach();
        policy = parts.policy();
        limiter = parts.limiter();
        clock = parts.clock();
    }

    IoMethod.Reach reach() {
        return reach;
    }

    long nanos() {
        return clock.nanos();
    }

    int readsAhead() {
        return readsAhead;
    }

    int readsInFlight() {
        return readsInFlight;
    }

    boolean isThrottled() {
        boolean busy = limiter.isBusy();
        counters.throttled |= busy;
        return busy;
    }

    Read newRead(Slot first, int blocks, Issue issue) {
        FileHandle handle = file.fileOf(first.block);
        Read read = freeReads == null ? new Read(handle, first, file.blockBytes()) : freeReads;
        freeReads = read.nextFree;
        read.cover(handle, file.offsetOf(first.block), first, blocks, issue);
        return read;
    }

    void recycle(Read read) {
        read.nextFree = freeReads;
        freeReads = read;
    }

    void start(Read read) throws IOException {
        readsAhead++;
        if (!file.canHold(read.firstBlock())) {
            read.state = Read.State.FINISHED;
        } else if ((read.issue == Issue.AHEAD_UNLESS_CACHED || read.issue == Issue.AHEAD_WITH_KERNEL)
                && copyIfCached(read)) {
            counters.countRequest(read.bytes(), 0);
        } else if (read.issue != Issue.ON_ARRIVAL && reach != IoMethod.Reach.NONE) {
            boolean toBuffers = method.reachOf(read) == IoMethod.Reach.BUFFERS;
            if (toBuffers) {
                assignBuffers(read);
            }
            admit(read, readsInFlight + 1);
            read.state = toBuffers ? Read.State.IN_FLIGHT : Read.State.ADVISED;
            readsToReap += toBuffers ? 1 : 0;
            readsInFlight++;
            unsubmitted = true;
            method.start(read);
        }
    }

    void submit() throws IOException {
        if (unsubmitted) {
            unsubmitted = false;
            method.submit();
        }
    }

    /** Collects the reads that have ended, after waiting for one if {@code wait} is set. */
    void collect(boolean wait) throws IOException {
        if (readsToReap == 0) {
            return;
        }
        Read read = method.reap(wait);
        long nowNanos = read == null ? 0 : clock.nanos();
        for (; read != null; read = readsToReap == 0 ? null : method.reap(false)) {
            readsToReap--;
            readsInFlight--;
            read.state = Read.State.ATTEMPTED;
            read.finishedNanos = nowNanos;
            policy.readEnded(read);
        }
    }

    void awaitDepthBelow(int depth) throws IOException {
        while (readsToReap >= depth) {
            submit();
            collect(true);
        }
    }

    /** Brings the read that the consumer has reached to its end. */
    void reach(Read read, Window window) throws IOException {
        boolean stalled = false;
        if (read.state == Read.State.DEFERRED || read.state == Read.State.ADVISED) {
            stalled = readNow(read);
        } else if (read.state == Read.State.IN_FLIGHT) {
            stalled = await(read, window);
        }
        if (read.state == Read.State.ATTEMPTED) {
            finish(read, read.result);
        }
        readsAhead--;
        policy.readReached(read, stalled);
    }

    /** Reads one block of a merged read that failed, so that a bad block does not take its neighbours with it. */
    Read retryAlone(Slot slot) {
        FileHandle handle = file.fileOf(slot.block);
        Read alone = new Read(handle, slot, file.blockBytes());
        alone.cover(handle, file.offsetOf(slot.block), slot, 1, Issue.ON_ARRIVAL);
        finish(alone, handle.read(alone, scratch));
        return alone;
    }

    /** Waits out the reads in flight. If this throws, the kernel may still write to their buffers. */
    void drain() throws IOException {
        method.abandon();
        submit();
        for (; readsToReap > 0; readsToReap--) {
            method.reap(true);
        }
    }

    /** For any thread, unlike {@link #drain}. Returns false if reads are still in flight after this long. */
    boolean settle(long patienceNanos) throws IOException {
        long deadlineNanos = clock.nanos() + patienceNanos;
        for (collect(false); readsToReap > 0; collect(false)) {
            if (clock.nanos() - deadlineNanos > 0) {
                return false;
            }
            clock.sleepUntil(clock.nanos() + SETTLING_POLL_NANOS);
        }
        return true;
    }

    void forgetReads() {
        readsAhead = 0;
        readsInFlight = 0;
    }

    private boolean copyIfCached(Read read) throws IOException {
        // A miss starts the read at once. Were it to overtake those still queued, a drive would have to seek back.
        submit();
        assignBuffers(read);
        read.doneBytes = Math.max(0, read.file().readIfCached(read, scratch));
        read.cached = read.remainingBytes() == 0;
        if (read.cached) {
            read.state = Read.State.FINISHED;
        }
        return read.cached;
    }

    private boolean await(Read read, Window window) throws IOException {
        long arrivedNanos = clock.nanos();
        for (collect(true); read.state == Read.State.IN_FLIGHT; collect(true)) {
            policy.depthFreed(window);
            submit();
        }
        counters.countStall(read.finishedNanos - arrivedNanos);
        return true;
    }

    private boolean readNow(Read read) {
        long arrivedNanos;
        if (read.state == Read.State.ADVISED) {
            readsInFlight--;
            arrivedNanos = clock.nanos();
            method.arrive(read);
        } else {
            admit(read, 0);
            arrivedNanos = read.startedNanos;
        }
        assignBuffers(read);
        finish(read, read.file().read(read, scratch));
        read.finishedNanos = clock.nanos();
        policy.readEnded(read);
        long waitedNanos = read.finishedNanos - arrivedNanos;
        boolean stalled = waitedNanos > Read.copyAllowanceNanos(read.bytes());
        if (stalled) {
            counters.countStall(waitedNanos);
        }
        return stalled;
    }

    /** Accounts for an attempt, and makes further ones until the read is whole, at the end of the file, or failed. */
    private void finish(Read read, long firstResult) {
        read.state = Read.State.FINISHED;
        int fruitless = 0;
        for (long result = firstResult; result != 0; result = read.file().read(read, scratch)) {
            if (result > 0) {
                read.doneBytes += result;
                fruitless = 0;
                // A direct read stops between sectors only at the end of the file, and could not go on from there.
                boolean cutShort = file.isDirect() && read.doneBytes % LinuxFile.DIRECT_ALIGNMENT_BYTES != 0;
                if (read.remainingBytes() == 0 || cutShort) {
                    return;
                }
            } else if ((result != -Errno.EINTR && result != -Errno.EAGAIN) || ++fruitless == MAX_FRUITLESS_ATTEMPTS) {
                read.errno = (int) -result;
                return;
            }
        }
    }

    private void admit(Read read, int depth) {
        counters.throttled |= limiter.acquire(1, read.bytes());
        counters.countRequest(read.bytes(), depth);
        read.startedNanos = clock.nanos();
        read.depth = depth;
    }

    private void assignBuffers(Read read) {
        if (read.hasBuffers) {
            return;
        }
        read.hasBuffers = true;
        Slot slot = read.first();
        for (int index = 0; index < read.blocks(); index++) {
            slot = index == 0 ? slot : slot.following();
            if (slot.needsBuffer()) {
                slot.buffer = buffers.take();
                slot.data = buffers.memoryOf(slot.buffer);
            }
            if (slot.kind == Slot.Kind.GAP) {
                counters.wastedBytes += file.blockBytes();
            }
        }
    }
}
