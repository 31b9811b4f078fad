package pgahead.example;

import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockReader;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadStream;

/** The example of docs/library.md. */
final class ReadSomeBlocks {
    private ReadSomeBlocks() {}

    static long sumOfFirstWords(Path path, long... blocks) throws IOException {
        long sum = 0;
        try (BlockReader reader = BlockReader.builder().build();
                BlockFile file = reader.open(path);
                ReadStream stream = reader.stream(file, BlockSource.of(blocks))) {
            while (stream.next()) {
                sum += stream.data().get(ValueLayout.JAVA_LONG, 0);
            }
        }
        return sum;
    }
}
