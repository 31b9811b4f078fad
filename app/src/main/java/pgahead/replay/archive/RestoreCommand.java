package pgahead.replay.archive;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.host.SystemFiles;
import pgahead.replay.archive.WalSource.Kind;

/** Guesses from {@code restore_command} where coming WAL lies. The command may hold secrets, so none of it is ever quoted. */
final class RestoreCommand {
    /**
     * Where the command runs.
     *
     * @param variables the server's environment
     * @param paths turns one of the server's absolute paths into one of ours
     */
    record Surroundings(Path dataDirectory, Function<String, Optional<String>> variables, UnaryOperator<Path> paths) {
        Path resolve(String path) {
            return path.startsWith("/")
                    ? paths.apply(Path.of(path))
                    : dataDirectory.resolve(path).normalize();
        }
    }

    private static final Pattern WORD = Pattern.compile("(?:\"[^\"]*+\"|'[^']*+'|\\\\.|[^\\s\"'\\\\<>|;&()])++");
    private static final Pattern VARIABLE = Pattern.compile("^~|\\$(\\w+)|\\$\\{(\\w+)}");
    private static final Pattern SEGMENT_IN_DIRECTORY = Pattern.compile("(?:\\w+=)?([^%$]*)/%f[^/]*");
    private static final Pattern REMOTE = Pattern.compile("[^/]*:.*");

    private final List<String> words = new ArrayList<>();
    private final Surroundings where;

    RestoreCommand(String command, Surroundings where) {
        this.where = where;
        split(command);
    }

    /** What the command itself points to; none for a script, or an archive on another host. */
    List<WalSource> namedSources() {
        if (runs("pgbackrest")) {
            return pgBackRest();
        } else if (runs("wal-g")) {
            return List.of(walG());
        } else if (runs("barman-wal-restore")) {
            return List.of(barman());
        } else if (words.contains("wal-restore")) {
            return List.of(cloudNativePg());
        }
        return words.stream()
                .map(SEGMENT_IN_DIRECTORY::matcher)
                .filter(word -> word.matches() && !REMOTE.matcher(word.group(1)).matches())
                .map(word -> new WalSource(where.resolve(word.group(1) + "/"), Kind.ARCHIVE))
                .distinct()
                .toList();
    }

    /** Where a tool that a script calls would usually keep its spool. */
    List<WalSource> usualSpools() {
        return Stream.concat(pgBackRest().stream(), Stream.of(walG(), barman(), cloudNativePg()))
                .toList();
    }

    private void split(String command) {
        for (MatchResult match : WORD.matcher(command).results().toList()) {
            String word = VARIABLE.matcher(match.group().replaceAll("[\"']|\\\\(.)", "$1"))
                    .replaceAll(use -> Matcher.quoteReplacement(where.variables()
                            .apply(
                                    use.group().equals("~")
                                            ? "HOME"
                                            : use.group().replaceAll("[${}]", ""))
                            .orElse(use.group())));
            if (words.size() > 1
                    && words.getLast().equals("-c")
                    && words.get(words.size() - 2).endsWith("sh")) {
                words.add("");
                split(word);
            } else {
                words.add(word);
            }
        }
    }

    private boolean runs(String program) {
        return words.stream().anyMatch(word -> word.matches("(.*/)?" + program + "(-pg)?(\\.sh)?"));
    }

    private List<WalSource> pgBackRest() {
        Function<String, Optional<String>> given = name -> option("--" + name)
                .or(() -> variable("PGBACKREST_" + name.toUpperCase(Locale.ROOT).replace('-', '_')));
        Optional<String> stanza = given.apply("stanza");
        Path archive = where.resolve(given.apply("spool-path")
                        .or(() -> ToolSettings.pgBackRestSpool(given, stanza.orElse(""), where::resolve))
                        .orElse("/var/spool/pgbackrest"))
                .resolve("archive");
        return stanza.map(name -> List.of(archive.resolve(name))).orElseGet(() -> SystemFiles.list(archive)).stream()
                .map(own -> new WalSource(own.resolve("in"), Kind.PGBACKREST))
                .toList();
    }

    private WalSource walG() {
        String name = "WALG_PREFETCH_DIR";
        String parent = option("--walg-prefetch-dir")
                .or(() -> option("envdir")
                        .flatMap(directory -> ToolSettings.inEnvironmentDirectory(where.resolve(directory), name)))
                .or(() -> variable(name))
                .or(() -> option("--config")
                        .or(() -> variable("WALG_CONFIG_PATH"))
                        .or(() -> variable("HOME").map(home -> home + "/.walg.json"))
                        .flatMap(file -> ToolSettings.inWalGFile(where.resolve(file), name)))
                .orElse("pg_wal");
        return new WalSource(where.resolve(parent).resolve(".wal-g/prefetch"), Kind.WAL_G);
    }

    private WalSource barman() {
        return new WalSource(where.resolve(option("--spool-dir").orElse("/var/tmp/walrestore")), Kind.BARMAN);
    }

    private WalSource cloudNativePg() {
        return new WalSource(where.resolve("/controller/wal-restore-spool"), Kind.CLOUD_NATIVE_PG);
    }

    /** As {@code name=value} or {@code name value}; a program's name may come with its directory. */
    private Optional<String> option(String name) {
        for (int index = 0; index < words.size(); index++) {
            String word = words.get(index);
            if (word.startsWith(name + "=")) {
                return Optional.of(word.substring(name.length() + 1));
            } else if ((word.equals(name) || word.endsWith("/" + name)) && index + 1 < words.size()) {
                return Optional.of(words.get(index + 1));
            }
        }
        return Optional.empty();
    }

    private Optional<String> variable(String name) {
        return option(name).or(() -> where.variables().apply(name));
    }
}
