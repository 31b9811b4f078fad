package pgahead.index.rows;

import java.util.Arrays;
import java.util.List;

/**
 * Where the values of a row or of an index's item lie in their page. The bytes may be torn or damaged, and any give some answer.
 *
 * @param nullsOffset of the bitmap in which a clear bit is a NULL, which must lie within the page; -1 if there is none
 */
public record Tuple(int nullsOffset, int dataOffset, int endOffset) {
    /** Longer values are told apart by their beginning. */
    private static final int KEPT_BYTES = 200;

    private static final int POINTER_HEADER = 1;
    private static final int ON_DISK_TAG = 18;
    private static final int POINTER_BYTES = 18;

    /** The first {@code count} values. Those that overrun the tuple are NULL. */
    public Value[] values(byte[] page, List<Column> columns, int count) {
        Value[] values = new Value[Math.min(count, columns.size())];
        Arrays.fill(values, Value.NULL);
        int end = Math.min(endOffset, page.length);
        int offset = dataOffset;
        for (int index = 0; index < values.length && offset < end; index++) {
            if (nullsOffset >= 0 && (page[nullsOffset + index / 8] >> (index % 8) & 1) == 0) {
                continue;
            }
            Column column = columns.get(index);
            // Padding is zero, so any other byte begins a short header, which is not aligned.
            if (column.lengthBytes() != -1 || page[offset] == 0) {
                offset += (dataOffset - offset) & (column.alignmentBytes() - 1);
            }
            int length = offset < end ? lengthAt(page, offset, end, column) : -1;
            if (length <= 0 || length > end - offset) {
                break;
            }
            values[index] = column.lengthBytes() == -1
                    ? withHeader(page, offset, length, column)
                    : plain(page, offset, column.lengthBytes() == -2 ? length - 1 : length, column);
            offset += length;
        }
        return values;
    }

    private static int lengthAt(byte[] page, int offset, int end, Column column) {
        if (column.lengthBytes() == -2) {
            int zero = offset;
            while (zero < end && page[zero] != 0) {
                zero++;
            }
            return zero + 1 - offset;
        }
        if (column.lengthBytes() != -1) {
            return column.lengthBytes();
        }
        int first = page[offset] & 0xFF;
        if (first == POINTER_HEADER) {
            return offset + 1 < end && page[offset + 1] == ON_DISK_TAG ? POINTER_BYTES : -1;
        }
        if (first % 2 == 1) {
            return first / 2;
        }
        int length = offset + Integer.BYTES <= end ? (int) (Bytes.u32(page, offset) / 4) : -1;
        return length < Integer.BYTES ? -1 : length;
    }

    private static Value withHeader(byte[] page, int offset, int length, Column column) {
        if (page[offset] == POINTER_HEADER) {
            return Value.toastPointer(Bytes.u32(page, offset + 10), Bytes.u32(page, offset + 14));
        }
        int headerBytes = (page[offset] & 1) == 1 ? 1 : Integer.BYTES;
        boolean isCompressed = (page[offset] & 3) == 2;
        return isCompressed ? Value.NULL : plain(page, offset + headerBytes, length - headerBytes, column);
    }

    private static Value plain(byte[] page, int offset, int length, Column column) {
        return switch (column.kind()) {
            case SIGNED -> Value.of(Bytes.signed(page, offset, length));
            case UNSIGNED -> Value.of(Bytes.signed(page, offset, length) & (-1L >>> (Long.SIZE - Byte.SIZE * length)));
            case FLOAT -> {
                long bits = Bytes.signed(page, offset, length);
                yield ordered(length == Float.BYTES ? Float.intBitsToFloat((int) bits) : Double.longBitsToDouble(bits));
            }
            case NUMERIC -> length < Short.BYTES ? Value.NULL : ordered(numericAt(page, offset, offset + length));
            case BINARY, TEXT -> Value.of(Arrays.copyOfRange(page, offset, offset + Math.min(length, KEPT_BYTES)));
            case PADDED_TEXT -> {
                int end = offset + Math.min(length, KEPT_BYTES);
                while (end > offset && (page[end - 1] == ' ' || page[end - 1] == 0)) {
                    end--;
                }
                yield Value.of(Arrays.copyOfRange(page, offset, end));
            }
        };
    }

    /** A header, then digits to the base 10,000. The weight is the power of the first. */
    private static double numericAt(byte[] page, int offset, int end) {
        int header = Bytes.u16(page, offset);
        boolean isShort = header >> 14 == 2;
        if (header >> 14 == 3 || (!isShort && end - offset < 2 * Short.BYTES)) {
            return header == 0xF000
                    ? Double.NEGATIVE_INFINITY
                    : header == 0xD000 ? Double.POSITIVE_INFINITY : Double.NaN;
        }
        int weight = isShort ? header << 25 >> 25 : (short) Bytes.u16(page, offset + 2);
        double digits = 0;
        int count = 0;
        for (int next = offset + (isShort ? 2 : 4); next + Short.BYTES <= end && count < 5; next += Short.BYTES) {
            digits = digits * 10_000 + Bytes.u16(page, next);
            count++;
        }
        int power = weight + 1 - count;
        double size = power >= 0 ? digits * Math.pow(10_000, power) : digits / Math.pow(10_000, -power);
        return (header & (isShort ? 0x2000 : 0x4000)) != 0 ? -size : size;
    }

    /** As a number that sorts the same, with NaN last and one zero. */
    private static Value ordered(double number) {
        long bits = Double.doubleToLongBits(number + 0.0);
        return Value.of(bits < 0 ? bits ^ Long.MAX_VALUE : bits);
    }
}
