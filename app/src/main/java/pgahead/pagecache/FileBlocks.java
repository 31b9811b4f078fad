package pgahead.pagecache;

import java.nio.file.Path;
import java.util.BitSet;

/** Some blocks of one file, numbered from the file's start. */
public record FileBlocks(Path file, BitSet blocks) {
    /** A copy with no more than so many. */
    public FileBlocks first(int count) {
        return new FileBlocks(
                file, blocks.get(0, blocks.stream().skip(count).findFirst().orElse(blocks.length())));
    }
}
