package pgahead.stream.method;

import pgahead.stream.ReadMethod;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Read;

/** Starts reads with {@code posix_fadvise}, as PostgreSQL does up to 17, and later with {@code io_method = sync}. */
public final class FadviseMethod implements IoMethod {
    @Override
    public ReadMethod kind() {
        return ReadMethod.FADVISE;
    }

    @Override
    public Reach reach() {
        return Reach.PAGE_CACHE;
    }

    @Override
    public void start(Read read) {
        read.file().advise(read.positionBytes(), read.remainingBytes());
    }
}
