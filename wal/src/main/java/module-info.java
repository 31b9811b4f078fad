import org.jspecify.annotations.NullMarked;

/** A decoder for the write-ahead log of PostgreSQL 13 to 19. Start at {@link pgahead.wal.WalReader}. */
@NullMarked
module pgahead.wal {
    requires static org.jspecify;

    exports pgahead.wal;
}
