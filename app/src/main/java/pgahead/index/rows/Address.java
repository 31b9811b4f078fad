package pgahead.index.rows;

/** A row's block and item in one number, which sorts in file order. */
public final class Address {
    /** Before and after those of all rows. */
    public static final long FIRST = -1;

    public static final long LAST = Long.MAX_VALUE;

    private Address() {}

    public static long of(long block, int item) {
        return block << 16 | item;
    }

    public static long blockOf(long address) {
        return address >>> 16;
    }

    public static int itemOf(long address) {
        return (int) address & 0xFFFF;
    }
}
