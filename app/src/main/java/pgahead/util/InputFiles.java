package pgahead.util;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import tools.jackson.core.ErrorReportConfiguration;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamWriteConstraints;
import tools.jackson.core.io.ContentReference;
import tools.jackson.core.io.IOContext;
import tools.jackson.core.json.ByteSourceJsonBootstrapper;
import tools.jackson.core.util.BufferRecycler;

/** Opens text files as people save them: UTF-8, or UTF-16 as Windows shells write it, with or without a byte-order mark. */
public final class InputFiles {

    private InputFiles() {}

    public static BufferedReader open(Path file) throws IOException {
        return open(Files.newInputStream(file));
    }

    public static BufferedReader open(InputStream bytes) throws IOException {
        try {
            IOContext context = new IOContext(
                    StreamReadConstraints.defaults(),
                    StreamWriteConstraints.defaults(),
                    ErrorReportConfiguration.defaults(),
                    new BufferRecycler(),
                    ContentReference.unknown(),
                    true,
                    null);
            // Jackson's decoder is the one at hand that knows UTF-16 without a byte-order mark.
            ByteSourceJsonBootstrapper decoder = new ByteSourceJsonBootstrapper(context, bytes);
            decoder.detectEncoding();
            return new BufferedReader(decoder.constructReader());
        } catch (JacksonException failure) {
            bytes.close();
            throw failure.getCause() instanceof IOException cause
                    ? cause
                    : new IOException(failure.getOriginalMessage(), failure);
        }
    }

    /** Stops reading as soon as the file proves longer than {@code maxBytes}. */
    public static String readText(Path file, long maxBytes) {
        // UTF-16 takes two bytes for each character.
        if (file.toFile().length() > 2 * maxBytes + 2) {
            throw tooLarge(file, maxBytes);
        }
        try (BufferedReader reader = open(file)) {
            StringBuilder text = new StringBuilder();
            char[] chunk = new char[8192];
            for (int count = reader.read(chunk); count >= 0; count = reader.read(chunk)) {
                if (text.append(chunk, 0, count).length() > maxBytes) {
                    throw tooLarge(file, maxBytes);
                }
            }
            return text.toString();
        } catch (IOException failure) {
            throw unreadable(file, failure);
        }
    }

    public static BadInputException unreadable(Path file, IOException failure) {
        return new BadInputException("cannot read " + file + ": " + reason(failure), failure);
    }

    /** The file, if the failure knows it, and the reason. */
    public static String describe(IOException failure) {
        return (failure instanceof FileSystemException known ? known.getFile() + ": " : "") + reason(failure);
    }

    /** Java leaves the reason out of the messages of its commonest file errors. */
    public static String reason(IOException failure) {
        return switch (failure) {
            case NoSuchFileException _ -> "no such file";
            case AccessDeniedException _ -> "permission denied";
            case FileSystemException known when known.getReason() != null -> known.getReason();
            default -> String.valueOf(failure.getMessage());
        };
    }

    private static BadInputException tooLarge(Path file, long maxBytes) {
        return new BadInputException(file + " is larger than the limit of " + Units.size(maxBytes));
    }
}
