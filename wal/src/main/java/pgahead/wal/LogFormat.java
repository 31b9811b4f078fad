package pgahead.wal;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** What the first page of every segment says about the whole log. */
record LogFormat(int magic, long systemIdentifier, int segmentBytes, int pageBytes) {
    private static final int OLDEST_VERSION = 13;
    private static final List<Integer> MAGICS = List.of(0xD106, 0xD10D, 0xD110, 0xD113, 0xD116, 0xD118, 0xD122);
    private static final int FIRST_MAGIC_WITH_THREE_FLAGS = 0xD122;
    private static final Map<Integer, String> UNSUPPORTED =
            Map.of(0xD093, "9.6", 0xD097, "10", 0xD098, "11", 0xD101, "12", 0xD120, "19 beta", 0xD121, "19 beta");

    /** Empty for bytes that are no segment header of any version. */
    static Optional<LogFormat> of(byte[] header) {
        LogFormat format = new LogFormat(
                PageHeader.magic(header, 0), Bytes.i64(header, 24), Bytes.i32(header, 32), Bytes.i32(header, 36));
        boolean plausible = (PageHeader.flags(header, 0) & PageHeader.LONG) != 0
                && format.magic >>> 12 == 0xD
                && isPowerOfTwo(format.segmentBytes, 1 << 20, 1 << 30)
                && isPowerOfTwo(format.pageBytes, 1 << 10, 1 << 16)
                && (PageHeader.lsn(header, 0) & (format.segmentBytes - 1)) == 0;
        return plausible ? Optional.of(format) : Optional.empty();
    }

    int version() {
        return OLDEST_VERSION + MAGICS.indexOf(magic);
    }

    /** Flags change their meaning between versions, so a guess could misread records without any sign. */
    LogFormat requireKnown(Path file) throws WalException {
        if (MAGICS.contains(magic)) {
            return this;
        }
        int newest = OLDEST_VERSION + MAGICS.size() - 1;
        String writer = UNSUPPORTED.containsKey(magic)
                ? "PostgreSQL " + UNSUPPORTED.get(magic)
                : magic > MAGICS.getLast() ? "a PostgreSQL newer than " + newest : "an unknown version of PostgreSQL";
        throw new WalException(String.format(
                Locale.ROOT,
                "%s was written by %s (WAL magic 0x%04X); only %d to %d can be decoded",
                file,
                writer,
                magic,
                OLDEST_VERSION,
                newest));
    }

    long segmentOf(long lsn) {
        return lsn & -segmentBytes;
    }

    long pageOf(long lsn) {
        return lsn & -pageBytes;
    }

    /** A recycled segment is full of pages that are valid in all but their position. */
    boolean isPage(long pageLsn, byte[] bytes, int page) {
        return PageHeader.magic(bytes, page) == magic
                && PageHeader.lsn(bytes, page) == pageLsn
                && PageHeader.flags(bytes, page) < 2 * overwritesFlag();
    }

    /** The highest flag. Before 19, the bit that it has there is set on ordinary pages. */
    int overwritesFlag() {
        return magic >= FIRST_MAGIC_WITH_THREE_FLAGS ? PageHeader.OVERWRITES : PageHeader.OVERWRITES_BEFORE_19;
    }

    private static boolean isPowerOfTwo(int value, int least, int most) {
        return value >= least && value <= most && Integer.bitCount(value) == 1;
    }
}
