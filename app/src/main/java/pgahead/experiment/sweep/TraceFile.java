package pgahead.experiment.sweep;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Path;
import java.util.stream.IntStream;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/** Reads a list of block numbers, one a line. Blank lines and {@code #} comments are passed over. */
public final class TraceFile {
    private static final int MAX_LINES = 10_000_000;
    private static final int MAX_LINE_CHARACTERS = 1000;
    private static final int QUOTED_CHARACTERS = 40;

    private final Path file;
    private final long fileBlocks;
    private final IntStream.Builder blocks = IntStream.builder();
    private int lineNumber = 1;

    private TraceFile(Path file, long fileBlocks) {
        this.file = file;
        this.fileBlocks = fileBlocks;
    }

    /** Refuses any block at or past {@code fileBlocks}. */
    public static int[] read(Path file, long fileBlocks) {
        TraceFile trace = new TraceFile(file, fileBlocks);
        try (Reader reader = InputFiles.open(file)) {
            trace.split(reader);
        } catch (IOException failure) {
            throw InputFiles.unreadable(file, failure);
        }
        int[] blocks = trace.blocks.build().toArray();
        if (blocks.length == 0) {
            throw new BadInputException(file + " has no block numbers; give one a line");
        }
        return blocks;
    }

    /** Not by readLine, which would hold a whole file that has no line ends. */
    private void split(Reader reader) throws IOException {
        StringBuilder line = new StringBuilder();
        char[] chunk = new char[8192];
        char previous = 0;
        for (int count = reader.read(chunk); count >= 0; count = reader.read(chunk)) {
            for (int index = 0; index < count; previous = chunk[index++]) {
                char next = chunk[index];
                if (next == '\r' || (next == '\n' && previous != '\r')) {
                    parse(line.toString());
                    line.setLength(0);
                    lineNumber++;
                } else if (next != '\n' && line.append(next).length() > MAX_LINE_CHARACTERS) {
                    throw problem("it is longer than " + MAX_LINE_CHARACTERS + " characters");
                }
            }
            if (lineNumber - 1 > MAX_LINES) {
                throw new BadInputException(file + " has more than the limit of " + Units.number(MAX_LINES) + " lines");
            }
        }
        parse(line.toString());
    }

    private void parse(String line) {
        int comment = line.indexOf('#');
        // A spreadsheet may quote a cell, and pad it with no-break spaces.
        String text = (comment < 0 ? line : line.substring(0, comment))
                .replace('\u00A0', ' ')
                .strip();
        if (text.length() >= 2 && text.startsWith("\"") && text.endsWith("\"")) {
            text = text.substring(1, text.length() - 1).strip();
        }
        if (text.isEmpty()) {
            return;
        }
        if (text.length() > 18 || !text.chars().allMatch(digit -> digit >= '0' && digit <= '9')) {
            throw problem("'" + text.substring(0, Math.min(text.length(), QUOTED_CHARACTERS))
                    + "' is not a block number; give one whole number a line, from 0");
        }
        long block = Long.parseLong(text);
        if (block >= fileBlocks) {
            throw problem("block " + block + " is past the end of a scratch file of "
                    + Units.size(fileBlocks * Units.BLOCK_BYTES) + "; give a larger --size");
        }
        blocks.add((int) block);
    }

    private BadInputException problem(String what) {
        return new BadInputException(file + ", line " + lineNumber + ": " + what);
    }
}
