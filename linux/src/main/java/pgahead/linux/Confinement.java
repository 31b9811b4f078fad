package pgahead.linux;

import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * What a {@link ConfinedProcess} may do, besides reading and listening on Unix sockets. It needs no privilege.
 *
 * @param writable files, and directories with all that is in them
 * @param landlockAbi at most {@link #kernelsLandlockAbi()}
 */
public record Confinement(List<Path> writable, boolean allowUdp, int landlockAbi) {
    /** What the kernel was unable to forbid. */
    public enum Gap {
        WRITES,
        /** Of a file by its name. Never listed beside {@link #WRITES}, which includes it. */
        TRUNCATION,
        CONNECTIONS,
        SIGNALS
    }

    private static final int PR_SET_NO_NEW_PRIVS = 38;

    /** 0 without Landlock. */
    public static int kernelsLandlockAbi() {
        return Landlock.abi();
    }

    Set<Gap> restrictThisThread() throws ErrnoException {
        ErrnoException.check(
                Syscall.call(Syscall.PRCTL, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0, 0), "cannot give up new privileges");
        Set<Gap> gaps = EnumSet.noneOf(Gap.class);
        if (landlockAbi < Landlock.ABI_OF_WRITES) {
            gaps.add(Gap.WRITES);
        } else {
            Landlock.restrictThisThread(landlockAbi, writable);
            if (landlockAbi < Landlock.ABI_OF_TRUNCATION) {
                gaps.add(Gap.TRUNCATION);
            }
        }
        if (landlockAbi < Landlock.ABI_OF_SIGNALS) {
            gaps.add(Gap.SIGNALS);
        }
        if (!SocketFilter.restrictThisThread(allowUdp)) {
            gaps.add(Gap.CONNECTIONS);
        }
        return gaps;
    }
}
