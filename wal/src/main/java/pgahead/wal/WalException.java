package pgahead.wal;

import java.io.IOException;

/** The files are not WAL that can be decoded at all, such as that of an unknown version. */
public final class WalException extends IOException {
    private static final long serialVersionUID = 1L;

    WalException(String message) {
        super(message);
    }
}
