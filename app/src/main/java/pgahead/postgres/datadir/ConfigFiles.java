package pgahead.postgres.datadir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.settings.InForce;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/** What a server would read from its configuration files, with their includes. The last value wins. */
final class ConfigFiles {
    private static final int MAX_NESTING = 10;
    private static final int MAX_FILES = 1000;
    private static final long MAX_FILE_BYTES = 4 * Units.MB;
    private static final long MAX_TOTAL_BYTES = 16 * Units.MB;

    private final Map<String, InForce> entries = new HashMap<>();
    private int filesRead;
    private long bytesRead;

    /** Adds a file to those read so far. */
    void read(Path file) {
        read(file.toAbsolutePath(), 0);
    }

    Optional<InForce> get(String name) {
        return Optional.ofNullable(entries.get(name));
    }

    /** Overrides the files that have been read. */
    void override(String name, InForce entry) {
        entries.put(name, entry);
    }

    private void read(Path file, int depth) {
        if (depth > MAX_NESTING || ++filesRead > MAX_FILES) {
            throw new BadInputException(file + " is included more than " + MAX_NESTING + " deep, or after " + MAX_FILES
                    + " other files; does it include itself?");
        }
        String text = InputFiles.readText(file, MAX_FILE_BYTES);
        bytesRead += text.length();
        if (bytesRead > MAX_TOTAL_BYTES) {
            throw new BadInputException("with " + file + ", the configuration files pass the limit of "
                    + Units.size(MAX_TOTAL_BYTES) + " in all; is a file included many times?");
        }
        List<String> lines = text.lines().toList();
        for (int index = 0; index < lines.size(); index++) {
            String source = file + ":" + (index + 1);
            if (!ConfigLine.isBlank(lines.get(index))) {
                // The line is not quoted, since it may hold a password.
                ConfigLine line = ConfigLine.parse(lines.get(index))
                        .filter(parsed -> parsed.value().indexOf('\0') < 0)
                        .orElseThrow(() -> new BadInputException(
                                source + " is not of the form name = value; a value with spaces needs single quotes"));
                if (List.of("include", "include_if_exists", "include_dir").contains(line.name())) {
                    included(line, file.resolveSibling(line.value()).normalize())
                            .forEach(next -> read(next, depth + 1));
                } else {
                    entries.put(line.name(), new InForce(line.value(), source));
                }
            }
        }
    }

    private static List<Path> included(ConfigLine line, Path target) {
        if (!line.name().equals("include_dir")) {
            return line.name().equals("include_if_exists") && Files.notExists(target) ? List.of() : List.of(target);
        }
        try (Stream<Path> files = Files.list(target)) {
            return files.filter(
                            file -> file.getFileName().toString().matches("[^.].*\\.conf") && !Files.isDirectory(file))
                    .sorted()
                    .toList();
        } catch (IOException failure) {
            throw InputFiles.unreadable(target, failure);
        }
    }
}
