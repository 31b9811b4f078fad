package pgahead.wal;

/** The fields at the start of every page. A segment's first page has the longer header of {@link LogFormat}. */
final class PageHeader {
    static final int SHORT_BYTES = 24;
    static final int LONG_BYTES = 40;

    /** The page starts with the rest of a record. */
    static final int CONTINUES = 1;

    static final int LONG = 2;

    /** The rest of a record belonged here, but was lost in a crash and has been written over. */
    static final int OVERWRITES = 4;

    static final int OVERWRITES_BEFORE_19 = 8;

    private PageHeader() {}

    static int magic(byte[] bytes, int page) {
        return Bytes.u16(bytes, page);
    }

    static int flags(byte[] bytes, int page) {
        return Bytes.u16(bytes, page + 2);
    }

    static long lsn(byte[] bytes, int page) {
        return Bytes.i64(bytes, page + 8);
    }

    static int remainingBytes(byte[] bytes, int page) {
        return Bytes.i32(bytes, page + 16);
    }
}
