package pgahead.testkit;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** Makes the real kernel refuse io_uring as Docker does, to the calling thread and the processes that it starts. */
public final class Seccomp {
    private static final int PR_SET_SECCOMP = 22;
    private static final int PR_SET_NO_NEW_PRIVS = 38;
    private static final long FILTER_MODE = 2;

    private Seccomp() {}

    @SuppressWarnings("restricted")
    public static void denyIoUringToThisThread() {
        Linker linker = Linker.nativeLinker();
        MethodHandle prctl = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("prctl"),
                FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                Linker.Option.firstVariadicArg(1));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment filter = arena.allocateFrom(
                    JAVA_LONG,
                    instruction(0x20, 0, 0), // load the call's number
                    instruction(0x15, 1, 425), // unless it is io_uring_setup, skip one
                    instruction(0x06, 0, 0x0005_0001), // fail with EPERM
                    instruction(0x06, 0, 0x7fff_0000)); // allow
            MemorySegment program = arena.allocateFrom(JAVA_LONG, 4, filter.address());
            if ((int) prctl.invokeExact(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0
                    || (int) prctl.invokeExact(PR_SET_SECCOMP, FILTER_MODE, program.address(), 0L, 0L) != 0) {
                throw new IllegalStateException("the kernel refused the filter");
            }
        } catch (Throwable failure) {
            throw new AssertionError("cannot install a seccomp filter", failure);
        }
    }

    private static long instruction(long code, long skipIfFalse, long operand) {
        return code | skipIfFalse << 24 | operand << 32;
    }
}
