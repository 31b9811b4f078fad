package pgahead.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** Error numbers, which are the same on x86-64 and aarch64. */
public final class Errno {
    public static final int EPERM = 1;

    public static final int ENOENT = 2;
    public static final int EINTR = 4;
    public static final int EIO = 5;
    public static final int EAGAIN = 11;
    public static final int ENOMEM = 12;
    public static final int EACCES = 13;

    public static final int EBUSY = 16;
    public static final int ENODEV = 19;
    public static final int EISDIR = 21;
    public static final int EINVAL = 22;
    public static final int ENOSYS = 38;
    public static final int EOPNOTSUPP = 95;

    private Errno() {}

    /** The C library's words for an error number, such as "Input/output error". */
    @SuppressWarnings("restricted")
    public static String describe(int errno) {
        if (!Linux.isSupported()) {
            return "error " + errno;
        }
        try {
            MemorySegment text = (MemorySegment) Lazy.STRERROR.invokeExact(errno);
            return text.reinterpret(Integer.MAX_VALUE).getString(0);
        } catch (Throwable failure) {
            throw Syscall.unexpected(failure);
        }
    }

    private static final class Lazy {
        static final MethodHandle STRERROR = Syscall.bind("strerror", FunctionDescriptor.of(ADDRESS, JAVA_INT));
    }
}
