package pgahead.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.charset.Charset;

/**
 * The one door to the kernel. Going through libc's {@code syscall} needs a single downcall stub, and works where libc
 * has no wrapper: io_uring everywhere, {@code preadv2} on older musl.
 */
final class Syscall {
    static final long CLOSE = number(3, 57);
    static final long MMAP = number(9, 222);
    static final long MUNMAP = number(11, 215);
    static final long SIGPROCMASK = number(14, 135);
    static final long IOCTL = number(16, 29);
    static final long PREAD = number(17, 67);
    static final long PWRITE = number(18, 68);
    static final long MINCORE = number(27, 232);
    static final long SENDFILE = number(40, 71);
    static final long SOCKET = number(41, 198);
    static final long CONNECT = number(42, 203);
    static final long WAIT4 = number(61, 260);
    static final long KILL = number(62, 129);
    static final long FDATASYNC = number(75, 83);
    static final long GETEUID = number(107, 175);
    static final long SIGTIMEDWAIT = number(128, 137);
    static final long FSTATFS = number(138, 44);
    static final long PRCTL = number(157, 167);
    static final long GETTID = number(186, 178);
    static final long FADVISE = number(221, 223);
    static final long TGKILL = number(234, 131);
    static final long OPENAT = number(257, 56);
    static final long PREADV = number(295, 69);
    static final long PREADV2 = number(327, 286);
    static final long IO_URING_SETUP = 425;
    static final long IO_URING_ENTER = 426;
    static final long LANDLOCK_CREATE_RULESET = 444;
    static final long LANDLOCK_ADD_RULE = 445;
    static final long LANDLOCK_RESTRICT_SELF = 446;

    private static final MemoryLayout CALL_STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO_OFFSET = CALL_STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private static final ThreadLocal<MemorySegment> THREAD_CALL_STATE =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(CALL_STATE));

    private static final FunctionDescriptor SIGNATURE = FunctionDescriptor.of(
            JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    private static final MethodHandle SYSCALL =
            bind("syscall", SIGNATURE, Linker.Option.firstVariadicArg(1), Linker.Option.captureCallState("errno"));

    private Syscall() {}

    /**
     * For a hot call that does nothing when it fails. Capturing errno allocates until the optimising compiler has been
     * at it, so this asks for it only by repeating a call that failed.
     */
    static long callRepeatable(long number, long a, long b, long c, long d) {
        try {
            long result = (long) Plain.SYSCALL.invokeExact(number, a, b, c, d, 0L, 0L);
            return result == -1 ? call(number, a, b, c, d, 0, 0) : result;
        } catch (Throwable failure) {
            throw unexpected(failure);
        }
    }

    /** Returns what the kernel does: the result, or the negated error number. Allocates nothing. */
    static long call(long number, long a, long b, long c, long d, long e, long f) {
        MemorySegment state = THREAD_CALL_STATE.get();
        try {
            long result = (long) SYSCALL.invokeExact(state, number, a, b, c, d, e, f);
            return result == -1 ? -state.get(JAVA_INT, ERRNO_OFFSET) : result;
        } catch (Throwable failure) {
            throw unexpected(failure);
        }
    }

    /** Repeats the call while a signal interrupts it. */
    static long callUninterrupted(long number, long a, long b, long c, long d, long e, long f) {
        long result;
        do {
            result = call(number, a, b, c, d, e, f);
        } while (result == -Errno.EINTR);
        return result;
    }

    @SuppressWarnings("restricted")
    static MethodHandle bind(String name, FunctionDescriptor signature, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        try {
            return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), signature, options);
        } catch (IllegalCallerException denied) {
            throw new IllegalStateException(
                    "native access is denied; start the JVM with --enable-native-access=pgahead.linux"
                            + " (ALL-UNNAMED on the class path)",
                    denied);
        }
    }

    /** A path or an argument as C takes it, in the encoding that Java uses for file names. */
    static MemorySegment text(String text, Arena arena) {
        byte[] bytes = text.getBytes(Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8")));
        return arena.allocate(bytes.length + 1L).copyFrom(MemorySegment.ofArray(bytes));
    }

    /** A downcall throws no checked exception, although its method handle must declare one. */
    static RuntimeException unexpected(Throwable failure) {
        if (failure instanceof Error error) {
            throw error;
        }
        return failure instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(failure);
    }

    private static long number(long onX86, long onArm) {
        return Linux.X86_64 ? onX86 : onArm;
    }

    private static final class Plain {
        static final MethodHandle SYSCALL = bind("syscall", SIGNATURE, Linker.Option.firstVariadicArg(1));
    }
}
