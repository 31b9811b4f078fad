package pgahead.util;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.StringWriter;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;

/** Opens text files as people save them: UTF-8, with or without a byte-order mark, or UTF-16 with one, as Windows shells write it. */
public final class InputFiles {

    private InputFiles() {}

    public static BufferedReader open(Path file) throws IOException {
        InputStream bytes = Files.newInputStream(file);
        try {
            return open(bytes);
        } catch (IOException unreadable) {
            bytes.close();
            throw unreadable;
        }
    }

    public static BufferedReader open(InputStream bytes) throws IOException {
        return open(bytes, StandardCharsets.UTF_8);
    }

    /** In this encoding, unless it has a byte-order mark. */
    public static BufferedReader open(InputStream bytes, Charset usual) throws IOException {
        BOMInputStream text = BOMInputStream.builder()
                .setInputStream(bytes)
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
        return new BufferedReader(new InputStreamReader(
                text, text.getBOMCharsetName() == null ? usual : Charset.forName(text.getBOMCharsetName())));
    }

    /** Stops reading as soon as the file proves longer than {@code maxBytes}. */
    public static String readText(Path file, long maxBytes) {
        // UTF-16 takes two bytes for each character.
        if (file.toFile().length() > 2 * maxBytes + 2) {
            throw tooLarge(file, maxBytes);
        }
        try (BufferedReader reader = open(file)) {
            StringWriter text = new StringWriter();
            if (IOUtils.copyLarge(reader, text, 0, maxBytes + 1) > maxBytes) {
                throw tooLarge(file, maxBytes);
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
