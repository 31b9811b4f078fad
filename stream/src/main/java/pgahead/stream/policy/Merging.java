package pgahead.stream.policy;

/**
 * A way to turn blocks into reads.
 *
 * @param combineBlocks the most blocks in one read, gaps included
 * @param gapBlocks the longest gap to read through
 */
public record Merging(int combineBlocks, int gapBlocks) {}
