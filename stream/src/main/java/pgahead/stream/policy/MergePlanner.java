package pgahead.stream.policy;

import java.util.ArrayList;
import java.util.List;
import pgahead.stream.engine.Window;

/**
 * Chooses which gaps to read through, by what a {@link BlockSample} would cost on each device that the {@link DeviceModel}
 * still thinks likely. It tries another choice for a round whenever the chance of finding a better one is worth that round.
 */
final class MergePlanner {
    /**
     * A way to read the sample.
     *
     * @param gapBlocks at 2.25, gaps of up to two blocks are read through, and every fourth gap of three
     * @param length of the mean read, in the units of {@link DeviceShape}, as is {@code passed}
     */
    record Plan(double gapBlocks, int combineBlocks, double reads, double length, double passed, double wastedShare) {
        /** Neighbours only, which is right for any device. */
        static Plan cautious(int blockBytes) {
            return new Plan(
                    0,
                    Math.max(1, USUAL_READ_BYTES / blockBytes),
                    1,
                    blockBytes / DeviceShape.UNIT_BYTES,
                    blockBytes / DeviceShape.UNIT_BYTES,
                    0);
        }
    }

    /** Long enough to spread a request's cost on most devices, and short enough to stay in the processor's cache. No wider gap is read through. */
    static final int USUAL_READ_BYTES = 256 << 10;

    /** For a device so slow, at this time for a usual read, that the processor's cache is of no account. */
    private static final double SLOW_READ_NANOS = 150_000;

    private static final int LONG_READ_BYTES = 1 << 20;

    /** Neighbouring plans differ by this share of their reads, so that one lies near any knee. */
    private static final double STEP = 0.9;

    /** A trial holds the device until its reads have ended, however wrong it is, so reads grow by at most this at a time. */
    private static final double MOST_GROWTH = 12;

    /** What a trial takes: its round, and the queue before and after it. */
    private static final double TRIAL_NANOS = 8e6;

    private static final int TRIAL_READS = 10;

    /** Much shorter reads need a much deeper queue, which takes long to drain if they were a mistake. */
    private static final double MOST_SHRINKING = 3;

    /** Unwanted bytes take memory and others' bandwidth, and long reads delay their first block, so both have to pay. */
    private static final double PENALTY = 0.03;

    private final DeviceModel device;
    private final BlockSample sample;
    private final int blockBytes;
    private final List<Plan> plans = new ArrayList<>();
    private double[] speeds = {};
    private boolean exploring;
    private int requestBlocks;

    MergePlanner(DeviceModel device, BlockSample sample, int blockBytes) {
        this.device = device;
        this.sample = sample;
        this.blockBytes = blockBytes;
    }

    /** Whether the last choice was a trial. */
    boolean isExploring() {
        return exploring;
    }

    /** {@code horizonNanos} is for how long what a trial finds would be of use. */
    Plan choose(double mostGapBlocks, double horizonNanos) {
        List<DeviceModel.Belief> beliefs = device.beliefs();
        if (beliefs.isEmpty() || sample.blocks() == 0) {
            return Plan.cautious(blockBytes);
        }
        double logRequestCost = 0;
        for (DeviceModel.Belief belief : beliefs) {
            logRequestCost += belief.probability() * Math.log(belief.shape().requestCost());
        }
        requestBlocks = (int) Math.min(mostGapBlocks, Math.exp(logRequestCost) * DeviceShape.UNIT_BYTES / blockBytes);
        listPlans(mostGapBlocks);
        double mostLength = Math.max(plans.getFirst().length(), MOST_GROWTH * device.longestTried());
        plans.removeIf(plan -> plan.length() > mostLength);
        int count = plans.size();
        speeds = speeds.length < count * beliefs.size() ? new double[2 * count * beliefs.size()] : speeds;
        double[] expected = new double[count];
        for (int belief = 0; belief < beliefs.size(); belief++) {
            weigh(beliefs.get(belief), belief * count, expected);
        }
        int safest = greatest(expected);
        // Until that has been tried itself, there is nothing to compare a trial with.
        if (!device.hasTried(plans.get(safest).length())) {
            exploring = true;
            return plans.get(safest);
        }
        for (int plan = 0; plan < count; plan++) {
            double gain = 0;
            for (int belief = 0; belief < beliefs.size(); belief++) {
                // A trial that turns out worse is not kept.
                gain += Math.max(0, speeds[belief * count + plan] - (1 + PENALTY) * speeds[belief * count + safest]);
            }
            if (gain > 0
                    && MOST_SHRINKING * plans.get(plan).length()
                            >= plans.get(safest).length()) {
                expected[plan] += gain
                        * horizonNanos
                        / (TRIAL_NANOS
                                + TRIAL_READS
                                        * device.expectedNanos(
                                                plans.get(plan).length(),
                                                plans.get(plan).passed()));
            }
        }
        int chosen = greatest(expected);
        exploring = chosen != safest;
        return plans.get(chosen);
    }

