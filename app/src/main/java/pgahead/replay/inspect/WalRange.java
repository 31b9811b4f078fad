package pgahead.replay.inspect;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import pgahead.replay.archive.Compressions;
import pgahead.util.Io;
import pgahead.util.Units;
import pgahead.wal.Lsn;
import pgahead.wal.WalEnd;
import pgahead.wal.WalReader;

/** The records that {@code wal inspect} was asked about, or a part of them, and how they ended. */
public final class WalRange implements AutoCloseable {
    /** As in {@code pg_waldump}, a record belongs if all of it lies before the end. */
    public record Request(Path path, OptionalLong startLsn, OptionalLong endLsn, OptionalLong timeline) {}

    private static final long NEVER = -1;
    private static final long LEAST_PART_BYTES = 32 * Units.MB;
    private static final long PART_ALIGNMENT_BYTES = 16 * Units.MB;

    private final Request request;
    private final WalReader reader;
    private final long lastEndLsn;
    private long nextPartLsn = NEVER;
    private boolean handedOver;
    private Optional<String> damage = Optional.empty();

    public WalRange(Request request) throws IOException {
        WalReader.Builder builder = Compressions.readerOf(request.path());
        request.startLsn().ifPresent(builder::startAt);
        request.timeline().ifPresent(builder::timeline);
        this.request = request;
        reader = builder.open();
        lastEndLsn = request.endLsn().orElse(NEVER);
    }

    public WalReader reader() {
        return reader;
    }

    public boolean next() throws IOException {
        if (!(reader.next() || hasGrown())
                || Long.compareUnsigned(reader.record().endLsn(), lastEndLsn) > 0) {
            return false;
        }
        handedOver = Long.compareUnsigned(reader.record().lsn(), nextPartLsn) >= 0;
        return !handedOver;
    }

    /** Cuts what follows the current record into parts, keeps the first, and returns how to open the others, in order. */
    List<Io.Supplier<WalRange>> split(int mostParts) throws IOException {
        long fromLsn = reader.record().lsn();
        long toLsn = reader.newestPageLsn().orElse(fromLsn);
        long bytes = (Long.compareUnsigned(toLsn, lastEndLsn) < 0 ? toLsn : lastEndLsn) - fromLsn;
        long count = Math.max(1, Math.min(mostParts, bytes / LEAST_PART_BYTES));
        LongUnaryOperator startOf =
                part -> part == count ? NEVER : (fromLsn + bytes / count * part) & -PART_ALIGNMENT_BYTES;
        OptionalLong timeline = OptionalLong.of(reader.timeline());
        nextPartLsn = startOf.applyAsLong(1);
        return LongStream.range(1, count)
                .<Io.Supplier<WalRange>>mapToObj(part -> () -> {
                    WalRange other = new WalRange(new Request(
                            request.path(), OptionalLong.of(startOf.applyAsLong(part)), request.endLsn(), timeline));
                    other.nextPartLsn = startOf.applyAsLong(part + 1);
                    return other;
                })
                .toList();
    }

    /** Whether it ended only because the next part takes over. */
    boolean isHandedOver() {
        return handedOver;
    }

    /** Present if reading stopped although valid WAL follows. */
    public Optional<String> damage() {
        return damage;
    }

    public String ending() {
        return reader.end()
                .map(end -> "at " + Lsn.format(end.lsn()) + " " + end.reason())
                .orElse("the range ends there");
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }

    /** Later pages may also mean that a running server has just written more. */
    private boolean hasGrown() throws IOException {
        WalEnd end = reader.end().orElseThrow();
        boolean rangeIsDone = Long.compareUnsigned(end.lsn(), lastEndLsn) >= 0
                || Long.compareUnsigned(end.faultLsn(), lastEndLsn) >= 0;
        OptionalLong newest = rangeIsDone ? OptionalLong.empty() : reader.newestPageLsn();
        if (newest.isEmpty() || Long.compareUnsigned(newest.getAsLong(), end.faultLsn()) <= 0) {
            return false;
        }
        if (reader.next()) {
            return true;
        }
        damage = Optional.of("Reading stopped early: " + ending() + ", yet there is WAL up to "
                + Lsn.format(newest.getAsLong()) + ". Replay would stop there too; --start reads what follows.");
        return false;
    }
}
