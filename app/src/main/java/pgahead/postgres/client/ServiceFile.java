package pgahead.postgres.client;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/** Named sets of connection parameters, in libpq's {@code pg_service.conf}. */
final class ServiceFile {
    /** libpq has one compiled in; these are Debian's, RHEL's and a source build's. */
    private static final List<String> SYSTEM_DIRECTORIES =
            List.of("/etc/postgresql-common", "/etc/sysconfig/pgsql", "/usr/local/pgsql/etc");

    private ServiceFile() {}

    /** From the user's file, or failing that the system's. */
    static Map<Keyword, String> find(String service, Map<String, String> environment, Path home) {
        String chosen = environment.get("PGSERVICEFILE");
        if (chosen != null && !Files.exists(Path.of(chosen))) {
            throw new BadInputException("PGSERVICEFILE names " + chosen + ", which does not exist");
        }
        String system = environment.get("PGSYSCONFDIR");
        List<Path> files =
                new ArrayList<>(List.of(chosen == null ? home.resolve(".pg_service.conf") : Path.of(chosen)));
        (system == null ? SYSTEM_DIRECTORIES : List.of(system))
                .forEach(directory -> files.add(Path.of(directory, "pg_service.conf")));
        return files.stream()
                .filter(Files::exists)
                .flatMap(file -> read(file, service).stream())
                .findFirst()
                .orElseThrow(() -> new BadInputException("the service '" + service + "' is in neither "
                        + files.getFirst() + " nor the system's pg_service.conf"));
    }

    private static Optional<Map<Keyword, String>> read(Path file, String service) {
        List<String> lines =
                InputFiles.readText(file, Units.MB).lines().map(String::strip).toList();
        int header = IntStream.range(0, lines.size())
                .filter(index -> lines.get(index).startsWith("[" + service + "]"))
                .findFirst()
                .orElse(-1);
        if (header < 0) {
            return Optional.empty();
        }
        Map<Keyword, String> parameters = new EnumMap<>(Keyword.class);
        for (int index = header + 1; index < lines.size() && !lines.get(index).startsWith("["); index++) {
            String line = lines.get(index);
            if (line.isEmpty() || line.startsWith("#")) {
                continue;
            }
            String[] sides = line.split("=", 2);
            Map<Keyword, String> entry = new EnumMap<>(Keyword.class);
            if (sides.length < 2
                    || !Keyword.put(entry, sides[0].strip(), sides[1].strip())
                    || entry.containsKey(Keyword.SERVICE)) {
                throw new BadInputException(
                        file + ", line " + (index + 1) + ": expected a connection parameter, as in host=db1");
            }
            // In this file the first value wins.
            entry.forEach(parameters::putIfAbsent);
        }
        return Optional.of(parameters);
    }
}