    /** Notes each plan's speed on one device, as a share of the best plan's there, times that device's probability. */
    private void weigh(DeviceModel.Belief belief, int at, double[] expected) {
        double best = 0;
        for (int index = 0; index < expected.length; index++) {
            Plan plan = plans.get(index);
            double penalty = plan.wastedShare()
                    + (plan.combineBlocks() > plans.getFirst().combineBlocks() ? 1 : 0);
            speeds[at + index] =
                    1 / (plan.reads() * belief.shape().cost(plan.length(), plan.passed()) * (1 + PENALTY * penalty));
            best = Math.max(best, speeds[at + index]);
        }
        for (int index = 0; index < expected.length; index++) {
            speeds[at + index] *= belief.probability() / best;
            expected[index] += speeds[at + index];
        }
    }

    private void listPlans(double mostGapBlocks) {
        plans.clear();
        double passed = sample.blocksPassed();
        boolean slow = device.expectedNanos(
                        USUAL_READ_BYTES / DeviceShape.UNIT_BYTES, USUAL_READ_BYTES / DeviceShape.UNIT_BYTES)
                > SLOW_READ_NANOS;
        double runs = sample.blocks() - sample.countOfGap(0);
        double blocks = sample.blocks();
        double listedReads = add(0, runs, blocks, passed, slow);
        int widest = (int) Math.min(mostGapBlocks, sample.widestGapBlocks());
        for (int gap = 1; gap <= widest; gap++) {
            int gaps = sample.countOfGap(gap);
            for (int joined = 1; joined <= gaps; joined++) {
                runs--;
                blocks += gap;
                if (Math.max(runs, blocks * blockBytes / LONG_READ_BYTES) <= STEP * listedReads
                        || (joined == gaps && gaps > (1 - STEP) * listedReads)) {
                    listedReads = add(gap - 1 + (double) joined / gaps, runs, blocks, passed, slow);
                }
            }
        }
        if (widest > 0 && blocks > sample.blocks()) {
            add(widest, runs, blocks, passed, slow);
        }
    }

    /** Returns the fewest reads that it can take. */
    private double add(double sampledGapBlocks, double runs, double blocks, double passed, boolean slow) {
        // The pattern may change. Gaps that the sample lacks are read through if they cost less than a request.
        double gapBlocks = sampledGapBlocks;
        while (gapBlocks % 1 == 0
                && gapBlocks < Math.min(requestBlocks, sample.widestGapBlocks())
                && sample.countOfGap((int) gapBlocks + 1) == 0) {
            gapBlocks++;
        }
        for (int readBytes = USUAL_READ_BYTES;
                readBytes <= LONG_READ_BYTES;
                readBytes *= LONG_READ_BYTES / USUAL_READ_BYTES) {
            int combineBlocks = Math.clamp(readBytes / blockBytes, 1, Window.MAX_READ_BLOCKS);
            // A run's last read is half empty, but a short run is not cut at all.
            double reads = Math.max(runs, blocks / combineBlocks + runs / 2);
            double units = blockBytes / DeviceShape.UNIT_BYTES / reads;
            plans.add(new Plan(
                    gapBlocks, combineBlocks, reads, blocks * units, passed * units, 1 - sample.blocks() / blocks));
            if (!slow || reads == runs) {
                break;
            }
        }
        return Math.max(runs, blocks * blockBytes / LONG_READ_BYTES);
    }

    private static int greatest(double[] values) {
        int best = 0;
        for (int index = 1; index < values.length; index++) {
            best = values[index] > values[best] ? index : best;
        }
        return best;
    }
}
