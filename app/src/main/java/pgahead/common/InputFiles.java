package pgahead.common;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Opens text files as people save them: UTF-8, or UTF-16 as Windows shells write it, with or without a byte-order mark. */
public final class InputFiles {
    private static final char BYTE_ORDER_MARK = 0xFEFF;

    private InputFiles() {}

    public static BufferedReader open(Path file) throws IOException {
        InputStream bytes = new BufferedInputStream(Files.newInputStream(file));
        try {
            bytes.mark(2);
            int first = bytes.read();
            int second = bytes.read();
            bytes.reset();
            BufferedReader text = new BufferedReader(new InputStreamReader(bytes, charset(first, second)));
            text.mark(1);
            if (text.read() != BYTE_ORDER_MARK) {
                text.reset();
            }
            return text;
        } catch (IOException failure) {
            bytes.close();
            throw failure;
        }
    }

    /** Stops reading as soon as the file proves longer than {@code maxBytes}. */
    public static String readText(Path file, long maxBytes) {
        try (BufferedReader reader = open(file)) {
            StringBuilder text = new StringBuilder();
            char[] chunk = new char[8192];
            for (int count = reader.read(chunk); count >= 0; count = reader.read(chunk)) {
                if (text.append(chunk, 0, count).length() > maxBytes) {
                    throw new BadInputException(file + " is larger than the limit of " + Units.size(maxBytes));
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

    private static Charset charset(int first, int second) {
        if ((first == 0xFF && second == 0xFE) || (first > 0 && second == 0)) {
            return StandardCharsets.UTF_16LE;
        }
        return (first == 0xFE && second == 0xFF) || (first == 0 && second > 0)
                ? StandardCharsets.UTF_16BE
                : StandardCharsets.UTF_8;
    }
}
