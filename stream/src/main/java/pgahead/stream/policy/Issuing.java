package pgahead.stream.policy;

import pgahead.stream.engine.Issue;

/** Chooses how the adaptive policy makes each buffered read: after a try in the page cache, with the kernel's read-ahead, or on two cores. */
final class Issuing {
    /** One core cannot allocate and copy pages much faster, so beyond this a second one helps. */
    private static final double CORE_BYTES_PER_SECOND = 1e9;

    /** Shorter reads cost the processor more in being requested than in being copied, and a ring requests them best. */
    private static final int LEAST_SHARED_READ_BYTES = 32 << 10;

    /** A run that has lasted this long is likely to outlast what the kernel reads ahead. */
    private static final int LONG_RUN_BYTES = 2 << 20;

    /** While most miss, only every so many reads are tried in the page cache, to notice when that changes. */
    private static final int READS_PER_CACHE_TRY = 16;

    /** A try that misses breaks up a batch, so every read is tried only while a third or more of the tries hit. */
    private static final int TRIES_PER_HIT = 2;

    /** So many misses in a row end the tries, however many hits came before. */
    private static final int MAX_TRIES = 64;

    private final int longRunBlocks;
    private int triesLeft = 1;
    private long untriedReads;
    private long runEndBlock;
    private long runBlocks;
    private boolean processorBound;

    Issuing(int blockBytes) {
        longRunBlocks = LONG_RUN_BYTES / blockBytes;
    }

    Issue choose(long firstBlock, int blocks, double usualReadBytes) {
        runBlocks = (firstBlock == runEndBlock ? runBlocks : 0) + blocks;
        runEndBlock = firstBlock + blocks;
        boolean triesCache = triesLeft > 0 || ++untriedReads % READS_PER_CACHE_TRY == 0;
        if (processorBound && usualReadBytes >= LEAST_SHARED_READ_BYTES) {
            return triesCache ? Issue.AHEAD_UNLESS_CACHED : Issue.AHEAD_ON_SECOND_CORE;
        }
        if (runBlocks > longRunBlocks) {
            return Issue.AHEAD_WITH_KERNEL;
        }
        return triesCache ? Issue.AHEAD_UNLESS_CACHED : Issue.AHEAD;
    }

    void hit() {
        triesLeft = Math.min(MAX_TRIES, triesLeft + TRIES_PER_HIT);
    }

    void missed() {
        triesLeft = Math.max(0, triesLeft - 1);
    }

    void measured(double bytesPerSecond) {
        // A round that was interrupted must not end the help.
        processorBound = bytesPerSecond > CORE_BYTES_PER_SECOND / (processorBound ? 4 : 1);
    }
}
