package pgahead.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static pgahead.linux.IoUringLayout.CQES_AT;
import static pgahead.linux.IoUringLayout.CQE_BYTES;
import static pgahead.linux.IoUringLayout.CQE_RESULT;
import static pgahead.linux.IoUringLayout.CQE_USER_DATA;
import static pgahead.linux.IoUringLayout.CQ_ENTRIES;
import static pgahead.linux.IoUringLayout.CQ_HEAD_AT;
import static pgahead.linux.IoUringLayout.CQ_TAIL_AT;
import static pgahead.linux.IoUringLayout.ENTER_GETEVENTS;
import static pgahead.linux.IoUringLayout.FEATURES;
import static pgahead.linux.IoUringLayout.FEATURE_CURRENT_POSITION;
import static pgahead.linux.IoUringLayout.FEATURE_SINGLE_MMAP;
import static pgahead.linux.IoUringLayout.FEATURE_SUBMIT_STABLE;
import static pgahead.linux.IoUringLayout.MMAP_RINGS;
import static pgahead.linux.IoUringLayout.MMAP_SQES;
import static pgahead.linux.IoUringLayout.OP_FADVISE;
import static pgahead.linux.IoUringLayout.OP_READ;
import static pgahead.linux.IoUringLayout.OP_READV;
import static pgahead.linux.IoUringLayout.PARAMS_BYTES;
import static pgahead.linux.IoUringLayout.SETUP_COOP_TASKRUN;
import static pgahead.linux.IoUringLayout.SETUP_CQSIZE;
import static pgahead.linux.IoUringLayout.SETUP_FLAGS;
import static pgahead.linux.IoUringLayout.SETUP_TASKRUN_FLAG;
import static pgahead.linux.IoUringLayout.SQE_ADDRESS;
import static pgahead.linux.IoUringLayout.SQE_BYTES;
import static pgahead.linux.IoUringLayout.SQE_DESCRIPTOR;
import static pgahead.linux.IoUringLayout.SQE_FLAGS;
import static pgahead.linux.IoUringLayout.SQE_FLAG_ASYNC;
import static pgahead.linux.IoUringLayout.SQE_LENGTH;
import static pgahead.linux.IoUringLayout.SQE_OFFSET;
import static pgahead.linux.IoUringLayout.SQE_OPCODE;
import static pgahead.linux.IoUringLayout.SQE_OPERATION_FLAGS;
import static pgahead.linux.IoUringLayout.SQE_USER_DATA;
import static pgahead.linux.IoUringLayout.SQ_ARRAY_AT;
import static pgahead.linux.IoUringLayout.SQ_ENTRIES;
import static pgahead.linux.IoUringLayout.SQ_FLAGS_AT;
import static pgahead.linux.IoUringLayout.SQ_FLAG_TASKRUN;
import static pgahead.linux.IoUringLayout.SQ_TAIL_AT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;

/**
 * One io_uring, for the platform thread that opened it; while that one stays away, another may reap. The caller keeps at most {@code depth} operations in flight,
 * so the completion queue never overflows, and reaps them all before it frees their memory.
 */
public final class IoUring implements AutoCloseable {
    /** The kernel's largest completion queue. */
    public static final int MAX_DEPTH = 65_536;

    /**
     * Few, because rings count against the memlock limit on many kernels and a full queue only means submitting sooner.
     * Never fewer, because a thread's first ring caps the kernel threads of all its later ones at this number.
     */
    private static final int SUBMISSION_ENTRIES = 64;

    private static final int MAX_SUBMIT_ATTEMPTS = 10_000;
    private static final long SUBMIT_RETRY_NANOS = 100_000;
    private static final int REQUIRED_FEATURES = FEATURE_SINGLE_MMAP | FEATURE_SUBMIT_STABLE | FEATURE_CURRENT_POSITION;
    /** Best first; kernels before 5.19 answer EINVAL. Deferring completions to one issuer would keep any other thread from reaping. */
    private static final int[] SETUP_CHOICES = {SETUP_COOP_TASKRUN | SETUP_TASKRUN_FLAG, 0};

    private static final VarHandle SHARED_INT = JAVA_INT.varHandle().withInvokeExactBehavior();

    private final int descriptor;
    private final Arena arena;
    private final MemorySegment rings;
    private final MemorySegment submissions;
    /** Holds the vectors of queued reads until the kernel has copied them, which it does on submission. */
    private final MemorySegment vectors;

