package pgahead.wal;

/**
 * Why no further record can be read for now. The end of a log looks just like damage, so only valid pages beyond
 * {@code faultLsn} tell them apart: see {@link WalReader#newestPageLsn}.
 *
 * @param lsn where the next record would start
 * @param faultLsn the start of the page on which reading failed
 * @param reason for people, such as "the checksum is wrong"
 */
public record WalEnd(long lsn, long faultLsn, String reason) {}
