package pgahead.sweep;

import java.io.IOException;
import pgahead.common.Units;
import pgahead.host.Host;
import pgahead.scratch.ScratchFile;
import pgahead.stream.BlockSource;
import pgahead.stream.engine.Clock;

/** Puts the page cache into the state that a run is meant to start from, and checks before and after that it was. */
public final class CacheState {
    private static final double TOLERANCE = 0.02;

    private final ScratchFile scratch;
    private final Host host;
    private final boolean warm;
    private int patienceMillis = 1000;
    private boolean readyBefore;
    private long bytesBefore;

    public CacheState(ScratchFile scratch, Host host, boolean warm) {
        this.scratch = scratch;
        this.host = host;
        this.warm = warm;
    }

    public void prepare(Workload workload) throws IOException {
        int extent = workload.extentBlocks();
        if (warm) {
            // Idle page cache does not always stay, so this is checked just before every run.
            if (scratch.residentShare(0, extent) < 1) {
                scratch.load(BlockSource.range(0, extent));
            }
            readyBefore = scratch.residentShare(0, extent) >= 1 - TOLERANCE;
        } else {
            awaitQuiet();
            // The whole file, since the kernel may have read ahead past the extent.
            scratch.drop(0, scratch.blocks());
            readyBefore = scratch.evict(0, extent) <= TOLERANCE;
            if (!workload.cachedAtStart().isEmpty()) {
                scratch.load(BlockSource.of(workload.cachedAtStart()));
                double wantedShare = (double) workload.cachedAtStart().cardinality() / extent;
                readyBefore &= Math.abs(scratch.residentShare(0, extent) / wantedShare - 1) <= TOLERANCE;
            }
        }
        bytesBefore = host.bytesReadFromStorage();
    }

    /** Whether the run since {@link #prepare} met that state. */
    public boolean verify(Workload workload) {
        double fromStorageBlocks = (double) (host.bytesReadFromStorage() - bytesBefore) / Units.BLOCK_BYTES;
        // The JVM may load a little of itself meanwhile.
        return readyBefore
                && (warm
                        ? fromStorageBlocks <= TOLERANCE * workload.blocks() + 128
                        : fromStorageBlocks >= (1 - TOLERANCE) * workload.coldBlocks());
    }

    /** Pages that the last run's read-ahead is still fetching can be neither evicted nor seen. */
    private void awaitQuiet() {
        for (int waitedMillis = 0; host.volume().hasReadsInFlight(); waitedMillis++) {
            if (waitedMillis >= patienceMillis) {
                // Someone else keeps the device busy, and would have every run wait as long.
                patienceMillis = Math.max(10, patienceMillis / 2);
                return;
            }
            Clock.SYSTEM.sleepUntil(System.nanoTime() + 1_000_000);
        }
    }
}
