package pgahead.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The kernel's sandbox for unprivileged programs. It judges a file by the path that it is reached through, after symbolic links, so
 * it cannot tell that a hard link or a bind mount is shared. Nor does it cover a file's mode, owner and times.
 */
final class Landlock {
    static final int ABI_OF_WRITES = 1;
    static final int ABI_OF_TRUNCATION = 3;
    static final int ABI_OF_SIGNALS = 6;
    private static final int ABI_OF_MOVES = 2;
    private static final int ABI_OF_TCP = 4;
    private static final int ABI_OF_SOCKET_FILES = 9;

    private static final long WRITE_FILE = 1 << 1;
    /** Bits 4 to 12: removing a directory or a file, and making each of the seven kinds. */
    private static final long REMOVE_AND_MAKE = 0x1FF << 4;

    private static final long MOVE_BETWEEN_DIRECTORIES = 1 << 13;
    private static final long TRUNCATE = 1 << 14;
    private static final long REACH_SOCKET_FILE = 1 << 16;
    private static final long BIND_AND_CONNECT_TCP = 0b11;
    private static final long ABSTRACT_SOCKETS_AND_SIGNALS = 0b11;

    private static final int ASK_VERSION = 1;
    private static final int RULE_PATH_BENEATH = 1;

    private Landlock() {}

    /** 0 if the kernel lacks it, has it switched off, or a container forbids it. */
    static int abi() {
        return (int) Math.max(0, Syscall.call(Syscall.LANDLOCK_CREATE_RULESET, 0, 0, ASK_VERSION, 0, 0, 0));
    }

    /** For good, with all that it starts. The thread must have given up new privileges. */
    static void restrictThisThread(int abi, List<Path> writable) throws ErrnoException {
        long fileRights = WRITE_FILE | (abi >= ABI_OF_TRUNCATION ? TRUNCATE : 0);
        long directoryRights = fileRights | REMOVE_AND_MAKE | (abi >= ABI_OF_MOVES ? MOVE_BETWEEN_DIRECTORIES : 0);
        try (Arena arena = Arena.ofConfined()) {
            // An older kernel takes the fields that it does not know, as long as they are 0.
            MemorySegment denied = arena.allocateFrom(
                    JAVA_LONG,
                    directoryRights | (abi >= ABI_OF_SOCKET_FILES ? REACH_SOCKET_FILE : 0),
                    abi >= ABI_OF_TCP ? BIND_AND_CONNECT_TCP : 0,
                    abi >= ABI_OF_SIGNALS ? ABSTRACT_SOCKETS_AND_SIGNALS : 0);
            long ruleset = ErrnoException.check(
                    Syscall.call(Syscall.LANDLOCK_CREATE_RULESET, denied.address(), denied.byteSize(), 0, 0, 0, 0),
                    "cannot make Landlock's rules");
            try {
                for (Path path : writable) {
                    allow(ruleset, path, Files.isDirectory(path) ? directoryRights : fileRights, arena);
                }
                ErrnoException.check(
                        Syscall.call(Syscall.LANDLOCK_RESTRICT_SELF, ruleset, 0, 0, 0, 0, 0),
                        "cannot enforce Landlock's rules");
            } finally {
                Syscall.call(Syscall.CLOSE, ruleset, 0, 0, 0, 0, 0);
            }
        }
    }

    private static void allow(long ruleset, Path path, long rights, Arena arena) throws ErrnoException {
        try (LinuxFile file = LinuxFile.openForReading(path, false)) {
            MemorySegment rule = arena.allocate(JAVA_LONG, 2);
            rule.set(JAVA_LONG, 0, rights);
            rule.set(JAVA_INT, Long.BYTES, file.descriptor());
            ErrnoException.check(
                    Syscall.call(Syscall.LANDLOCK_ADD_RULE, ruleset, RULE_PATH_BENEATH, rule.address(), 0, 0, 0),
                    "cannot make Landlock's rule for " + path);
        }
    }
}
