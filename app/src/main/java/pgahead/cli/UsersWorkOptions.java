package pgahead.cli;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.testbed.ApplicationSession;
import pgahead.postgres.testbed.GuardedSession;
import pgahead.postgres.workload.UserQueries;
import pgahead.prove.Prove;
import pgahead.util.Units;
import picocli.CommandLine.Option;

/** The user's own queries for {@code prove}, and what they may do. */
final class UsersWorkOptions {
    /** Its value is kept out of results. */
    static final String ASSIGNMENT = "NAME=VALUE";

    static final List<String> LIMITS =
            List.of("--allow-function", "--max-temp", "--show-values", "--role", "--set", "--define");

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
                    "Server logs, or directories of them, to take queries and values from: stderr, syslog, csvlog, jsonlog or a cloud's JSON, plain or gzip.")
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

    @Option(
            names = "--role",
            paramLabel = "NAME",
            description = "Run queries as this role, with its own settings, where the log names none.")
    private @Nullable String role;

    @Option(
            names = "--set",
            paramLabel = ASSIGNMENT,
            description =
                    "A setting of the application's sessions, such as search_path=shop or app.tenant=7, where neither the log nor the role has it.")
    private Map<String, String> settings = new LinkedHashMap<>();

    @Option(
            names = "--define",
            paramLabel = ASSIGNMENT,
            description = "A variable for scripts, as for pgbench. scale is by default the rows of pgbench_branches.")
    private Map<String, String> variables = new LinkedHashMap<>();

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
                new UserQueries.Sources(files, logs, showValues, variables),
                new GuardedSession.Limits(
                        tempBytes,
                        allowed,
                        showValues,
                        new ApplicationSession.Given(
                                Optional.ofNullable(role),
                                settings.entrySet().stream()
                                        .collect(Collectors.toMap(
                                                setting ->
                                                        setting.getKey().strip().toLowerCase(Locale.ROOT),
                                                Map.Entry::getValue,
                                                (_, later) -> later)))),
                cacheHit);
    }
}