    private final int submissionEntries;
    private final int completionEntries;
    private final long submissionTailOffset;
    private final long submissionFlagsOffset;
    private final long completionHeadOffset;
    private final long completionTailOffset;
    private final long completionsOffset;

    private int submissionTail;
    private int queued;
    private long vectorBytesUsed;
    private int completionHead;
    private int lastResult;

    private IoUring(int descriptor, MemorySegment params, Arena arena) throws ErrnoException {
        this.descriptor = descriptor;
        this.arena = arena;
        submissionEntries = params.get(JAVA_INT, SQ_ENTRIES);
        completionEntries = params.get(JAVA_INT, CQ_ENTRIES);
        submissionTailOffset = params.get(JAVA_INT, SQ_TAIL_AT);
        submissionFlagsOffset = params.get(JAVA_INT, SQ_FLAGS_AT);
        completionHeadOffset = params.get(JAVA_INT, CQ_HEAD_AT);
        completionTailOffset = params.get(JAVA_INT, CQ_TAIL_AT);
        completionsOffset = params.get(JAVA_INT, CQES_AT);
        long indexOffset = params.get(JAVA_INT, SQ_ARRAY_AT);
        rings = map(
                MMAP_RINGS,
                Math.max(indexOffset + 4L * submissionEntries, completionsOffset + CQE_BYTES * completionEntries));
        submissions = map(MMAP_SQES, SQE_BYTES * submissionEntries);
        vectors = arena.allocate(IoVector.MAX_PIECES * IoVector.PIECE_BYTES, 8);
        for (int entry = 0; entry < submissionEntries; entry++) {
            rings.set(JAVA_INT, indexOffset + 4L * entry, entry);
        }
    }

    /** Opens a ring; {@link IoUringRefusal} explains a failure. */
    @SuppressWarnings("MustBeClosedChecker") // The ring owns the arena.
    public static IoUring open(int depth) throws ErrnoException {
        Arena arena = Arena.ofShared();
        long descriptor = -Errno.EINVAL;
        try {
            MemorySegment params = arena.allocate(PARAMS_BYTES, 8);
            for (int choice = 0; choice < SETUP_CHOICES.length && descriptor == -Errno.EINVAL; choice++) {
                params.fill((byte) 0);
                params.set(JAVA_INT, SETUP_FLAGS, SETUP_CQSIZE | SETUP_CHOICES[choice]);
                params.set(JAVA_INT, CQ_ENTRIES, Math.max(depth, SUBMISSION_ENTRIES));
                descriptor = Syscall.call(Syscall.IO_URING_SETUP, SUBMISSION_ENTRIES, params.address(), 0, 0, 0, 0);
            }
            ErrnoException.check(descriptor, "io_uring_setup");
            if ((params.get(JAVA_INT, FEATURES) & REQUIRED_FEATURES) != REQUIRED_FEATURES) {
                throw new ErrnoException("io_uring_setup", Errno.ENOSYS);
            }
            return new IoUring((int) descriptor, params, arena);
        } catch (ErrnoException failure) {
            release(descriptor, arena);
            throw failure;
        }
    }

    /**
     * Queues a read for the next {@link #submit}.
     *
     * @param offload run it on a kernel thread, so that a cached read is not copied during submission
     */
    public void queueRead(LinuxFile file, IoVector target, long offset, boolean offload, int id) throws ErrnoException {
        byte flags = offload ? SQE_FLAG_ASYNC : 0;
        if (target.count() == 1) {
            makeRoom(0);
            queue(OP_READ, flags, file, offset, target.lastAddress(), (int) target.lastBytes(), 0, id);
        } else {
            long bytes = target.count() * IoVector.PIECE_BYTES;
            makeRoom(bytes);
            MemorySegment.copy(target.toNative(), 0, vectors, vectorBytesUsed, bytes);
            queue(OP_READV, flags, file, offset, vectors.address() + vectorBytesUsed, target.count(), 0, id);
            vectorBytesUsed += bytes;
        }
    }

    /** Queues {@code POSIX_FADV_WILLNEED}, which the kernel runs on one of its own threads. */
    public void queueAdvice(LinuxFile file, long offset, int bytes, int id) throws ErrnoException {
        makeRoom(0);
        queue(OP_FADVISE, (byte) 0, file, offset, 0, bytes, LinuxFile.FADV_WILLNEED, id);
    }

