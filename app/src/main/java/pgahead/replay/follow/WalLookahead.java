package pgahead.replay.follow;

import java.io.IOException;
import pgahead.postgres.datadir.RelationKeys;
import pgahead.wal.BlockReference;
import pgahead.wal.Fork;
import pgahead.wal.WalReader;
import pgahead.wal.WalRecord;

/** Decodes the log ahead of replay into the reads that replay will make. */
final class WalLookahead implements AutoCloseable {

    private static final int HEAP2_MANAGER = 9;
    private static final int HEAP_MANAGER = 10;

    /** Heap pages to a leaf of the free-space map, and leaves to a page above them. */
    private static final long FSM_SLOTS = 4069;

    private static final long VM_SLOTS = 32_672;

    /** Past this many relations the window starts afresh, so that memory does not grow with months of DDL. */
    private static final int MAX_RELATIONS = 200_000;

    /** Room that is left for the reads of one record. */
    private static final int MOST_PER_RECORD = 128;

    final NeededBlocks needs = new NeededBlocks();
    final RelationKeys relations = new RelationKeys();

    final BufferModel buffers;
    private final WalReader reader;
    private final Counts counts;
    private long decodedLsn;
    private long imageLsn;
    private boolean atEnd;
    private boolean spoilt;

    WalLookahead(WalReader reader, long startLsn, long sharedBufferBlocks, Counts counts) {
        this.reader = reader;
        this.counts = counts;
        buffers = new BufferModel(sharedBufferBlocks);
        decodedLsn = startLsn;
    }

    long decodedLsn() {
        return decodedLsn;
    }

    /** Whether the last call found no more WAL. */
    boolean isAtEnd() {
        return atEnd;
    }

    /** Whether it must be replaced, as when a new timeline branches off behind it. */
    boolean isSpoilt() {
        return spoilt;
    }

    /** Whether the WAL from this position on has the images that {@code full_page_writes} makes. */
    boolean hasImagesFrom(long lsn) {
        return imageLsn != 0 && imageLsn >= lsn;
    }

    WalReader reader() {
        return reader;
    }

    /** Decodes up to a position, as far as that keeps the needs from {@code keptIndex} on. */
    void extend(long untilLsn, long keptIndex) throws IOException {
        long endIndex = keptIndex + NeededBlocks.CAPACITY - MOST_PER_RECORD;
        while (decodedLsn < untilLsn && needs.end() < endIndex && !buffers.isFull() && !spoilt) {
            atEnd = !reader.next();
            if (atEnd) {
                return;
            }
            WalRecord record = reader.record();
            spoilt = record.lsn() < decodedLsn || relations.count() > MAX_RELATIONS;
            decodedLsn = record.endLsn();
            for (int index = 0; index < record.blockCount(); index++) {
                if (record.block(index).replay() != BlockReference.Replay.NONE) {
                    note(record, record.block(index));
                }
            }
        }
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }

    private void note(WalRecord record, BlockReference block) {
        int relation = relations.idOf(block);
        long key = RelationKeys.key(relation, block.fork(), block.block());
        long eviction = buffers.use(key, record.lsn());
        int manager = record.resourceManager();
        if (block.replay() == BlockReference.Replay.IMAGE) {
            counts.images++;
            if (manager == HEAP_MANAGER || manager == HEAP2_MANAGER) {
                counts.firstChangeImages++;
                imageLsn = record.lsn();
            }
        } else if (block.replay() == BlockReference.Replay.INIT) {
            counts.initialised++;
        } else if (eviction == BufferModel.BUFFERED) {
            counts.repeats++;
        } else {
            needs.add(record.lsn(), key, eviction);
            if (block.fork() == Fork.MAIN && (manager == HEAP_MANAGER || manager == HEAP2_MANAGER)) {
                // Replay also updates the two maps, though the record does not name their pages.
                long leaf = block.block() / FSM_SLOTS;
                imply(
                        record,
                        RelationKeys.key(
                                relation, Fork.FSM, leaf + leaf / FSM_SLOTS + leaf / FSM_SLOTS / FSM_SLOTS + 2));
                imply(record, RelationKeys.key(relation, Fork.VM, block.block() / VM_SLOTS));
            }
        }
    }

    private void imply(WalRecord record, long key) {
        long eviction = buffers.use(key, record.lsn());
        if (eviction != BufferModel.BUFFERED) {
            needs.add(record.lsn(), key, eviction);
        }
    }
}
