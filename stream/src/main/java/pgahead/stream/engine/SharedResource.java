package pgahead.stream.engine;

/** Puts off a release until the owner and every stream have let go, so that no read meets freed memory or a reused descriptor. */
public final class SharedResource {
    private final String name;
    private final Runnable release;
    private int users;
    private boolean closed;

    public SharedResource(String name, Runnable release) {
        this.name = name;
        this.release = release;
    }

    public synchronized void retain() {
        if (closed) {
            throw new IllegalStateException(name + " is closed");
        }
        users++;
    }

    public synchronized void release() {
        if (--users == 0 && closed) {
            release.run();
        }
    }

    public synchronized void close() {
        if (!closed) {
            closed = true;
            if (users == 0) {
                release.run();
            }
        }
    }
}