    /** Hands every queued operation to the kernel. */
    public void submit() throws ErrnoException {
        for (int failures = 0; queued > 0; ) {
            long result = enter(queued, 0);
            if (result > 0) {
                queued -= (int) result;
            } else if (result != 0 && !isPassing(result)) {
                throw new ErrnoException("io_uring_enter", (int) -result);
            } else if (++failures == MAX_SUBMIT_ATTEMPTS) {
                throw new ErrnoException("io_uring_enter", Errno.EAGAIN);
            } else {
                LockSupport.parkNanos(SUBMIT_RETRY_NANOS);
            }
        }
        vectorBytesUsed = 0;
    }

    /**
     * Takes one completion, whose outcome is then in {@link #lastResult}.
     *
     * @return its id, or -1 if there is none and {@code wait} is false
     */
    public int reap(boolean wait) throws ErrnoException {
        while (completionHead == (int) SHARED_INT.getAcquire(rings, completionTailOffset)) {
            // The kernel posts deferred completions only while it is entered, and raises this flag to ask for that.
            if (!wait && ((int) SHARED_INT.getAcquire(rings, submissionFlagsOffset) & SQ_FLAG_TASKRUN) == 0) {
                return -1;
            }
            submit();
            long result = enter(0, wait ? 1 : 0);
            if (result < 0 && !isPassing(result)) {
                throw new ErrnoException("io_uring_enter", (int) -result);
            }
            if (!wait && completionHead == (int) SHARED_INT.getAcquire(rings, completionTailOffset)) {
                return -1;
            }
        }
        long entry = completionsOffset + CQE_BYTES * (completionHead & (completionEntries - 1));
        int id = (int) rings.get(JAVA_LONG, entry + CQE_USER_DATA);
        lastResult = rings.get(JAVA_INT, entry + CQE_RESULT);
        SHARED_INT.setRelease(rings, completionHeadOffset, ++completionHead);
        return id;
    }

    /** The bytes read, or the negated error number, of the completion last reaped. */
    public int lastResult() {
        return lastResult;
    }

    @Override
    public void close() {
        release(descriptor, arena);
    }

    private void makeRoom(long vectorBytes) throws ErrnoException {
        if (queued == submissionEntries || vectorBytesUsed + vectorBytes > vectors.byteSize()) {
            submit();
        }
    }

    private void queue(
            byte opcode,
            byte flags,
            LinuxFile file,
            long offset,
            long address,
            int length,
            int operationFlags,
            int id) {
        long entry = SQE_BYTES * (submissionTail & (submissionEntries - 1));
        submissions.set(JAVA_BYTE, entry + SQE_OPCODE, opcode);
        submissions.set(JAVA_BYTE, entry + SQE_FLAGS, flags);
        submissions.set(JAVA_INT, entry + SQE_DESCRIPTOR, file.descriptor());
        submissions.set(JAVA_LONG, entry + SQE_OFFSET, offset);
        submissions.set(JAVA_LONG, entry + SQE_ADDRESS, address);
        submissions.set(JAVA_INT, entry + SQE_LENGTH, length);
        submissions.set(JAVA_INT, entry + SQE_OPERATION_FLAGS, operationFlags);
        submissions.set(JAVA_LONG, entry + SQE_USER_DATA, id);
        SHARED_INT.setRelease(rings, submissionTailOffset, ++submissionTail);
        queued++;
    }

    private long enter(int toSubmit, int toAwait) {
        return Syscall.callRepeatable(Syscall.IO_URING_ENTER, descriptor, toSubmit, toAwait, ENTER_GETEVENTS);
    }

    private MemorySegment map(long offset, long bytes) throws ErrnoException {
        int flags = Mappings.MAP_SHARED | Mappings.MAP_POPULATE;
        return Mappings.map(descriptor, offset, bytes, Mappings.PROT_READ_WRITE, flags, arena);
    }

    private static boolean isPassing(long result) {
        return result == -Errno.EINTR || result == -Errno.EAGAIN || result == -Errno.EBUSY;
    }

    private static void release(long descriptor, Arena arena) {
        arena.close();
        if (descriptor >= 0) {
            Syscall.call(Syscall.CLOSE, descriptor, 0, 0, 0, 0, 0);
        }
    }
}
