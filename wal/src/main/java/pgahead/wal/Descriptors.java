package pgahead.wal;

import static pgahead.wal.Bytes.i32;
import static pgahead.wal.Bytes.u16;
import static pgahead.wal.Bytes.u8;

/** Reads the list that follows a record's header and says what the rest of the record holds. */
final class Descriptors {
    /** No valid header and list are longer, and {@link #parse} looks no further into any bytes at all. */
    static final int MAX_BYTES = 1024;

    private static final int LONGEST_DESCRIPTOR_BYTES = 27;

    private static final int TOP_LEVEL_TRANSACTION = 252;
    private static final int ORIGIN = 253;
    private static final int LONG_MAIN_DATA = 254;
    private static final int SHORT_MAIN_DATA = 255;

    private static final int FORK_BITS = 0x0F;
    private static final int HAS_IMAGE = 0x10;
    private static final int HAS_DATA = 0x20;
    private static final int WILL_INIT = 0x40;
    private static final int SAME_RELATION = 0x80;
    private static final int IMAGE_HAS_HOLE = 0x01;
    private static final int FORK_COUNT = Fork.values().length;

    private final int imageIsApplied;
    private final int imageIsCompressed;

    Descriptors(int version) {
        imageIsApplied = version < 15 ? 0x04 : 0x02;
        imageIsCompressed = version < 15 ? 0x02 : 0x1C;
    }

    /** Fills in the record's blocks, and returns whether the list is well formed and accounts for every byte. */
    boolean parse(byte[] bytes, int start, WalRecord record) {
        int at = start + WalRecord.HEADER_BYTES;
        int lastStart = start + MAX_BYTES - LONGEST_DESCRIPTOR_BYTES;
        // The payloads fill the record from its end, so the list stops where it meets them.
        long payloadsAt = (long) start + record.totalBytes;
        int count = 0;
        int lastId = -1;
        while (at < payloadsAt && at <= lastStart) {
            int id = u8(bytes, at);
            if (id < WalRecord.MAX_BLOCKS) {
                int flags = u8(bytes, at + 1);
                int dataBytes = u16(bytes, at + 2);
                if (id <= lastId
                        || (flags & FORK_BITS) >= FORK_COUNT
                        || ((flags & HAS_DATA) != 0) != (dataBytes != 0)
                        || ((flags & SAME_RELATION) != 0 && count == 0)) {
                    return false;
                }
                at = parseBlock(bytes, at + 4, flags, record.blocks, count);
                payloadsAt -= dataBytes + record.blocks[count++].imageBytes;
                lastId = id;
            } else if (id == SHORT_MAIN_DATA) {
                payloadsAt -= u8(bytes, at + 1);
                at += 2;
                break;
            } else if (id == LONG_MAIN_DATA) {
                payloadsAt -= Integer.toUnsignedLong(i32(bytes, at + 1));
                at += 5;
                break;
            } else if (id == ORIGIN || id == TOP_LEVEL_TRANSACTION) {
                at += id == ORIGIN ? 3 : 5;
            } else {
                return false;
            }
        }
        record.blockCount = count;
        return at == payloadsAt;
    }

    private int parseBlock(byte[] bytes, int start, int flags, BlockReference[] blocks, int index) {
        BlockReference block = blocks[index];
        int at = start;
        block.forkNumber = flags & FORK_BITS;
        block.replayNumber = (flags & WILL_INIT) != 0 ? BlockReference.INIT : BlockReference.READ;
        block.imageBytes = 0;
        if ((flags & HAS_IMAGE) != 0) {
            int imageFlags = u8(bytes, at + 4);
            block.imageBytes = u16(bytes, at);
            if ((imageFlags & imageIsApplied) != 0) {
                block.replayNumber = BlockReference.IMAGE;
            }
            // Only compression hides the hole's length.
            at += (imageFlags & IMAGE_HAS_HOLE) != 0 && (imageFlags & imageIsCompressed) != 0 ? 7 : 5;
        }
        if ((flags & SAME_RELATION) != 0) {
            BlockReference previous = blocks[index - 1];
            block.tablespace = previous.tablespace;
            block.database = previous.database;
            block.fileNumber = previous.fileNumber;
        } else {
            block.tablespace = i32(bytes, at);
            block.database = i32(bytes, at + 4);
            block.fileNumber = i32(bytes, at + 8);
            at += 12;
        }
        block.block = i32(bytes, at);
        return at + 4;
    }
}
