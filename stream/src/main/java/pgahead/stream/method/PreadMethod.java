package pgahead.stream.method;

import pgahead.stream.ReadMethod;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Read;

/** Starts nothing ahead: the baseline. */
public final class PreadMethod implements IoMethod {
    @Override
    public ReadMethod kind() {
        return ReadMethod.PREAD;
    }

    @Override
    public Reach reach() {
        return Reach.NONE;
    }

    @Override
    public void start(Read read) {
        throw new IllegalStateException("pread starts nothing ahead");
    }
}
