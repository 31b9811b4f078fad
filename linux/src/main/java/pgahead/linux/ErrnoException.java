package pgahead.linux;

import java.io.IOException;

/** A failed system call. */
public final class ErrnoException extends IOException {
    private static final long serialVersionUID = 1L;

    private final int errno;

    public ErrnoException(String action, int errno) {
        super(action + ": " + Errno.describe(errno));
        this.errno = errno;
    }

    public int errno() {
        return errno;
    }

    /** Passes on a system call's result, unless it is a negated error number. */
    static long check(long result, String action) throws ErrnoException {
        if (result < 0) {
            throw new ErrnoException(action, (int) -result);
        }
        return result;
    }
}
