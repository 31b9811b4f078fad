package pgahead.prefetch.budget;

import pgahead.host.Volume;
import pgahead.stream.engine.Clock;
import pgahead.util.Allowance;
import pgahead.util.Units;

/**
 * The account of what pgahead costs a disk's other users. A reader that waits for each read loses the share of its time by which the
 * latency has risen. It may lose a little at all times, and more only as far as pgahead gains several reads for each that it loses.
 */
final class Losses {
    /** The kernel counts whole milliseconds, which say little of a few reads. */
    static final double LEAST_HEARD_NANOS = 10e6;

    /** Of their time. With what is tolerated for each read, a saturated disk's users lose about 2%. */
    private static final double TOLERATED_SHARE = 0.015;

    /** Enough to ride out a hiccup. A process starts with a quarter of it, so that starting several gains nothing. */
    private static final double MOST_SAVED_NANOS = 40e6;

    /** A stall may not be pgahead's doing, so no pause for one lasts longer than a few seconds. */
    private static final double MOST_DEBT_NANOS = 60e6;

    /** A smaller loss is within the noise of one period, so the depth grows until it would show. */
    private static final double VISIBLE_SHARE = 0.12;

    /** Of the tolerated loss, so that noise leaves something saved. */
    private static final double AIMED_SHARE = 0.7;

    /** A longer read takes longer even with no queue, but by no more than this much, and this for each further byte. */
    private static final double MOST_OWN_OVER_OTHERS = 1.5;

    private static final double MOST_NANOS_PER_BYTE = 12;

    /** So short a queue is a large share of a fast disk's latency, but only someone who reads block after block feels it. */
    private static final double UNFELT_NANOS = 250_000;

    private static final long FRESH_NANOS = 2_500_000_000L;

    private final Clock clock;
    private final Allowance savedNanos;
    private double heardReads;
    private double heardNanos;
    private long listenedNanos;
    private long quickestOwnNanos = Long.MAX_VALUE;

    Losses(Clock clock) {
        this.clock = clock;
        savedNanos = new Allowance(1e9 * TOLERATED_SHARE, MOST_SAVED_NANOS, clock);
        savedNanos.spend(0.75 * MOST_SAVED_NANOS);
        listenedNanos = clock.nanos() - FRESH_NANOS;
    }

    /** Takes a period without pgahead's reads. */
    void listened(Period quiet) {
        if (quiet.latencyNanos() > 0) {
            double kept = hasListenedLately() ? 0.5 : 0;
            // A long period weighs no more than a short one, or an idle spell would outvote the latest.
            double weight = Math.min(1, (double) DiskBudget.PERIOD_NANOS / (double) quiet.nanos);
            heardReads = kept * heardReads + weight * (double) quiet.disk.reads();
            heardNanos = kept * heardNanos + weight * (double) quiet.disk.readNanos();
            listenedNanos = clock.nanos();
            quickestOwnNanos = Long.MAX_VALUE;
        }
    }

    /** 0 until a read has been heard. */
    double heardLatencyNanos() {
        return heardReads == 0 ? 0 : heardNanos / heardReads;
    }

    boolean hasHeardEnough() {
        return hasListenedLately() && heardNanos >= LEAST_HEARD_NANOS;
    }

    boolean hasListenedLately() {
        return clock.nanos() - listenedNanos < FRESH_NANOS;
    }

    void sawOwnRead(long latencyNanos) {
        quickestOwnNanos = Math.min(quickestOwnNanos, latencyNanos);
    }

    /** Returns the latency to aim for, over the period's. The quiet disk's stands in if nobody read while pgahead listened. */
    double charge(Period period, double quietLatencyNanos, boolean othersRead) {
        Volume.Counters disk = period.disk;
        if (period.isQuiet || period.latencyNanos() == 0) {
            return 1;
        }
        double othersNanos =
                hasListenedLately() ? heardLatencyNanos() : Math.min(quietLatencyNanos, period.latencyNanos());
        othersNanos += othersRead ? 0 : UNFELT_NANOS;
        double furtherBytes =
                Math.max(0, (double) period.ownBytes / (double) Math.max(1, period.ownRequests) - Units.BLOCK_BYTES);
        double ownNanos = Math.clamp(
                (double) quickestOwnNanos,
                othersNanos,
                Math.min(MOST_OWN_OVER_OTHERS * othersNanos, othersNanos + MOST_NANOS_PER_BYTE * furtherBytes));
        double ownReads = (double) Math.min(period.ownRequests, disk.reads());
        double lost = 1
                - (((double) disk.reads() - ownReads) * othersNanos + ownReads * ownNanos) / (double) disk.readNanos();
        // Either requests or bytes may be what the disk is short of.
        double ownShare = Math.min(
                ownReads / (double) (disk.reads() + disk.writes()),
                (double) period.ownBytes / (double) Math.max(1, disk.readBytes()));
        double tolerated = ownShare * period.priority.toleratedLossPerRead;
        savedNanos.spend(Math.min(
                (double) period.nanos * (Math.max(lost, -VISIBLE_SHARE) - tolerated),
                savedNanos.balance() + MOST_DEBT_NANOS));
        return (1 - lost) / (1 - Math.max(VISIBLE_SHARE, AIMED_SHARE * tolerated));
    }

    boolean isInDebt() {
        return savedNanos.balance() < 0;
    }

    /** Those who lost have gone. */
    void forgive() {
        savedNanos.spend(Math.min(0, savedNanos.balance()));
    }
}
