package pgahead.postgres.workload;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.postgres.client.SqlSplitter;
import pgahead.postgres.log.LoggedStatement;
import pgahead.util.Units;

/** Groups a log's statements by their shape, and keeps some sets of values for each, in bounded memory. */
final class LoggedQueries implements Consumer<LoggedStatement> {
    /** The statements of one shape. */
    static final class Group {
        /** By the order in which they were logged. */
        private final TreeMap<Long, Call> calls = new TreeMap<>();

        private final List<Long> places = new ArrayList<>();
        private long count;
        private long withValues;
        private long preparedCount;
        private double ms;
        private long characters;

        boolean hasValues() {
            return !calls.isEmpty();
        }
    }

    /** What a statement's text says; most statements of a log repeat a few texts. */
    private record Parsed(String shape, int parameterCount, boolean isQuery, boolean isWhole, boolean isSeveral) {}

    private static final int CALLS_KEPT = 200;
    private static final int MAX_GROUPS = 20_000;
    private static final long MAX_KEPT_CHARACTERS = 24 * Units.MB;
    private static final long MAX_GROUP_CHARACTERS = Units.MB;
    private static final int PARSED_KEPT = 1000;
    private static final int MAX_PARSED_CHARACTERS = 4096;
    /** Monitoring, drivers' own look-ups, and pgahead. */
    private static final Pattern ABOUT_THE_SERVER = Pattern.compile(
            "\\b(from|join) (pg_catalog \\. |information_schema \\. |pg_(stat|settings|class|type|locks))|^select pg_catalog \\. ");

    private final Optional<String> database;
    private final Map<String, Group> groups = new HashMap<>();
    private final Map<String, Parsed> parsedByText = new HashMap<>();
    private final Set<String> otherDatabases = new TreeSet<>();
    private final SplittableRandom random = new SplittableRandom();
    private final Group notQueries = new Group();
    private final Group dropped = new Group();
    private long keptCharacters;
    private long statements;
    private long timedStatements;
    private long damaged;
    private long withoutValues;

    /** Only that database's statements are kept, where the log tells. */
    LoggedQueries(Optional<String> database) {
        this.database = database;
    }

    @Override
    public void accept(LoggedStatement statement) {
        if (database.isPresent() && statement.database().isPresent() && !database.equals(statement.database())) {
            if (otherDatabases.size() < 10) {
                otherDatabases.add(statement.database().get());
            }
            return;
        }
        Parsed parsed = parse(statement.sql());
        if (!parsed.isWhole()) {
            damaged++;
        } else if (parsed.isSeveral()) {
            List<SqlSplitter.Statement> parts = SqlSplitter.split(statement.sql());
            long queries =
                    parts.stream().filter(part -> parse(part.sql()).isQuery()).count();
            for (SqlSplitter.Statement part : parts) {
                // The log has one time for all, and BEGIN and SET take next to none of it.
                Parsed own = parse(part.sql());
                add(statement, part.sql(), own, queries == 0 ? 1.0 / parts.size() : own.isQuery() ? 1.0 / queries : 0);
            }
        } else {
            add(statement, statement.sql(), parsed, 1);
        }
    }

    /** Whether most statements came with a duration. If not, they are weighed by their counts. */
    boolean hasTimes() {
        return 2 * timedStatements >= statements;
    }

    long statements() {
        return statements;
    }

    long damaged() {
        return damaged;
    }

    long withoutValues() {
        return withoutValues;
    }

    Set<String> otherDatabases() {
        return otherDatabases;
    }

    Optional<Group> withShape(String shape) {
        return Optional.ofNullable(groups.get(shape));
    }

    /** The heaviest first. */
    List<Group> applicationQueries() {
        return groups.entrySet().stream()
                .filter(entry -> entry.getValue().count > 0
                        && !ABOUT_THE_SERVER.matcher(entry.getKey()).find())
                .map(Map.Entry::getValue)
                .sorted(Comparator.comparingDouble(this::weight).reversed())
                .toList();
    }

