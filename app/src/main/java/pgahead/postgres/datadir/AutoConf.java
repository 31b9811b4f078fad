package pgahead.postgres.datadir;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import pgahead.util.DurableFiles;

/** {@code postgresql.auto.conf}, for a stopped server. Other lines are kept byte for byte. */
public record AutoConf(Path file) {
    public static AutoConf in(Path dataDirectory) {
        return new AutoConf(dataDirectory.resolve("postgresql.auto.conf"));
    }

    public Optional<String> get(String name) throws IOException {
        return lines().stream()
                .flatMap(line -> ConfigLine.parse(line).stream())
                .filter(line -> line.name().equals(name))
                .map(ConfigLine::value)
                .reduce((_, later) -> later);
    }

    /** Replaces the file in one step, keeping its owner and permissions. An empty value removes the setting. */
    public void set(String name, Optional<String> value) throws IOException {
        List<String> lines = new ArrayList<>(lines());
        Predicate<String> sets = line -> ConfigLine.parse(line)
                .filter(parsed -> parsed.name().equals(name))
                .isPresent();
        lines.removeIf(sets);
        value.ifPresent(text -> lines.add(new ConfigLine(name, text).text()));
        DurableFiles.replace(
                file,
                lines.stream()
                        .map(line -> line + "\n")
                        .collect(Collectors.joining())
                        .getBytes(StandardCharsets.ISO_8859_1));
    }

    private List<String> lines() throws IOException {
        return Files.notExists(file) ? List.of() : Files.readAllLines(file, StandardCharsets.ISO_8859_1);
    }
}
