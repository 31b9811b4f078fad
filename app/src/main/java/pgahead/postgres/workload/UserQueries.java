package pgahead.postgres.workload;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Consumer;
import java.util.function.DoublePredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.client.Connector;
import pgahead.postgres.log.LogFile;
import pgahead.postgres.log.TargetDatabase;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/**
 * The user's workload, from files of queries, pgbench scripts and server logs.
 *
 * @param notes about what the logs held
 */
public record UserQueries(List<Query> queries, List<QueryFile.LeftOut> leftOut, List<String> notes) {
    /**
     * Where it is. A directory stands for the files in it.
     *
     * @param files each may end in {@code @} and a weight, as for pgbench
     * @param showValues whether a result may hold the values in statements
     * @param variables for scripts, as pgbench's {@code --define} gives them
     */
    public record Sources(List<Path> files, List<Path> logs, boolean showValues, Map<String, String> variables) {
        public Sources(List<Path> files, List<Path> logs, boolean showValues) {
            this(files, logs, showValues, Map.of());
        }

        /** Whether a server must be asked how to read them. A log that is missing is refused without one. */
        public boolean needsServer() {
            return !logs.isEmpty() && logs.stream().noneMatch(Files::notExists);
        }

        @Override
        public String toString() {
            return Stream.concat(files.stream(), logs.stream())
                    .map(Path::toString)
                    .collect(Collectors.joining(", "));
        }
    }

    /** {@code goOn} is asked often while logs are read, with the share that has been. */
    public record Reading(ScriptServer scripts, DoublePredicate goOn, Consumer<String> onLeftOut) {}

    private static final int MAX_FILES = 1000;
    private static final long MAX_TOTAL_BYTES = 4 * QueryFile.MAX_BYTES;
    /** Each takes seconds to prove, and the tail of a workload is long. */
    private static final int MAX_LOGGED_QUERIES = 20;

    private static final Pattern WEIGHTED = Pattern.compile("(.+)@(\\d{1,9})", Pattern.DOTALL);

    /** For when no server can be asked. */
    public static UserQueries read(Sources sources, Optional<String> database, Consumer<String> onLeftOut) {
        return read(sources, TargetDatabase.named(database), new Reading(ScriptServer.NONE, _ -> true, onLeftOut));
    }

    /** Refuses what is wrong whatever the server says. A script may get its values from there. */
    public static void check(Sources sources) {
        boolean[] needsServer = {false};
        ScriptServer absent = new ScriptServer() {
            @Override
            public long scale() {
                needsServer[0] = true;
                return 1;
            }

            @Override
            public Map<String, String> lastRow(String sql) {
                needsServer[0] = true;
                return Map.of();
            }
        };
        List<String> notes = new ArrayList<>();
        try {
            read(sources, TargetDatabase.named(Optional.empty()), new Reading(absent, _ -> true, notes::add));
        } catch (BadInputException refusal) {
            if (!needsServer[0]) {
                throw new BadInputException(
                        refusal.getMessage()
                                + notes.stream()
                                        .findFirst()
                                        .map(note -> ": " + note)
                                        .orElse(""),
                        refusal);
            }
        }
    }

    /** Asks the server how to read its logs, in a session that ends before they are read. */
    public static UserQueries read(Sources sources, Connector server, Reading reading) throws IOException {
        return read(
                sources,
                sources.needsServer()
                        ? TargetDatabase.of(server)
                        : TargetDatabase.named(Optional.of(server.database())),
                reading);
    }

