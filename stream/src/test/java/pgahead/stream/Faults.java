package pgahead.stream;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import pgahead.linux.IoVector;
import pgahead.stream.engine.FileHandle;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Read;

/**
 * Rewrites the outcome of real reads, as a kernel under stress would, and spoils the bytes that it takes back so that
 * they have to be read again.
 */
final class Faults {
    interface Rule {
        long outcome(Read read, long realResult);
    }

    private final Rule rule;
    private final AtomicInteger injected = new AtomicInteger();

    Faults(Rule rule) {
        this.rule = rule;
    }

    int injected() {
        return injected.get();
    }

    /** For reads that go through the file: every method's but io_uring's. */
    FileHandle around(FileHandle file) {
        return new FileHandle() {
            @Override
            public long read(Read read, IoVector scratch) {
                return apply(read, file.read(read, scratch));
            }

            @Override
            public void advise(long offsetBytes, long bytes) {
                file.advise(offsetBytes, bytes);
            }

            @Override
            public long sizeBytes() throws IOException {
                return file.sizeBytes();
            }

            @Override
            public String name() {
                return file.name();
            }

            @Override
            public void close() {
                file.close();
            }
        };
    }

    /** For io_uring's completions. */
    IoMethod around(IoMethod method) {
        return new IoMethod() {
            @Override
            public ReadMethod kind() {
                return method.kind();
            }

            @Override
            public Reach reach() {
                return method.reach();
            }

            @Override
            public void start(Read read) throws IOException {
                method.start(read);
            }

            @Override
            public void submit() throws IOException {
                method.submit();
            }

            @Override
            public Read reap(boolean wait) throws IOException {
                Read read = method.reap(wait);
                if (read != null) {
                    read.setResult(apply(read, read.result()));
                }
                return read;
            }

            @Override
            public void close() {
                method.close();
            }
        };
    }

    private long apply(Read read, long realResult) {
        long outcome = rule.outcome(read, realResult);
        if (outcome != realResult) {
            injected.incrementAndGet();
            long[] keptBytes = {Math.max(0, outcome)};
            read.forEachRemaining(memory -> {
                long kept = Math.min(keptBytes[0], memory.byteSize());
                memory.asSlice(kept).fill((byte) 0x5A);
                keptBytes[0] -= kept;
            });
        }
        return outcome;
    }
}
