package pgahead.cli;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.testbed.GuardedSession;
import pgahead.postgres.workload.UserQueries;
import pgahead.prove.Prove;
import pgahead.util.Units;
import picocli.CommandLine.Option;

/** The user's own queries for {@code prove}, and what they may do. */
final class UsersWorkOptions {
    static final List<String> LIMITS = List.of("--allow-function", "--max-temp", "--show-values");

    @Option(
            names = "--queries",
            arity = "1..*",
            paramLabel = "FILE",
            description =
                    "Files of queries or pgbench scripts, or directories of them. FILE@3 runs three times as often.")
    private List<Path> files = new ArrayList<>();

    @Option(
            names = "--log",
            arity = "1..*",
            paramLabel = "FILE",
            description =
                    "Server logs, or directories of them, to take queries and values from: stderr, csvlog or jsonlog, plain or gzip.")
    private List<Path> logs = new ArrayList<>();

    @Option(
            names = "--allow-function",
            split = ",",
            paramLabel = "NAME",
            description = "Run queries that call this function, though it may change the server.")
    private List<String> functions = new ArrayList<>();

    @Option(
            names = "--max-temp",
            paramLabel = "SIZE",
            converter = Values.Memory.class,
            description = "The most temporary files that a query's process may write (default: 1GB).")
    private long tempBytes = Units.GB;

    @Option(names = "--show-values", description = "Let the result and the report hold values from the logs.")
    private boolean showValues;

    boolean isGiven() {
        return !files.isEmpty() || !logs.isEmpty();
    }

    List<Path> inputs() {
        return Stream.concat(files.stream(), logs.stream()).toList();
    }

    Prove.UsersWork with(Optional<Double> cacheHit) {
        Set<String> allowed = functions.stream()
                .map(name -> name.strip().replaceFirst("\\(.*", "").replaceFirst(".*\\.", ""))
                .flatMap(name -> Stream.of(name, name.toLowerCase(Locale.ROOT)))
                .collect(Collectors.toSet());
        return new Prove.UsersWork(
                new UserQueries.Sources(files, logs, showValues),
                new GuardedSession.Limits(tempBytes, allowed, showValues),
                cacheHit);
    }
}
