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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.log.LogFile;
import pgahead.postgres.log.LogTally;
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
     * @param showValues whether a result may hold values from the logs
     */
    public record Sources(List<Path> files, List<Path> logs, boolean showValues) {
        @Override
        public String toString() {
            return Stream.concat(files.stream(), logs.stream())
                    .map(Path::toString)
                    .collect(Collectors.joining(", "));
        }
    }

    private static final int MAX_FILES = 1000;
    private static final long MAX_TOTAL_BYTES = 4 * QueryFile.MAX_BYTES;
    /** Each takes seconds to prove, and the tail of a workload is long. */
    private static final int MAX_LOGGED_QUERIES = 20;

    private static final Pattern WEIGHTED = Pattern.compile("(.+)@(\\d{1,9})", Pattern.DOTALL);
    private static final String HOW_TO_LOG =
            "set log_min_duration_statement (or log_min_duration_sample) and log_parameter_max_length = -1, let the application run, and give the log to --log";

    /** Refuses a workload with nothing to run. Where a log names databases, only this one's statements count. */
    public static UserQueries read(Sources sources, Optional<String> database, Consumer<String> onLeftOut) {
        List<Query> queries = new ArrayList<>();
        List<QueryFile.LeftOut> leftOut = new ArrayList<>();
        for (QueryFile file : readFiles(sources.files())) {
            queries.addAll(file.queries());
            leftOut.addAll(file.leftOut());
        }
        LogTally tally = new LogTally();
        LoggedQueries logged = new LoggedQueries(database);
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
                    .forEach(file -> LogFile.read(file, tally, logged));
        }
        List<LoggedQueries.Group> unused = new ArrayList<>(logged.applicationQueries());
        List<Query> all = new ArrayList<>();
        for (Query query : queries) {
            StatementText text = new StatementText(
                    query.use().orElseThrow().calls().getFirst().sql());
            Optional<LoggedQueries.Group> match = logged.withShape(text.shape()).filter(LoggedQueries.Group::hasValues);
            if (text.parameterCount() == 0) {
                all.add(query);
            } else if (match.isPresent()) {
                unused.remove(match.get());
                all.add(queryOf(query.name(), logged.useOf(match.get()), sources));
            } else {
                leftOut.add(new QueryFile.LeftOut(
                        query.name(),
                        "it has $1 and " + (sources.logs().isEmpty() ? "no values" : "the log has no values for it")
                                + ". To get some, " + HOW_TO_LOG));
            }
        }
        List<LoggedQueries.Group> chosen = unused.stream()
                .filter(LoggedQueries.Group::hasValues)
                .limit(MAX_LOGGED_QUERIES)
                .toList();
        for (LoggedQueries.Group group : chosen) {
            QueryUse use = logged.useOf(group);
            String table = new StatementText(use.calls().getFirst().sql())
                    .mainTable()
                    .map(name -> " on " + name)
                    .orElse("");
            all.add(queryOf("query " + (chosen.indexOf(group) + 1) + table, use, sources));
        }
        unused.removeAll(chosen);
        leftOut.forEach(statement -> onLeftOut.accept(statement.name() + " is left out: " + statement.reason()));
        if (all.isEmpty()) {
            throw new BadInputException(sources + " has no query that could be run"
                    + (sources.logs().isEmpty() ? "" : ": " + whyNone(tally, logged)));
        }
        return new UserQueries(
                weighedAlike(all), leftOut, sources.logs().isEmpty() ? List.of() : notes(tally, logged, unused));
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
        return queries.stream()
                .map(query -> {
                    QueryUse use = query.use().orElseThrow();
                    return meanMs.isEmpty() || use.loggedMs().isPresent()
                            ? query
                            : Query.ofUser(
                                    query.name(),
                                    query.sql(),
                                    new QueryUse(
                                            use.calls(),
                                            use.prepared(),
                                            use.count(),
                                            Optional.of(meanMs.getAsDouble()),
                                            use.source()));
                })
                .toList();
    }

    private static List<QueryFile> readFiles(List<Path> given) {
        Map<Path, Double> weights = new LinkedHashMap<>();
        for (Path path : given) {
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
                    file, weights.size() == 1 ? "" : (namesDiffer ? file.getFileName() : file) + " ", weight));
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

    private static String whyNone(LogTally tally, LoggedQueries logged) {
        if (tally.lines() == 0) {
            return "it is empty";
        }
        if (logged.withoutValues() + tally.cutValues() > 0) {
            return "the values of its queries are missing or cut short; set log_parameter_max_length = -1";
        }
        if (tally.translated() > 0) {
            return "its messages are not in English; set lc_messages = 'C'";
        }
        if (!logged.otherDatabases().isEmpty()) {
            return "its statements are of other databases (" + String.join(", ", logged.otherDatabases())
                    + "); name one with -d";
        }
        if (logged.statements() > 0) {
            return "its statements all write, control transactions or read the system's catalogs";
        }
        if (2 * (tally.damaged() + logged.damaged()) > tally.lines()) {
            return "it is damaged, or is not a PostgreSQL log in the stderr, csvlog or jsonlog format, plain or with a name that ends in .gz";
        }
        return (tally.durationsOnly() > 0
                        ? "it has durations without their statements; "
                        : "no statements were logged; ")
                + HOW_TO_LOG;
    }

    private static List<String> notes(LogTally tally, LoggedQueries logged, List<LoggedQueries.Group> unused) {
        String of = logged.hasTimes() ? " of the logged time" : " of the logged statements";
        String limits =
                (logged.hasTimes() ? "" : " Most have no duration, so queries are weighed by how often they ran.")
                        + (logged.shareOfNotQueries() < 0.005
                                ? ""
                                : " Those that write or are no queries are not run; they are "
                                        + Units.percent(logged.shareOfNotQueries()) + of + ".")
                        + (unused.isEmpty()
                                ? ""
                                : Units.format(
                                        " %,d further queries are not run either; they are %s%s.",
                                        unused.size(), Units.percent(logged.shareOf(unused)), of))
                        + (logged.otherDatabases().isEmpty() ? "" : " Other databases' statements are left out.");
        List<String> notes = new ArrayList<>(
                limits.isEmpty()
                        ? List.of()
                        : List.of(Units.format("The log has %,d statements.", logged.statements()) + limits));
        Map<String, Long> skipped = new LinkedHashMap<>();
        skipped.put("cut or damaged", tally.damaged() + logged.damaged());
        skipped.put(
                "with values that are missing or cut short (see log_parameter_max_length)",
                tally.cutValues() + logged.withoutValues());
        skipped.put("not in English (see lc_messages)", tally.translated());
        skipped.values().removeIf(count -> count == 0);
        if (!skipped.isEmpty()) {
            notes.add("Entries of the log that were skipped: "
                    + skipped.entrySet().stream()
                            .map(entry -> Units.format("%,d %s", entry.getValue(), entry.getKey()))
                            .collect(Collectors.joining("; "))
                    + ".");
        }
        return notes;
    }
}
