package pgahead.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;

/** Memory mappings that are unmapped when their arena closes. */
public final class Mappings {
    static final int PROT_READ = 1;
    static final int PROT_READ_WRITE = 3;
    static final int MAP_SHARED = 0x1;
    static final int MAP_POPULATE = 0x8000;
    private static final int MAP_PRIVATE = 0x2;
    private static final int MAP_ANONYMOUS = 0x20;
    private static final int MAP_NORESERVE = 0x4000;

    private Mappings() {}

    /** Page-aligned memory. Unlike {@link Arena#allocate}, it becomes resident only where it is used. */
    public static MemorySegment anonymous(long bytes, Arena arena) throws ErrnoException {
        return map(-1, 0, bytes, PROT_READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, arena);
    }

    @SuppressWarnings("restricted")
    static MemorySegment map(int descriptor, long offset, long bytes, int protection, int flags, Arena arena)
            throws ErrnoException {
        long address = ErrnoException.check(
                Syscall.call(Syscall.MMAP, 0, bytes, protection, flags, descriptor, offset), "cannot map memory");
        return MemorySegment.ofAddress(address)
                .reinterpret(bytes, arena, _ -> Syscall.call(Syscall.MUNMAP, address, bytes, 0, 0, 0, 0));
    }

    static int pageBytes() {
        return PageSize.BYTES;
    }

    /** 4 kB on x86-64; 4, 16 or 64 kB on aarch64. */
    private static final class PageSize {
        static final int BYTES = query();

        private static int query() {
            try {
                return (int) Syscall.bind("getpagesize", FunctionDescriptor.of(JAVA_INT))
                        .invokeExact();
            } catch (Throwable failure) {
                throw Syscall.unexpected(failure);
            }
        }
    }
}
