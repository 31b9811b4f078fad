package consumer;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.io.IOException;
import java.nio.file.Path;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockReader;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadStream;
import pgahead.wal.WalReader;

/** Copies a file to standard output through the read stream, and counts a log's records on standard error. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws IOException {
        try (BlockReader reader = BlockReader.builder().build();
                BlockFile file = reader.open(Path.of(arguments[0]));
                ReadStream stream = reader.stream(file, BlockSource.range(0, file.blockCount()))) {
            while (stream.next()) {
                System.out.write(stream.data().toArray(JAVA_BYTE));
            }
        }
        System.out.flush();
        int records = 0;
        try (WalReader log = WalReader.builder(Path.of(arguments[1])).open()) {
            while (log.next()) {
                records++;
            }
        }
        System.err.println(records);
    }
}
