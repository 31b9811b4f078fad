package pgahead.pagecache;

import java.util.BitSet;
import pgahead.postgres.datadir.RelationFile;

/** Some blocks of one file, numbered from the file's start. */
public record FileBlocks(RelationFile file, BitSet blocks) {}
