package pgahead.stream.method;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import pgahead.stream.ReadMethod;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Read;

/**
 * A ring, until one core cannot keep up. A long buffered read costs about as much to fetch into the page cache as to copy out
 * of it, so where the policy asks, another thread fetches and the consumer only copies.
 */
public final class TwoCoreMethod implements IoMethod {
    private final IoMethod ring;
    private final IoMethod advice;

    public TwoCoreMethod(IoMethod ring, SharedFadviseMethod advice) {
        this.ring = ring;
        this.advice = advice;
    }

    @Override
    public ReadMethod kind() {
        return ring.kind();
    }

    @Override
    public Reach reach() {
        return ring.reach();
    }

    @Override
    public Reach reachOf(Read read) {
        return methodFor(read).reach();
    }

    @Override
    public void start(Read read) throws IOException {
        methodFor(read).start(read);
    }

    @Override
    public void submit() throws IOException {
        ring.submit();
    }

    @Override
    public void arrive(Read read) {
        advice.arrive(read);
    }

    @Override
    public @Nullable Read reap(boolean wait) throws IOException {
        return ring.reap(wait);
    }

    @Override
    public void abandon() {
        ring.abandon();
    }

    @Override
    public void close() {
        advice.close();
        ring.close();
    }

    private IoMethod methodFor(Read read) {
        return read.issue() == Issue.AHEAD_ON_SECOND_CORE ? advice : ring;
    }
}
