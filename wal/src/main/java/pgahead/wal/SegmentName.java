package pgahead.wal;

import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The name of a segment file.
 *
 * @param timeline the first eight digits
 * @param log the next eight: the upper half of every LSN in the segment
 * @param segment the last eight: the segment's place within those 4 GB
 */
public record SegmentName(long timeline, long log, long segment) {
    private static final Pattern NAME = Pattern.compile(
            "([0-9A-F]{8})([0-9A-F]{8})([0-9A-F]{8})(?:\\.partial|\\.gz|\\.gz\\.partial|\\.partial\\.gz)?");
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    /** Reads a file's name, which may end in {@code .partial} and {@code .gz}; empty if it is not a segment's. */
    public static Optional<SegmentName> parse(String fileName) {
        Matcher fields = NAME.matcher(fileName);
        return fields.matches()
                ? Optional.of(new SegmentName(
                        Long.parseLong(fields.group(1), 16),
                        Long.parseLong(fields.group(2), 16),
                        Long.parseLong(fields.group(3), 16)))
                : Optional.empty();
    }

    /** The name of the segment that holds a position, in a cluster with segments of this size. */
    public static SegmentName holding(long timeline, long lsn, int segmentBytes) {
        return new SegmentName(timeline, lsn >>> 32, (lsn & 0xFFFF_FFFFL) / segmentBytes);
    }

    /** The LSN of the segment's first byte, in a cluster with segments of this size. */
    public long startLsn(int segmentBytes) {
        return (log << 32) + segment * segmentBytes;
    }

    @Override
    public String toString() {
        return HEX.toHexDigits((int) timeline) + HEX.toHexDigits((int) log) + HEX.toHexDigits((int) segment);
    }
}
