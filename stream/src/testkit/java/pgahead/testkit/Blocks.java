package pgahead.testkit;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;

/** Blocks whose every word depends on its position, so that a byte from the wrong place is noticed. */
public final class Blocks {
    public static final int BYTES = 8192;

    private Blocks() {}

    public static MemorySegment expected(long block) {
        return content(block * BYTES, BYTES);
    }

    /** Fills memory with the content at an offset; both are multiples of 8. */
    public static void fill(MemorySegment memory, long offsetBytes) {
        memory.copyFrom(content(offsetBytes, memory.byteSize()));
    }

    /** Through an array, since setting a segment's words is many times slower without the optimising compiler. */
    private static MemorySegment content(long offsetBytes, long bytes) {
        long[] words = new long[Math.toIntExact(bytes / Long.BYTES)];
        for (int word = 0; word < words.length; word++) {
            words[word] = (offsetBytes + (long) word * Long.BYTES + 1) * 0x9E3779B97F4A7C15L;
        }
        return MemorySegment.ofArray(words);
    }

    public static boolean matches(MemorySegment data, long block) {
        return data.mismatch(expected(block)) == -1;
    }

    public static Path write(Path file, long firstBlock, int count) throws IOException {
        try (OutputStream out = Files.newOutputStream(file)) {
            for (int index = 0; index < count; index++) {
                out.write(expected(firstBlock + index).toArray(JAVA_BYTE));
            }
        }
        return file;
    }
}
