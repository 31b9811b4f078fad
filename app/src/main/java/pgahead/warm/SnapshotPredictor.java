package pgahead.warm;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import pgahead.pagecache.FileBlocks;
import pgahead.pagecache.Tally;
import pgahead.prefetch.Batch;
import pgahead.prefetch.Forecast;
import pgahead.prefetch.Predictor;
import pgahead.prefetch.budget.Priority;
import pgahead.util.Io;

/** Foresees that the server will want what was cached before. A snapshot may be too large to hold, so it keeps two batches ahead. */
final class SnapshotPredictor implements Predictor {
    /** So many go into a batch, or fewer once they have so many blocks, which are then still uncached when their turn comes. */
    private static final int FILES_PER_BATCH = 32;

    private static final int BLOCKS_PER_BATCH = 16_384;

    /** The next file's blocks that are wanted and not cached; empty after the last. */
    private final Io.Supplier<Optional<FileBlocks>> files;

    private final boolean mayReadGaps;
    private final Tally tally;
    private final List<Batch> batches = new ArrayList<>();
    private boolean hasEnded;

    SnapshotPredictor(Io.Supplier<Optional<FileBlocks>> files, boolean mayReadGaps, Tally tally) {
        this.files = files;
        this.mayReadGaps = mayReadGaps;
        this.tally = tally;
    }

    boolean isDone() {
        return hasEnded && batches.isEmpty();
    }

    @Override
    public long observe() throws IOException {
        batches.removeIf(batch -> batch.state() == Forecast.State.OVER);
        if (batches.size() >= 2 || (hasEnded && !batches.isEmpty())) {
            return Long.MAX_VALUE;
        }
        Batch batch = new Batch(Priority.BACKGROUND, 0, mayReadGaps, tally);
        for (int count = 0; !hasEnded && count < FILES_PER_BATCH && batch.blocksLeft() < BLOCKS_PER_BATCH; count++) {
            Optional<FileBlocks> next = files.get();
            next.ifPresent(batch::add);
            hasEnded = next.isEmpty();
        }
        if (batch.blocksLeft() > 0) {
            batches.add(batch);
        }
        return 0;
    }

    @Override
    public List<? extends Forecast> forecasts() {
        return batches;
    }

    @Override
    public void startOver() {
        batches.clear();
    }
}