    /** Of everything that was logged, writes included. */
    double shareOf(List<Group> some) {
        double all = Stream.concat(groups.values().stream(), Stream.of(notQueries, dropped))
                .mapToDouble(this::weight)
                .sum();
        return some.stream().mapToDouble(this::weight).sum() / Math.max(all, Double.MIN_NORMAL);
    }

    double shareOfNotQueries() {
        return shareOf(List.of(notQueries));
    }

    QueryUse useOf(Group group) {
        return new QueryUse(
                group.calls.values().stream().distinct().toList(),
                2 * group.preparedCount > group.count,
                (double) group.count,
                // A total of nothing would have no ratio.
                Optional.of(Math.max(group.ms, 0.001)).filter(_ -> hasTimes()),
                QueryUse.Source.LOG);
    }

    private double weight(Group group) {
        return hasTimes() ? group.ms : (double) group.count;
    }

    private Parsed parse(String sql) {
        Parsed known = parsedByText.get(sql);
        if (known != null) {
            return known;
        }
        StatementText text = new StatementText(sql);
        boolean isQuery = text.whyNoQuery().isEmpty();
        Parsed parsed = new Parsed(
                isQuery ? text.shape() : "",
                text.parameterCount(),
                isQuery,
                text.isWhole() && sql.indexOf('\uFFFD') < 0,
                text.hasSemicolon());
        if (parsed.parameterCount() > 0 && sql.length() <= MAX_PARSED_CHARACTERS) {
            if (parsedByText.size() == PARSED_KEPT) {
                parsedByText.clear();
            }
            parsedByText.put(sql, parsed);
        }
        return parsed;
    }

    private void add(LoggedStatement statement, String sql, Parsed parsed, double shareOfTime) {
        Group group = parsed.isQuery() ? groups.computeIfAbsent(parsed.shape(), _ -> new Group()) : notQueries;
        if (parsed.isQuery() && group.characters == 0) {
            charge(group, parsed.shape().length());
        }
        group.ms += shareOfTime * statement.ms().orElse(0);
        if (statement.isRun()) {
            statements++;
            timedStatements += statement.ms().isPresent() ? 1 : 0;
            group.count++;
            group.preparedCount += statement.prepared() ? 1 : 0;
            if (parsed.isQuery() && statement.parameters().size() == parsed.parameterCount()) {
                Optional<Double> ownMs = statement.ms().stream().boxed().findFirst().filter(_ -> shareOfTime == 1);
                keep(group, new Call(sql, statement.parameters(), ownMs, statement.role()));
            } else if (parsed.isQuery()) {
                withoutValues++;
            }
        }
        if (groups.size() > MAX_GROUPS || keptCharacters > MAX_KEPT_CHARACTERS) {
            dropLightest();
        }
    }

    /** Every call has the same chance of being among those that are kept. */
    private void keep(Group group, Call call) {
        long place = group.withValues++;
        if (group.places.size() < CALLS_KEPT && group.characters < MAX_GROUP_CHARACTERS) {
            group.places.add(place);
        } else {
            long slot = random.nextLong(group.withValues);
            if (slot >= group.places.size()) {
                return;
            }
            charge(
                    group,
                    -charactersOf(Objects.requireNonNull(group.calls.remove(group.places.set((int) slot, place)))));
        }
        group.calls.put(place, call);
        charge(group, charactersOf(call));
    }

    private void charge(Group group, long characters) {
        group.characters += characters;
        keptCharacters += characters;
    }

    /** With what its objects take. */
    private static long charactersOf(Call call) {
        return 150
                + call.sql().length()
                + call.parameters().stream()
                        .mapToLong(value -> 64 + value.orElse("").length())
                        .sum();
    }

    private void dropLightest() {
        List<Map.Entry<String, Group>> lightestFirst = new ArrayList<>(groups.entrySet());
        lightestFirst.sort(Comparator.comparingDouble(entry -> weight(entry.getValue())));
        for (Map.Entry<String, Group> entry : lightestFirst) {
            if (2 * groups.size() > MAX_GROUPS || 2 * keptCharacters > MAX_KEPT_CHARACTERS) {
                dropped.ms += entry.getValue().ms;
                dropped.count += entry.getValue().count;
                keptCharacters -= entry.getValue().characters;
                groups.remove(entry.getKey());
            }
        }
    }
}
