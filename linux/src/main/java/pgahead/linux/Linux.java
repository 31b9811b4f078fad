package pgahead.linux;

import java.lang.foreign.Arena;

/** Says whether the rest of this module can be used. Touching this class binds no native function. */
public final class Linux {
    private static final String ARCHITECTURE = System.getProperty("os.arch", "");

    private static final int TCGETS = 0x5401;
    private static final int TERMIOS_BYTES = 64;

    static final boolean X86_64 = ARCHITECTURE.equals("amd64") || ARCHITECTURE.equals("x86_64");

    private Linux() {}

    /** True on Linux for x86-64 and aarch64, whose system-call numbers this module knows. */
    public static boolean isSupported() {
        return System.getProperty("os.name", "").equals("Linux") && (X86_64 || ARCHITECTURE.equals("aarch64"));
    }

    /** The effective user id of this process. */
    public static int userId() {
        return (int) Syscall.call(Syscall.GETEUID, 0, 0, 0, 0, 0, 0);
    }

    public static boolean isTerminal(int descriptor) {
        try (Arena arena = Arena.ofConfined()) {
            return Syscall.call(
                            Syscall.IOCTL,
                            descriptor,
                            TCGETS,
                            arena.allocate(TERMIOS_BYTES).address(),
                            0,
                            0,
                            0)
                    == 0;
        }
    }
}
