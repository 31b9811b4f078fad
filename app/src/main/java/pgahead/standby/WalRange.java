package pgahead.standby;

import java.io.IOException;
import java.util.Optional;
import java.util.OptionalLong;
import pgahead.wal.Lsn;
import pgahead.wal.WalEnd;
import pgahead.wal.WalReader;

/** The records that {@code wal inspect} was asked about, and how they ended. */
public final class WalRange {
    private final WalReader reader;
    private final OptionalLong endLsn;
    private final long lastEndLsn;
    private Optional<String> damage = Optional.empty();

    /** As in {@code pg_waldump}, a record belongs if all of it lies before the end. */
    public WalRange(WalReader reader, OptionalLong endLsn) {
        this.reader = reader;
        this.endLsn = endLsn;
        lastEndLsn = endLsn.orElse(-1);
    }

    public WalReader reader() {
        return reader;
    }

    public boolean next() throws IOException {
        return (reader.next() || hasGrown())
                && Long.compareUnsigned(reader.record().endLsn(), lastEndLsn) <= 0;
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

    /** Later pages may also mean that a running server has just written more. */
    private boolean hasGrown() throws IOException {
        WalEnd end = reader.end().orElseThrow();
        boolean rangeIsDone =
                endLsn.isPresent() && Long.compareUnsigned(Math.max(end.lsn(), end.faultLsn()), lastEndLsn) >= 0;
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
