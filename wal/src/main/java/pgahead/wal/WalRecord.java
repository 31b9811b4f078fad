package pgahead.wal;

import java.util.Objects;

/** A record whose checksum holds. Its reader reuses the object, so it is valid only until the reader moves on. */
public final class WalRecord {
    static final int HEADER_BYTES = 24;
    static final int MAX_BLOCKS = 33;

    final BlockReference[] blocks = new BlockReference[MAX_BLOCKS];
    long lsn;
    long endLsn;
    int totalBytes;
    int transactionId;
    int resourceManager;
    int type;
    int blockCount;

    WalRecord() {
        for (int index = 0; index < MAX_BLOCKS; index++) {
            blocks[index] = new BlockReference();
        }
    }

    /** Where the record starts. */
    public long lsn() {
        return lsn;
    }

    /** The position after its last byte. */
    public long endLsn() {
        return endLsn;
    }

    /** Its length, with its own header and without those of the pages that it crosses. */
    public int totalBytes() {
        return totalBytes;
    }

    /** The transaction that wrote it; 0 for none. */
    public long transactionId() {
        return Integer.toUnsignedLong(transactionId);
    }

    /** The id of the part of the server that replays it, as in {@code pg_get_wal_resource_managers()}. */
    public int resourceManager() {
        return resourceManager;
    }

    /** The upper four bits of its info byte, whose meaning is the resource manager's. */
    public int type() {
        return type;
    }

    /** How many blocks it refers to. */
    public int blockCount() {
        return blockCount;
    }

    /** One of its block references, from 0, in the record's order. */
    public BlockReference block(int index) {
        return blocks[Objects.checkIndex(index, blockCount)];
    }
}
