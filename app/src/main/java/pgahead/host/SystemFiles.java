package pgahead.host;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Reads /proc and /sys, where any file may be missing, forbidden or gone by now; each of those reads as empty.
 *
 * @param root {@code /}, or a tree that a test has laid out
 */
public record SystemFiles(Path root) {
    public static final SystemFiles REAL = new SystemFiles(Path.of("/"));

    private static final Pattern BLANKS = Pattern.compile("\\s+");

    public Path path(String absolute) {
        return root.resolve(absolute.substring(1));
    }

    String text(String absolute) {
        return read(path(absolute));
    }

    /** The number after a label, in files such as /proc/meminfo. */
    public OptionalLong labelled(String absolute, String label) {
        return labelled(path(absolute), label);
    }

    public static OptionalLong labelled(Path file, String label) {
        return read(file)
                .lines()
                .filter(line -> line.startsWith(label))
                .map(SystemFiles::words)
                .filter(words -> words.size() > 1 && words.getFirst().equals(label))
                .map(words -> number(words.get(1)))
                .findFirst()
                .orElse(OptionalLong.empty());
    }

    /** Empty if there is none. */
    public OptionalLong ownDescriptorLimit() {
        return number(text("/proc/self/limits").replaceFirst("(?s).*Max open files +(\\S+).*", "$1"));
    }

    public LongStream processIds() {
        String[] names = path("/proc").toFile().list();
        return Stream.of(names == null ? new String[0] : names)
                .filter(name -> Character.isDigit(name.charAt(0)))
                .flatMapToLong(name -> number(name).stream())
                .sorted();
    }

    public static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8).strip();
        } catch (IOException unavailable) {
            return "";
        }
    }

    public static List<Path> list(Path directory) {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.sorted().toList();
        } catch (IOException unavailable) {
            return List.of();
        }
    }

    public static List<String> words(String line) {
        return BLANKS.splitAsStream(line.strip()).toList();
    }

    public static OptionalLong number(String word) {
        try {
            return OptionalLong.of(Long.parseLong(word));
        } catch (NumberFormatException other) {
            return OptionalLong.empty();
        }
    }
}
