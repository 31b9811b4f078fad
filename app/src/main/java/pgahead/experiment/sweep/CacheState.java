package pgahead.experiment.sweep;

import java.io.IOException;
import pgahead.host.Host;
import pgahead.measure.ColdProof;
import pgahead.measure.ScratchFile;
import pgahead.stream.BlockSource;
import pgahead.stream.engine.Clock;
import pgahead.util.Units;

/** Puts the page cache into the state that a run is meant to start from, and checks before and after that it was. */
public final class CacheState {
    private static final double TOLERANCE = 0.02;

    private final ScratchFile scratch;
    private final Host host;
    private final boolean warm;
    private int patienceMillis = 1000;
    private boolean readyBefore;
    private ColdProof proof = new ColdProof();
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
            proof = new ColdProof(1 - TOLERANCE);
            proof.addResidency(scratch.evict(0, extent));
            readyBefore = true;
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
        long fromStorageBytes = host.bytesReadFromStorage() - bytesBefore;
        if (warm) {
            // The JVM may load a little of itself meanwhile.
            return readyBefore && (double) fromStorageBytes / Units.BLOCK_BYTES <= TOLERANCE * workload.blocks() + 128;
        }
        proof.addTrial((long) workload.coldBlocks() * Units.BLOCK_BYTES, fromStorageBytes);
        return readyBefore && proof.whyUntrusted().isEmpty();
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