    /** Refuses a workload with nothing to run. Where a log names databases, only the target's statements count. */
    public static UserQueries read(Sources sources, TargetDatabase target, Reading reading) {
        List<Query> queries = new ArrayList<>();
        List<QueryFile.LeftOut> leftOut = new ArrayList<>();
        for (QueryFile file : readFiles(sources, reading.scripts)) {
            queries.addAll(file.queries());
            leftOut.addAll(file.leftOut());
        }
        List<Path> logs = new ArrayList<>();
        for (Path given : sources.logs()) {
            // A server that writes several formats at once has each statement in all of them.
            List<Path> files = filesIn(given, "(?i).*\\.(log|csv|json)([.-][\\w.-]+)?");
            Stream.of(".json", ".csv", "")
                    .map(format -> files.stream()
                            .filter(file -> String.valueOf(file.getFileName()).contains(format))
                            .toList())
                    .filter(alike -> !alike.isEmpty())
                    .findFirst()
                    .orElseThrow()
                    .forEach(logs::add);
        }
        LoggedQueries logged = new LoggedQueries(target);
        LogNotes notes = new LogNotes(LogFile.readAll(logs, target, logged, reading.goOn), logged, target);
        logged.finish();
        List<LoggedQuery> unused = new ArrayList<>(logged.applicationQueries());
        List<Query> all = new ArrayList<>();
        for (Query query : queries) {
            StatementText text = new StatementText(query.calls().getFirst().sql());
            Optional<LoggedQuery> match = logged.withShape(text.shape()).filter(LoggedQuery::hasValues);
            if (text.parameterCount() == 0) {
                all.add(queryOf(query.name(), query.use().orElseThrow(), sources));
            } else if (match.isPresent()) {
                unused.remove(match.get());
                all.add(queryOf(query.name(), logged.useOf(match.get()), sources));
            } else {
                leftOut.add(new QueryFile.LeftOut(
                        query.name(),
                        "it has $1 and " + (sources.logs().isEmpty() ? "no values" : "the log has no values for it")
                                + ". To get some, " + LogNotes.HOW_TO_LOG));
            }
        }
        List<LoggedQuery> chosen = unused.stream()
                .filter(LoggedQuery::hasValues)
                .limit(MAX_LOGGED_QUERIES)
                .toList();
        List<String> names = QueryName.ofAll(
                chosen.stream().map(group -> group.calls().getFirst().sql()).toList());
        for (int at = 0; at < chosen.size(); at++) {
            // Results are keyed by name, and two shapes may differ only in what is not shown.
            String name = names.get(at) + (names.indexOf(names.get(at)) < at ? " (" + (at + 1) + ")" : "");
            all.add(queryOf(name, logged.useOf(chosen.get(at)), sources));
        }
        unused.stream()
                .limit(MAX_LOGGED_QUERIES)
                .flatMap(group -> group.asUnsendable().stream())
                .distinct()
                .forEach(leftOut::add);
        unused.removeAll(chosen);
        leftOut.forEach(
                statement -> reading.onLeftOut.accept(statement.name() + " is left out: " + statement.reason()));
        if (all.isEmpty()) {
            throw new BadInputException(sources + " has no query that could be run"
                    + (sources.logs().isEmpty() ? "" : ": " + notes.whyNone()));
        }
        return new UserQueries(weighedAlike(all), leftOut, sources.logs().isEmpty() ? List.of() : notes.of(unused));
    }

    private static Query queryOf(String name, QueryUse use, Sources sources) {
        Call first = use.calls().getFirst();
        return Query.ofUser(
                name, sources.showValues() ? first.shown() : new StatementText(first.sql()).withoutValues(), use);
    }

    /** Times and counts cannot be added up, so beside logged queries, one from a file counts as much as their mean. */
    private static List<Query> weighedAlike(List<Query> queries) {
        OptionalDouble meanMs = queries.stream()
                .flatMap(query -> query.use().orElseThrow().loggedMs().stream())
                .mapToDouble(Double::doubleValue)
                .average();
        return meanMs.isEmpty()
                ? queries
                : queries.stream()
                        .map(query -> Query.ofUser(
                                query.name(),
                                query.sql(),
                                query.use().orElseThrow().orLogged(meanMs.getAsDouble())))
                        .toList();
    }

    private static List<QueryFile> readFiles(Sources sources, ScriptServer server) {
        Map<Path, Double> weights = new LinkedHashMap<>();
        for (Path path : sources.files()) {
            Matcher weighted = WEIGHTED.matcher(path.toString());
            boolean hasWeight = Files.notExists(path) && weighted.matches();
            filesIn(hasWeight ? Path.of(weighted.group(1)) : path, "(?i).*\\.(sql|pgbench|bench)")
                    .forEach(file -> weights.merge(
                            file.normalize(), hasWeight ? Double.parseDouble(weighted.group(2)) : 1, Double::sum));
        }
        weights.values().removeIf(weight -> weight == 0);
        if (weights.keySet().stream()
                        .mapToLong(file -> Math.min(file.toFile().length(), QueryFile.MAX_BYTES))
                        .sum()
                > MAX_TOTAL_BYTES) {
            throw new BadInputException(
                    "the files of queries are larger than the limit of " + Units.size(MAX_TOTAL_BYTES) + " in all");
        }
        boolean namesDiffer =
                weights.keySet().stream().map(Path::getFileName).distinct().count() == weights.size();
        List<QueryFile> files = new ArrayList<>();
        weights.forEach((file, weight) -> {
            files.add(QueryFile.read(
                    file,
                    weights.size() == 1 ? "" : (namesDiffer ? file.getFileName() : file) + " ",
                    weight,
                    sources.variables(),
                    server));
            if (files.stream().mapToInt(read -> read.queries().size()).sum() > QueryFile.MAX_STATEMENTS) {
                throw new BadInputException("with " + file + ", there are more than " + QueryFile.MAX_STATEMENTS
                        + " queries, which is the limit");
            }
        });
        return files;
    }

    private static List<Path> filesIn(Path path, String namePattern) {
        if (!Files.isDirectory(path)) {
            return List.of(path);
        }
        try (Stream<Path> entries = Files.list(path)) {
            List<Path> files = entries.filter(
                            file -> String.valueOf(file.getFileName()).matches("(?!\\.)" + namePattern)
                                    && Files.isRegularFile(file))
                    .limit(MAX_FILES + 1)
                    .sorted()
                    .toList();
            if (files.isEmpty() || files.size() > MAX_FILES) {
                throw new BadInputException(path + " has " + (files.isEmpty() ? "no" : "more than " + MAX_FILES)
                        + (namePattern.contains("sql") ? " .sql" : " .log, .csv or .json") + " files");
            }
            return files;
        } catch (IOException failure) {
            throw InputFiles.unreadable(path, failure);
        }
    }
}
