package pgahead.postgres.log;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import pgahead.util.InputFiles;

/** Reads one log from start to end, in bounded memory. Its format is told by its content, and gzip by its name. */
public final class LogFile {
    private static final int CHUNK_CHARACTERS = 1 << 16;

    private final LogTally tally;
    private final LogFormat format;
    private final StringBuilder line = new StringBuilder();

    private LogFile(String head, LogTally tally, LogMessages messages, FileEnds.OfFile ends, TargetDatabase target) {
        this.tally = tally;
        format = head.lines().anyMatch(JsonLog::begins)
                ? new JsonLog(messages, tally)
                : head.lines().anyMatch(CsvLog::begins)
                        ? new CsvLog(messages, tally)
                        : new TextLog(messages, tally, ends, new LinePrefixes(target, head));
    }

    /** The files are read together, since an entry may have been split between two. */
    public static LogTally readAll(List<Path> files, TargetDatabase target, Consumer<LoggedStatement> sink) {
        LogTally tally = new LogTally();
        LogMessages messages = new LogMessages(tally, sink);
        FileEnds ends = new FileEnds(tally);
        for (Path file : files) {
            read(file, tally, head -> new LogFile(head, tally, messages, ends.nextFile(), target));
        }
        ends.finish();
        return tally;
    }

    private static void read(Path file, LogTally tally, Function<String, LogFile> byHead) {
        boolean compressed = file.toString().toLowerCase(Locale.ROOT).endsWith(".gz");
        try (InputStream stored = Files.newInputStream(file);
                Reader text = InputFiles.open(compressed ? new GZIPInputStream(stored, CHUNK_CHARACTERS) : stored)) {
            char[] chunk = new char[CHUNK_CHARACTERS];
            int count = text.read(chunk);
            LogFile log = byHead.apply(new String(chunk, 0, Math.max(0, count)));
            try {
                for (; count >= 0; count = text.read(chunk)) {
                    log.take(chunk, count);
                }
            } catch (EOFException | ZipException cut) {
                // What came before the damage in a compressed file is still good.
                tally.damaged++;
            }
            log.endLine(false);
            log.format.finish();
        } catch (EOFException empty) {
            tally.damaged++;
        } catch (IOException failure) {
            throw InputFiles.unreadable(file, failure);
        }
    }

    private void take(char[] chunk, int count) {
        int start = 0;
        for (int at = 0; at <= count; at++) {
            if (at == count || chunk[at] == '\n' || chunk[at] == '\r') {
                line.append(chunk, start, Math.min(at - start, LogFormat.MAX_CHARACTERS - line.length()));
                start = at + 1;
                if (at < count) {
                    endLine(line.length() < LogFormat.MAX_CHARACTERS);
                }
            }
        }
    }

    private void endLine(boolean whole) {
        if (!line.isEmpty()) {
            tally.lines++;
            format.take(line.toString(), whole);
            line.setLength(0);
        }
    }
}
