package pgahead.cache;

import java.util.BitSet;

/** Some blocks of one file, numbered from the file's start. */
public record FileBlocks(RelationFile file, BitSet blocks) {}
