package pgahead.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A seccomp filter that lets a program listen on Unix sockets, and connect to nothing. Landlock can do the like only from Linux 7.1,
 * and this works from 3.5. It is a guard against accidents: a hostile program could make its sockets through io_uring.
 */
final class SocketFilter {
    private static final int PR_SET_SECCOMP = 22;
    private static final int MODE_FILTER = 2;

    private static final int LOAD = 0x20;
    private static final int AND = 0x54;
    private static final int JUMP_IF_EQUAL = 0x15;
    private static final int RETURN = 0x06;
    private static final int ALLOW = 0x7FFF_0000;
    private static final int DENY = 0x5_0000 | Errno.EACCES;

    // Offsets in seccomp_data. Both architectures are little-endian, so an argument's low half comes first.
    private static final int CALL_NUMBER = 0;
    private static final int FIRST_ARGUMENT = 16;
    private static final int SECOND_ARGUMENT = 24;
    private static final int THIRD_ARGUMENT = 32;

    private static final int AF_UNIX = 1;
    private static final int SOCK_STREAM = 1;
    private static final int SOCK_DGRAM = 2;
    private static final int TYPE_WITHOUT_FLAGS = 0xF;
    private static final int IPV4_ADDRESS_BYTES = 16;
    private static final int IPV6_ADDRESS_BYTES = 28;

    private SocketFilter() {}

    /** For good, with all that it starts; false if the kernel refuses. The thread must have given up new privileges. */
    static boolean restrictThisThread(boolean allowUdp) {
        int forUdp = allowUdp ? ALLOW : DENY;
        long[] program = {
            step(LOAD, CALL_NUMBER),
            // A filter cannot see an address, but its length tells an Internet one, and no TCP socket can be made
            // below.
            skip(Syscall.CONNECT, 0, 5),
            step(LOAD, THIRD_ARGUMENT),
            skip(IPV4_ADDRESS_BYTES, 1, 0),
            skip(IPV6_ADDRESS_BYTES, 0, 1),
            step(RETURN, forUdp),
            step(RETURN, DENY),
            // Any other call but socket().
            skip(Syscall.SOCKET, 1, 0),
            step(RETURN, ALLOW),
            // A Unix socket must be a stream, since a datagram needs no connection.
            step(LOAD, FIRST_ARGUMENT),
            skip(AF_UNIX, 0, 4),
            step(LOAD, SECOND_ARGUMENT),
            step(AND, TYPE_WITHOUT_FLAGS),
            skip(SOCK_STREAM, 0, 5),
            step(RETURN, ALLOW),
            // Any other family.
            step(LOAD, SECOND_ARGUMENT),
            step(AND, TYPE_WITHOUT_FLAGS),
            skip(SOCK_DGRAM, 0, 1),
            step(RETURN, forUdp),
            step(RETURN, DENY)
        };
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment header = arena.allocateFrom(
                    JAVA_LONG,
                    program.length,
                    arena.allocateFrom(JAVA_LONG, program).address());
            return Syscall.call(Syscall.PRCTL, PR_SET_SECCOMP, MODE_FILTER, header.address(), 0, 0, 0) == 0;
        }
    }

    private static long step(int operation, long operand) {
        return operation | operand << 32;
    }

    /** Skips so many of the following steps, by whether the loaded value is this one. */
    private static long skip(long value, long ifEqual, long otherwise) {
        return step(JUMP_IF_EQUAL, value) | ifEqual << 16 | otherwise << 24;
    }
}
