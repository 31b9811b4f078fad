package pgahead.index.hnsw;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.index.rows.Address;
import pgahead.index.rows.Bytes;
import pgahead.util.Units;

/** A page of pgvector's HNSW index. Vectors are never looked at, so their type does not matter. The bytes may be damaged, and any give some answer. */
final class HnswPage {
    /** The first page. {@code m} is how many neighbours an element has on each upper layer. */
    record Meta(long version, int m) {}

    /** Both are addresses. The row is -1 once it has been deleted. */
    record Element(long row, long list) {}

    private static final int HEADER_BYTES = 24;
    private static final int LOWER_OFFSET = 12;
    private static final int SPECIAL_START = Units.BLOCK_BYTES - 8;
    private static final int MARK = 0xFF90;
    private static final long MAGIC = 0xA953A953L;
    private static final int ELEMENT = 1;
    private static final int LIST = 2;
    private static final int ITEM_HEADER_BYTES = 4;
    private static final int LIST_ADDRESS_OFFSET = 64;
    private static final int ADDRESS_BYTES = 6;

    private final byte[] bytes;

    /** The array is not copied. */
    HnswPage(byte[] bytes) {
        this.bytes = bytes;
    }

    Optional<Meta> meta() {
        return isMarked() && Bytes.u32(bytes, HEADER_BYTES) == MAGIC
                ? Optional.of(new Meta(Bytes.u32(bytes, 28), Bytes.u16(bytes, 36)))
                : Optional.empty();
    }

    /** They count from 1. */
    int items() {
        return isMarked()
                ? Math.max(0, Math.min(Bytes.u16(bytes, LOWER_OFFSET), SPECIAL_START) - HEADER_BYTES) / Integer.BYTES
                : 0;
    }

    /** Null for an item of another kind. */
    @Nullable
    Element element(int item) {
        int offset = offsetOf(item, ELEMENT);
        if (offset < 0 || offset + LIST_ADDRESS_OFFSET + ADDRESS_BYTES > SPECIAL_START) {
            return null;
        }
        long row = Bytes.address(bytes, offset + ITEM_HEADER_BYTES);
        return new Element(Address.itemOf(row) == 0 ? -1 : row, Bytes.address(bytes, offset + LIST_ADDRESS_OFFSET));
    }

    /** The addresses of an element's neighbours on each of its layers, from the lowest. None for an item of another kind. */
    List<long[]> layers(int item, int m) {
        int offset = offsetOf(item, LIST);
        int slots = offset < 0 ? 0 : Bytes.u16(bytes, offset + 2);
        List<long[]> layers = new ArrayList<>(1);
        if (offset + ITEM_HEADER_BYTES + slots * ADDRESS_BYTES > SPECIAL_START) {
            return layers;
        }
        // The lowest layer is stored last, and has twice as many slots.
        for (int end = slots, size = 2 * m; end >= size; end -= size, size = m) {
            long[] neighbours = new long[size];
            int count = 0;
            for (; count < size; count++) {
                neighbours[count] =
                        Bytes.address(bytes, offset + ITEM_HEADER_BYTES + ADDRESS_BYTES * (end - size + count));
                if (Address.itemOf(neighbours[count]) == 0) {
                    break;
                }
            }
            layers.add(Arrays.copyOf(neighbours, count));
        }
        return layers;
    }

    private int offsetOf(int item, int type) {
        int offset =
                item < 1 || item > items() ? 0 : Bytes.u16(bytes, HEADER_BYTES + Integer.BYTES * (item - 1)) & 0x7FFF;
        return offset >= HEADER_BYTES && offset + ITEM_HEADER_BYTES <= SPECIAL_START && bytes[offset] == type
                ? offset
                : -1;
    }

    private boolean isMarked() {
        return Bytes.u16(bytes, Units.BLOCK_BYTES - 2) == MARK;
    }
}
