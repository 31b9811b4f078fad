package pgahead.index.rows;

/** Numbers as pages hold them, which is little-endian on every platform that pgahead follows. */
public final class Bytes {
    private Bytes() {}

    public static int u16(byte[] bytes, int offset) {
        return (bytes[offset + 1] & 0xFF) << 8 | (bytes[offset] & 0xFF);
    }

    public static long u32(byte[] bytes, int offset) {
        return (long) u16(bytes, offset + 2) << 16 | u16(bytes, offset);
    }

    /** Of 1, 2, 4 or 8 bytes. */
    public static long signed(byte[] bytes, int offset, int length) {
        return switch (length) {
            case 1 -> bytes[offset];
            case 2 -> (short) u16(bytes, offset);
            case 4 -> (int) u32(bytes, offset);
            default -> u32(bytes, offset + 4) << 32 | u32(bytes, offset);
        };
    }

    /** A row's {@link Address}, which is stored with the high half of its block first. */
    public static long address(byte[] bytes, int offset) {
        return Address.of((long) u16(bytes, offset) << 16 | u16(bytes, offset + 2), u16(bytes, offset + 4));
    }
}
