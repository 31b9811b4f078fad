package pgahead.replay.archive;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.host.SystemFiles;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/** Takes one directory's name out of a backup tool's files. They also hold secrets, so nothing else leaves here, not even an error. */
final class ToolSettings {
    private ToolSettings() {}

    /** {@code given} has the options of the command line and the environment. */
    static Optional<String> pgBackRestSpool(
            Function<String, Optional<String>> given, String stanza, Function<String, Path> paths) {
        String base = given.apply("config-path").orElse("/etc/pgbackrest");
        Path main = paths.apply(given.apply("config").orElse(base + "/pgbackrest.conf"));
        List<Path> files = new ArrayList<>(List.of(
                Files.exists(main) || given.apply("config").isPresent() ? main : paths.apply("/etc/pgbackrest.conf")));
        // A file that is named outright stands alone, unless a directory is named too.
        if (given.apply("config").isEmpty()
                || given.apply("config-include-path").isPresent()
                || given.apply("config-path").isPresent()) {
            SystemFiles.list(paths.apply(given.apply("config-include-path").orElse(base + "/conf.d"))).stream()
                    .filter(file -> file.toString().endsWith(".conf"))
                    .forEach(files::add);
        }
        Map<String, String> bySection = new HashMap<>();
        String section = "";
        for (String line : files.stream()
                .flatMap(file -> textOf(file).lines())
                .map(String::strip)
                .toList()) {
            if (line.startsWith("[") && line.endsWith("]")) {
                section = line.substring(1, line.length() - 1);
            } else if (line.matches("spool-path\\s*=.+")) {
                bySection.put(section, line.substring(line.indexOf('=') + 1).strip());
            }
        }
        return Stream.of(stanza + ":archive-get", stanza, "global:archive-get", "global")
                .map(bySection::get)
                .filter(Objects::nonNull)
                .findFirst();
    }

    /** As {@code envdir} keeps a variable. */
    static Optional<String> inEnvironmentDirectory(Path directory, String name) {
        return textOf(directory.resolve(name))
                .lines()
                .findFirst()
                .map(String::strip)
                .filter(value -> !value.isEmpty());
    }

    /** The file may be JSON, YAML or a list of variables. */
    static Optional<String> inWalGFile(Path file, String name) {
        return Pattern.compile("(?im)^[^#\\n]*?\\b" + name + "[\"']?\\s*[:=]\\s*[\"']?([^\"'\\r\\n]+)")
                .matcher(textOf(file))
                .results()
                .map(found -> found.group(1).strip())
                .findFirst();
    }

    private static String textOf(Path file) {
        try {
            return Files.isRegularFile(file)
                    ? InputFiles.readText(file, Units.MB).replace("\0", "")
                    : "";
        } catch (BadInputException unreadable) {
            return "";
        }
    }
}
