package pgahead.pagecache;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockReader;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;

/** Finds out whether a file system acts on advice. Where it does not, reads overlap only if threads make them. */
final class FadviseTrial {
    private static final Duration PATIENCE = Duration.ofMillis(300);
    private static final Duration POLL_TIME = Duration.ofNanos(200_000);

    /** Further than the kernel reads ahead of one random read, and than a read is combined. */
    private static final int APART_BLOCKS = 8;

    private FadviseTrial() {}

    /**
     * Takes one block from a stream that has advised a second, and sees whether that arrives by itself.
     *
     * @return empty if these blocks, which must not be cached, do not allow a verdict
     */
    static Optional<Boolean> adviceWorks(CachedFile file, BitSet uncached) throws IOException {
        int early = uncached.nextSetBit(0);
        int late = uncached.length() - 1;
        if (late - early < APART_BLOCKS) {
            return Optional.empty();
        }
        if (!file.lacks(early)) {
            return file.isOnZfs() ? Optional.of(false) : Optional.empty();
        }
        // Reading ahead only goes forwards, so it cannot bring the early block.
        try (BlockReader reader = BlockReader.builder()
                        .method(ReadMethod.FADVISE)
                        .fixed(2, 1, 0)
                        .build();
                BlockFile blocks = reader.open(file.reopenPath());
                ReadStream stream = reader.prefetch(blocks, BlockSource.of(late, early))) {
            stream.next();
        } catch (IOException unreadable) {
            return Optional.empty();
        }
        Instant deadline = Instant.now().plus(PATIENCE);
        while (file.lacks(early) && Instant.now().isBefore(deadline)) {
            LockSupport.parkNanos(POLL_TIME.toNanos());
        }
        return Optional.of(!file.lacks(early));
    }

    static String noteOnIgnoring(CachedFile file) {
        return "the file system under " + file.path().getParent()
                + " ignores read-ahead advice, so threads make real reads there";
    }
}
