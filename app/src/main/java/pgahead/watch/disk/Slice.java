package pgahead.watch.disk;

import com.fasterxml.jackson.annotation.JsonFormat;
import pgahead.host.Volume;

/** What a disk did in a short stretch of time. {@code readSeconds} is that of all its reads together. */
@JsonFormat(shape = JsonFormat.Shape.ARRAY)
public record Slice(
        double seconds, double reads, double readBytes, double readSeconds, double writes, double writtenBytes) {
    /** The kernel reads 128 kB at a time for a sequential scan, unless it is told otherwise. */
    public static final int BLOCKS_PER_LONG_READ = 16;

    static final Slice NONE = new Slice(0, 0, 0, 0, 0, 0);

    public static Slice of(double seconds, Volume.Counters growth) {
        return new Slice(
                seconds,
                (double) growth.reads(),
                (double) growth.readBytes(),
                Math.max(0, (double) growth.readNanos() / 1e9),
                (double) growth.writes(),
                (double) growth.writtenBytes());
    }

    Slice plus(Slice more) {
        return new Slice(
                seconds + more.seconds,
                reads + more.reads,
                readBytes + more.readBytes,
                readSeconds + more.readSeconds,
                writes + more.writes,
                writtenBytes + more.writtenBytes);
    }

    double readsAtOnce() {
        return readSeconds / seconds;
    }

    double readsPerS() {
        return reads / seconds;
    }

    double readMbPerS() {
        return readBytes / seconds / 1e6;
    }

    /** A volume's limits hold for its reads and writes together. */
    double requestsPerS() {
        return (reads + writes) / seconds;
    }

    double mbPerS() {
        return (readBytes + writtenBytes) / seconds / 1e6;
    }
}
