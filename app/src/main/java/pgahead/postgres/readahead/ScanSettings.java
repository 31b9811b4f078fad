package pgahead.postgres.readahead;

/**
 * What PostgreSQL's read-ahead depends on.
 *
 * @param ioConcurrency {@code effective_io_concurrency}, or the maintenance setting
 * @param combineBlocks {@code io_combine_limit}
 * @param pinShareBlocks the buffers that one process may pin: {@code shared_buffers} over the process slots
 * @param sequential a sequential scan of a large table: it gives no advice, and reads through a ring of buffers
 * @param rowsPerBlock the rows wanted from each block, which speed the bitmap ramp
 */
public record ScanSettings(
        int ioConcurrency, int combineBlocks, int pinShareBlocks, boolean sequential, int rowsPerBlock) {
    public static final int MAX_COMBINE_BLOCKS = 128;
    public static final int DEFAULT_COMBINE_BLOCKS = 16;
    /** Of a server with about 1.4 GB of shared buffers. The stock 128 MB gives 94. */
    public static final int PRODUCTION_PIN_SHARE_BLOCKS = 1024;
    /** Of the table in the published experiments. */
    public static final int ROWS_PER_BLOCK = 27;
}
