package pgahead.standby;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import pgahead.wal.BlockReference;
import pgahead.wal.Fork;
import pgahead.wal.WalRecord;

/** Counts what replay of a range would have to do. It needs a bit for each block, up to the last that the range names. */
public final class WalCensus {
    private static final int SHIFT_PER_CHUNK = 17;
    private static final int FORKS = Fork.values().length;

    private static final class Relation {
        /** By chunk and fork. */
        long[][] seen = new long[0][];

        long reads;
        long images;
        long initialised;
        long blocks;
        long blocksToRead;

        /** Returns whether the block is new. */
        boolean add(Fork fork, long block) {
            int chunk = (int) (block >>> SHIFT_PER_CHUNK) * FORKS + Relations.forkNumber(fork);
            int word = ((int) block & ((1 << SHIFT_PER_CHUNK) - 1)) / Long.SIZE;
            if (chunk >= seen.length) {
                int known = seen.length;
                seen = Arrays.copyOf(seen, chunk + 1);
                Arrays.fill(seen, known, seen.length, new long[0]);
            }
            if (word >= seen[chunk].length) {
                seen[chunk] = Arrays.copyOf(seen[chunk], Integer.highestOneBit(2 * word + 1));
            }
            long before = seen[chunk][word];
            seen[chunk][word] = before | 1L << block;
            return (before & 1L << block) == 0;
        }
    }

    private final Relations names = new Relations();
    private final List<Relation> relations = new ArrayList<>();
    private long firstLsn;
    private long endLsn;
    private long records;
    private long imageBytes;

    private WalCensus() {}

    /** Empty if the range has no record. */
    public static Optional<WalSummary> take(WalRange range) throws IOException {
        WalCensus census = new WalCensus();
        while (range.next()) {
            census.add(range.reader().record());
        }
        return census.records == 0 ? Optional.empty() : Optional.of(census.summary(range));
    }

    private void add(WalRecord record) {
        if (records++ == 0) {
            firstLsn = record.lsn();
        }
        endLsn = record.endLsn();
        for (int index = 0; index < record.blockCount(); index++) {
            BlockReference block = record.block(index);
            int id = names.idOf(block);
            if (id == relations.size()) {
                relations.add(new Relation());
            }
            Relation relation = relations.get(id);
            int isNew = relation.add(block.fork(), block.block()) ? 1 : 0;
            relation.blocks += isNew;
            imageBytes += block.imageBytes();
            if (block.replay() == BlockReference.Replay.READ) {
                relation.reads++;
                relation.blocksToRead += isNew;
            } else if (block.replay() == BlockReference.Replay.IMAGE) {
                relation.images++;
            } else {
                relation.initialised++;
            }
        }
    }

    private WalSummary summary(WalRange range) {
        List<WalSummary.Blocks> rows = IntStream.range(0, relations.size())
                .mapToObj(id -> {
                    Relation counted = relations.get(id);
                    return new WalSummary.Blocks(
                            names.relation(id).locator(),
                            counted.reads,
                            counted.images,
                            counted.initialised,
                            counted.blocks,
                            counted.blocksToRead);
                })
                .sorted(Comparator.comparingLong(WalSummary.Blocks::blocksToRead)
                        .thenComparingLong(WalSummary.Blocks::blocks)
                        .reversed())
                .toList();
        return WalSummary.of(range, firstLsn, endLsn, records, imageBytes, rows);
    }
}
