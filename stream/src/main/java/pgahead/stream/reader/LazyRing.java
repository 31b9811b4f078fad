package pgahead.stream.reader;

import java.io.IOException;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgahead.stream.ReadMethod;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Read;

/** Puts off opening a ring until a read needs it, since that would cost a short, cached stream more than its reads. */
final class LazyRing implements IoMethod {
    private final Supplier<IoMethod> opener;
    private @Nullable IoMethod opened;

    /** The opener gives a ring, or workers if it is refused one. */
    LazyRing(Supplier<IoMethod> opener) {
        this.opener = opener;
    }

    @Override
    public ReadMethod kind() {
        return opened == null ? ReadMethod.IO_URING : opened.kind();
    }

    @Override
    public Reach reach() {
        return Reach.BUFFERS;
    }

    @Override
    public void start(Read read) throws IOException {
        if (opened == null) {
            opened = opener.get();
        }
        opened.start(read);
    }

    @Override
    public void submit() throws IOException {
        if (opened != null) {
            opened.submit();
        }
    }

    @Override
    public @Nullable Read reap(boolean wait) throws IOException {
        return Objects.requireNonNull(opened).reap(wait);
    }

    @Override
    public void close() {
        if (opened != null) {
            opened.close();
        }
    }
}
