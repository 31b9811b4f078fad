package pgahead.postgres.log;

import com.google.common.io.CountingInputStream;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.DoublePredicate;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import pgahead.util.InputFiles;

/** Reads one log from start to end, in bounded memory. Its format is told by its content, and gzip by its name. */
public final class LogFile {
    private static final int CHUNK_CHARACTERS = 1 << 16;

    private final LogTally tally;
    private final LogFormat format;
    private final StringBuilder line = new StringBuilder();

    private LogFile(LogTally tally, LogFormat format) {
        this.tally = tally;
        this.format = format;
    }

    /** The files are read together, since an entry may have been split between two. {@code goOn} is asked often, with the share that has been read. */
    public static LogTally readAll(
            List<Path> files, TargetDatabase target, Consumer<LoggedStatement> sink, DoublePredicate goOn) {
        LogTally tally = new LogTally();
        LogMessages messages = new LogMessages(tally, sink);
        FileEnds ends = new FileEnds(tally);
        double allBytes = Math.max(
                1, files.stream().mapToLong(file -> file.toFile().length()).sum());
        long doneBytes = 0;
        for (Path file : files) {
            long beforeBytes = doneBytes;
            FileEnds.OfFile own = ends.nextFile();
            Function<String, LogFormat> textLog =
                    head -> new TextLog(messages, tally, own, new LinePrefixes(target, head));
            read(
                    file,
                    target,
                    tally,
                    head -> JsonLog.begins(head)
                            ? new JsonLog(messages, tally, textLog)
                            : head.lines().anyMatch(CsvLog::begins) ? new CsvLog(messages, tally) : textLog.apply(head),
                    bytes -> {
                        double share = Math.min(1, (double) (beforeBytes + bytes) / allBytes);
                        if (tally.stoppedAtShare.isEmpty() && !goOn.test(share)) {
                            tally.stoppedAtShare = OptionalDouble.of(share);
                        }
                        return tally.stoppedAtShare.isEmpty();
                    });
            doneBytes += file.toFile().length();
        }
        ends.finish();
        messages.finish();
        return tally;
    }

    private static void read(
            Path file, TargetDatabase target, LogTally tally, Function<String, LogFormat> byHead, LongPredicate goOn) {
        boolean compressed = file.toString().toLowerCase(Locale.ROOT).endsWith(".gz");
        try (CountingInputStream stored = new CountingInputStream(Files.newInputStream(file));
                InputStream bytes = new BufferedInputStream(
                        compressed ? new GZIPInputStream(stored, CHUNK_CHARACTERS) : stored, CHUNK_CHARACTERS)) {
            bytes.mark(CHUNK_CHARACTERS);
            byte[] first = new byte[CHUNK_CHARACTERS];
            int count = Math.max(0, bytes.read(first));
            bytes.reset();
            String head = InputFiles.open(new ByteArrayInputStream(first, 0, count), target.charset())
                    .readAllAsString();
            Reader text = InputFiles.open(bytes, JsonLog.isEnvelope(head) ? StandardCharsets.UTF_8 : target.charset());
            LogFormat format = byHead.apply(head);
            if (format instanceof JsonLog json && JsonLog.isDocument(head)) {
                json.takeDocument(text, () -> goOn.test(stored.getCount()));
            } else {
                new LogFile(tally, format).takeLines(text, () -> goOn.test(stored.getCount()));
            }
            format.finish();
        } catch (EOFException empty) {
            tally.damaged++;
        } catch (IOException failure) {
            throw InputFiles.unreadable(file, failure);
        }
    }

    private void takeLines(Reader text, BooleanSupplier goOn) throws IOException {
        char[] chunk = new char[CHUNK_CHARACTERS];
        try {
            for (int count = text.read(chunk); count >= 0 && goOn.getAsBoolean(); count = text.read(chunk)) {
                take(chunk, count);
            }
        } catch (EOFException | ZipException cut) {
            // What came before the damage in a compressed file is still good.
            tally.damaged++;
        }
        endLine(false);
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
