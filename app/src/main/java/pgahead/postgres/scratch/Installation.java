package pgahead.postgres.scratch;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.host.SystemFiles;
import pgahead.postgres.settings.Versions;
import pgahead.util.BadInputException;

/** A directory of PostgreSQL's server programs. */
public record Installation(Path bin, int majorVersion) {

    private static final Pattern VERSION = Pattern.compile("\\(PostgreSQL\\) (\\d{1,3})");
    private static final Duration ANSWER_TIME = Duration.ofSeconds(5);

    /**
     * One installation of each supported version, oldest first. Looks in {@code PGAHEAD_PG_PATH}, on the {@code PATH},
     * where {@code pg_config} points, and in the conda, Debian, RHEL and source layouts; the first found wins.
     */
    public static List<Installation> findAll(Map<String, String> environment) {
        return findEvery(environment).stream()
                .filter(found -> Versions.isKnown(found.majorVersion))
                .toList();
    }

    /** So that it can be named, and is not passed over in silence. */
    public static Optional<Installation> findTooNew(Map<String, String> environment) {
        return findEvery(environment).stream()
                .filter(found -> found.majorVersion > Versions.NEWEST)
                .findFirst();
    }

    private static List<Installation> findEvery(Map<String, String> environment) {
        List<Path> path = split(environment.getOrDefault("PATH", ""));
        Set<Path> candidates = new LinkedHashSet<>(split(environment.getOrDefault("PGAHEAD_PG_PATH", "")));
        candidates.addAll(path);
        path.stream()
                .map(directory -> directory.resolve("pg_config"))
                .filter(Files::isExecutable)
                .findFirst()
                .flatMap(program -> ask(program, "--bindir"))
                .ifPresent(bin -> candidates.addAll(split(bin)));
        split(environment.getOrDefault("CONDA_PREFIX", "")).forEach(prefix -> candidates.add(prefix.resolve("bin")));
        candidates.addAll(binsUnder(Path.of("/usr/lib/postgresql"), ""));
        candidates.addAll(binsUnder(Path.of("/usr"), "pgsql-"));
        candidates.add(Path.of("/usr/local/pgsql/bin"));

        List<Installation> found = new ArrayList<>();
        for (Path bin : candidates) {
            at(bin).filter(next -> found.stream().noneMatch(known -> known.majorVersion == next.majorVersion))
                    .ifPresent(found::add);
        }
        found.sort(Comparator.comparingInt(Installation::majorVersion));
        return found;
    }

    /** The one in {@code directory} if that is given, else the newest on the machine; in both cases of {@code version}. */
    public static Installation choose(
            Optional<Path> directory, Optional<Integer> version, Map<String, String> environment) {
        List<Installation> found = directory.map(bin -> List.of(named(bin))).orElseGet(() -> findAll(environment));
        return found.reversed().stream()
                .filter(next -> version.orElse(next.majorVersion) == next.majorVersion)
                .findFirst()
                .orElseThrow(
                        () -> new BadInputException(
                                directory.isPresent()
                                        ? directory.get() + " has PostgreSQL " + found.getFirst().majorVersion
                                                + ", not " + version.orElseThrow()
                                        : "no PostgreSQL "
                                                + version.map(String::valueOf).orElse(Versions.RANGE)
                                                + " server was found. Name its bin directory with --pg-bin, or install one: apt install postgresql,"
                                                + " dnf install postgresql-server, or micromamba install -c conda-forge postgresql"));
    }

    private static Installation named(Path directory) {
        Installation found = at(directory)
                .or(() -> at(directory.resolve("bin")))
                .filter(next -> Files.isExecutable(next.program("initdb")))
                .orElseThrow(() ->
                        new BadInputException(directory + " has no working postgres and initdb; name the directory"
                                + " that has them, such as /usr/lib/postgresql/18/bin"));
        Versions.requireKnown(found.majorVersion, directory.toString());
        return found;
    }

    /** The installation in a directory, if it has a server that runs. */
    public static Optional<Installation> at(Path bin) {
        Path server = bin.resolve("postgres");
        if (!Files.isRegularFile(server) || !Files.isExecutable(server)) {
            return Optional.empty();
        }
        return ask(server, "--version")
                .map(VERSION::matcher)
                .filter(Matcher::find)
                .map(version -> new Installation(bin.toAbsolutePath(), Integer.parseInt(version.group(1))));
    }

    public Path program(String name) {
        return bin.resolve(name);
    }

    private static Optional<String> ask(Path program, String option) {
        try {
            return Optional.of(Programs.run(new ProcessBuilder(program.toString(), option), ANSWER_TIME)
                    .strip());
        } catch (IOException broken) {
            return Optional.empty();
        }
    }

    private static List<Path> split(String searchPath) {
        // A relative entry would run whatever lies in the current directory.
        return Pattern.compile(File.pathSeparator)
                .splitAsStream(searchPath)
                .map(Path::of)
                .filter(Path::isAbsolute)
                .toList();
    }

    private static List<Path> binsUnder(Path parent, String prefix) {
        return SystemFiles.list(parent).stream()
                .filter(entry -> entry.getFileName().toString().startsWith(prefix))
                .map(entry -> entry.resolve("bin"))
                .toList();
    }
}
