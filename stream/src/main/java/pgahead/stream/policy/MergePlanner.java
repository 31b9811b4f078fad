package pgahead.stream.policy;

import java.util.ArrayList;
import java.util.List;

/** Chooses the merging under which a sample of the blocks would keep the device busy for the shortest time. */
final class MergePlanner {
    static final List<Integer> GAPS_IN_8_KB = List.of(0, 1, 2, 3, 4, 6, 8, 11, 16, 22, 32);
    private static final int USUAL_READ_BYTES = 256 << 10;
    private static final int LONG_READ_BYTES = 1 << 20;
    private static final int MAX_COMBINE_BLOCKS = 256;
    /** If the hope behind a step is wrong, the stream is slower by at most this until it has measured that. */
    private static final double MAX_STEP = 1.6;
    /** Unwanted bytes also cost memory, and bandwidth that others could use, so they have to pay clearly. */
    private static final double WASTE_PENALTY = 0.06;
    /** Long reads delay their first block and overflow the processor's cache. */
    private static final double LONG_READ_PENALTY = 1.25;

    private static final double CHANGE_PENALTY = 1.02;

    private final List<Merging> candidates = new ArrayList<>();

    MergePlanner(int blockBytes) {
        for (int readBytes : List.of(USUAL_READ_BYTES, LONG_READ_BYTES)) {
            int combineBlocks = Math.clamp(readBytes / blockBytes, 1, MAX_COMBINE_BLOCKS);
            GAPS_IN_8_KB.stream()
                    .map(gap -> new Merging(combineBlocks, gap * 8192 / blockBytes))
                    .distinct()
                    .forEach(candidates::add);
        }
    }

    /** Neighbours only, which is right for any device. */
    Merging cautious() {
        return candidates.getFirst();
    }

    /** Reads through every gap that it may, in reads of the usual length. */
    Merging gapless() {
        return new Merging(cautious().combineBlocks(), widest().gapBlocks());
    }

    /** The same, in the longest reads. */
    Merging widest() {
        return candidates.getLast();
    }

    Merging choose(BlockSample sample, Merging current, CostModel model) {
        sample.merge(current);
        double mostBlocks = MAX_STEP * sample.blocksRead();
        boolean readsAreLong =
                2 * sample.blocksRead() >= sample.reads() * cautious().combineBlocks();
        Merging best = cautious();
        double bestNanos = Double.MAX_VALUE;
        for (int index = 0; index < candidates.size() && sample.blocksWanted() > 0; index++) {
            Merging candidate = candidates.get(index);
            sample.merge(candidate);
            boolean longReads = candidate.combineBlocks() > cautious().combineBlocks();
            double wastedShare = 1 - (double) sample.blocksWanted() / sample.blocksRead();
            double nanos = sample.reads()
                    * model.hopedNanos((double) sample.blocksRead() / sample.reads())
                    * (1 + WASTE_PENALTY * wastedShare)
                    * (longReads ? LONG_READ_PENALTY : 1)
                    * (candidate.equals(current) ? 1 : CHANGE_PENALTY);

            boolean nearEnough = (sample.blocksRead() <= mostBlocks || candidate.gapBlocks() <= current.gapBlocks() + 1)
                    && (readsAreLong || !longReads);
            if (nanos < bestNanos && nearEnough) {
                best = candidate;
                bestNanos = nanos;
            }
        }
        return best;
    }
}
