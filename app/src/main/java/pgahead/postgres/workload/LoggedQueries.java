package pgahead.postgres.workload;

import com.google.common.cache.CacheBuilder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.postgres.client.SqlSplitter;
import pgahead.postgres.log.LoggedStatement;
import pgahead.postgres.log.LoggedStatement.End;
import pgahead.postgres.log.TargetDatabase;
import pgahead.util.Caches;
import pgahead.util.Printable;
import pgahead.util.Units;

/** Groups a log's statements by their shape, and keeps some sets of values for each, in bounded memory. */
final class LoggedQueries implements Consumer<LoggedStatement> {
    /** What a statement's text says; most statements of a log repeat a few texts. */
    private record Parsed(
            String firstWord,
            String shape,
            int parameterCount,
            boolean isQuery,
            boolean isWhole,
            boolean lacksFrom,
            boolean isSeveral,
            boolean isClosed,
            boolean needsBackslashes) {
        boolean standsForQuery() {
            return isQuery || LoggedSession.mayWrapQuery(firstWord);
        }
    }

    private static final int MAX_GROUPS = 20_000;
    private static final long MAX_KEPT_CHARACTERS = 24 * Units.MB;
    private static final int PARSED_KEPT = 1000;
    private static final int MAX_PARSED_CHARACTERS = 4096;
    /** Monitoring, drivers' own look-ups, and pgahead. */
    private static final Pattern ABOUT_THE_SERVER =
            Pattern.compile("(\\b(from|join) |^select )(pg_catalog \\. |information_schema \\. |pg_("
                    + String.join("|", """
        stat settings class type locks proc extension namespace database index attr roles auth user shadow tables views matviews sequence constraint
        inherits replication prepared depend description enum range trigger polic available buffercache publication subscription partition file_
        hba_ ls_ control is_in_ is_wal last_ current_wal wal_ size_pretty postmaster blocking \\w+_size\\b am\\b""".split("\\s", -1)) + "))");

    private static final int MAX_SESSIONS = 10_000;
    private static final Pattern TAKES_NO_TIME = Pattern.compile("(?i)(begin|start|set|reset|commit|end|rollback)\\b");

    private final TargetDatabase target;
    private final LostLines lostLines;
    private final Map<String, LoggedQuery> groups = new HashMap<>();
    private final Map<String, Parsed> parsedByText = Caches.ofAtMost(PARSED_KEPT);
    private final Map<LoggedStatement.Sender, LoggedSession> sessions = Caches.ofAtMost(MAX_SESSIONS);
    private final Map<List<Object>, String> sqlByName = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(MAX_KEPT_CHARACTERS / 3)
            .<List<Object>, String>weigher((_, sql) -> 200 + sql.length())
            .build()
            .asMap();
    private final SplittableRandom random = new SplittableRandom();
    private final LoggedQuery notQueries = new LoggedQuery();
    private final LoggedQuery dropped = new LoggedQuery();
    private long keptCharacters;
    private long timedStatements;
    private boolean hasTimesApart;

    // What became of the statements, for LogNotes.
    final Map<Unsendable, Long> unsendable = new EnumMap<>(Unsendable.class);
    final Set<String> otherDatabases = new TreeSet<>();
    long statements;
    long damaged;
    long withoutValues;
    long withoutDatabase;
    long ofOtherDatabases;
    /** How many were left out by {@link #finish}. */
    long doubted;

    /** Only that database's statements are kept, where the log tells. */
    LoggedQueries(TargetDatabase target) {
        this.target = target;
        lostLines = new LostLines(target.logsValues());
    }

    @Override
    public void accept(LoggedStatement statement) {
        Optional<String> database = statement.sender().database();
        if (target.name().isPresent() && database.isPresent() && !target.name().equals(database)) {
            ofOtherDatabases += statement.isRun() ? 1 : 0;
            if (otherDatabases.size() < 10) {
                otherDatabases.add(Printable.of(database.get()));
            }
            return;
        }
        withoutDatabase += statement.isRun() && database.isEmpty() ? 1 : 0;
        hasTimesApart |= statement.timedApart();
        LoggedSession session =
                sessions.computeIfAbsent(statement.sender(), sender -> new LoggedSession(sender, sqlByName));
        if (statement.sender().session().isEmpty()) {
            // It cannot be told whose the earlier ones were.
            session.forgetSettings();
        }
        Parsed parsed = parse(statement.sql());
        End end = parsed.isClosed() ? End.MARKED : statement.end();
        // With a duration it has run, which it could not have done without its FROM.
        if (!parsed.isWhole() || (parsed.lacksFrom() && statement.ms().isPresent())) {
            damaged++;
            // A backslash may be why its quotes seem open.
            if (parsed.isQuery() && end != End.MARKED && statement.sql().indexOf('\\') < 0) {
                lostLines.sawUnfinished(parsed.shape());
            }
        } else if (parsed.isSeveral()) {
            List<SqlSplitter.Statement> parts = SqlSplitter.split(statement.sql());
            List<Parsed> each = parts.stream().map(part -> parse(part.sql())).toList();
            long queries = each.stream().filter(Parsed::standsForQuery).count();
            // The log has one time for all, and BEGIN and SET take next to none of it.
            boolean ownTime = queries == 1
                    && parts.stream()
                                    .filter(part ->
                                            !TAKES_NO_TIME.matcher(part.sql()).lookingAt())
                                    .count()
                            == 1;
            for (int index = 0; index < parts.size(); index++) {
                Parsed own = each.get(index);
                double share = queries == 0 ? 1.0 / parts.size() : own.standsForQuery() ? 1.0 / queries : 0;
                add(
                        statement,
                        session,
                        parts.get(index).sql(),
                        own,
                        share,
                        ownTime,
                        index + 1 < parts.size() ? End.MARKED : end);
            }
        } else {
            add(statement, session, statement.sql(), parsed, 1, true, end);
        }
    }

    /** Once all has been read, leaves out the calls that may be only the first lines of a statement. */
    void finish() {
        groups.values().stream()
                .filter(LoggedQuery::hasValues)
                .forEach(group -> lostLines.sawWhole(group.calls().getFirst().sql(), groups.keySet()));
        groups.forEach((shape, group) -> doubted += group.dropDoubted(end -> lostLines.doubts(shape, end)));
    }

    /** Whether lines were taken out all through the log, as by grep. */
    boolean wasFiltered() {
        return lostLines.isFiltered();
    }

    /** Whether most statements came with a duration, or the slow ones did. If not, they are weighed by their counts. */
    boolean hasTimes() {
        return hasTimesApart || 2 * timedStatements >= statements;
    }

    Optional<LoggedQuery> withShape(String shape) {
        return Optional.ofNullable(groups.get(shape));
    }

    /** The heaviest first. */
    List<LoggedQuery> applicationQueries() {
        return groups.entrySet().stream()
                .filter(entry -> entry.getValue().count > 0
                        && (!hasTimesApart || entry.getValue().ms > 0)
                        && !ABOUT_THE_SERVER.matcher(entry.getKey()).find())
                .map(Map.Entry::getValue)
                .sorted(Comparator.comparingDouble(this::weight).reversed())
                .toList();
    }

    /** Of everything that was logged, writes included. */
    double shareOf(List<LoggedQuery> some) {
        double all = Stream.concat(groups.values().stream(), Stream.of(notQueries, dropped))
                .mapToDouble(this::weight)
                .sum();
        return some.stream().mapToDouble(this::weight).sum() / Math.max(all, Double.MIN_NORMAL);
    }

    double shareOfNotQueries() {
        return shareOf(List.of(notQueries));
    }

    QueryUse useOf(LoggedQuery group) {
        return new QueryUse(
                group.calls(),
                2 * group.preparedCount > group.count,
                (double) (hasTimesApart ? Math.max(1, group.timedCount) : group.count),
                // A total of nothing would have no ratio.
                Optional.of(Math.max(group.ms, 0.001)).filter(_ -> hasTimes()),
                QueryUse.Source.LOG);
    }

    private double weight(LoggedQuery group) {
        return hasTimes() ? group.ms : (double) group.count;
    }

    private Parsed parse(String sql) {
        Parsed known = parsedByText.get(sql);
        if (known != null) {
            return known;
        }
        StatementText text = new StatementText(sql);
        String shape = text.whyNoQuery().isEmpty() ? text.shape() : "";
        boolean isQuery = !shape.isEmpty() && !LoggedSession.onlySets(shape);
        Parsed parsed = new Parsed(
                text.firstToken(),
                shape,
                text.parameterCount(),
                isQuery,
                text.isEmpty() || (text.isWhole() && !text.maySplitElsewhere()),
                text.lacksFrom(),
                text.hasSemicolon(),
                text.endsInSemicolon(),
                target.backslashesEscape() && text.dependsOnStringSetting());
        if (parsed.parameterCount() > 0 && sql.length() <= MAX_PARSED_CHARACTERS) {
            parsedByText.put(sql, parsed);
        }
        return parsed;
    }

    private void add(
            LoggedStatement statement,
            LoggedSession session,
            String text,
            Parsed ofText,
            double shareOfTime,
            boolean ownTime,
            End end) {
        LoggedSession.Meant meant = (ofText.isQuery()
                        ? Optional.<LoggedSession.Meant>empty()
                        : session.take(ofText.firstWord(), text, statement.parameters()))
                .orElse(new LoggedSession.Meant(text, statement.parameters(), true, statement.prepared(), false));
        Parsed parsed = meant.sql().equals(text) ? ofText : parse(meant.sql());
        LoggedQuery group =
                parsed.isQuery() ? groups.computeIfAbsent(parsed.shape(), _ -> new LoggedQuery()) : notQueries;
        if (parsed.isQuery() && group.characters == 0) {
            group.characters = parsed.shape().length();
            keptCharacters += group.characters;
        }
        group.ms += shareOfTime * statement.ms().orElse(0);
        if (statement.isRun() && meant.isRun()) {
            statements++;
            timedStatements += statement.ms().isPresent() ? 1 : 0;
            group.timedCount += statement.ms().isPresent() ? 1 : 0;
            group.count++;
            group.preparedCount += meant.prepared() ? 1 : 0;
            if (parsed.isQuery() && group.wants(statement)) {
                // A cursor's time is in its fetches.
                Optional<Double> ms =
                        statement.ms().stream().boxed().findFirst().filter(_ -> ownTime && !meant.isCursor());
                consider(
                        group,
                        new Call(
                                meant.sql(),
                                meant.parameters(),
                                ms,
                                session.role().or(statement.sender()::role),
                                session.settings(),
                                meant.isCursor()),
                        end,
                        parsed);
            }
        }
        if (groups.size() > MAX_GROUPS || keptCharacters > MAX_KEPT_CHARACTERS) {
            dropLightest();
        }
    }

    private void consider(LoggedQuery group, Call call, End end, Parsed parsed) {
        boolean garbled = isGarbled(call.sql())
                || call.parameters().stream().flatMap(Optional::stream).anyMatch(this::isGarbled);
        if (garbled || parsed.needsBackslashes()) {
            Unsendable why = garbled ? Unsendable.ENCODING : Unsendable.BACKSLASHES;
            group.refuse(call, why);
            unsendable.merge(why, 1L, Long::sum);
        } else if (call.parameters().size() == parsed.parameterCount()) {
            keptCharacters += group.offer(call, end, random);
        } else {
            withoutValues++;
        }
        if (end != End.MARKED) {
            lostLines.sawCall(call, parsed.parameterCount());
        }
    }

    /** A log is in its database's encoding, so where the server recodes, even bytes that read as UTF-8 would not come back. */
    private boolean isGarbled(String text) {
        return target.recodes() ? text.chars().anyMatch(next -> next >= 0x80) : text.indexOf('\uFFFD') >= 0;
    }

    private void dropLightest() {
        List<Map.Entry<String, LoggedQuery>> lightestFirst = new ArrayList<>(groups.entrySet());
        lightestFirst.sort(Comparator.comparingDouble(entry -> weight(entry.getValue())));
        for (Map.Entry<String, LoggedQuery> entry : lightestFirst) {
            if (2 * groups.size() > MAX_GROUPS || 2 * keptCharacters > MAX_KEPT_CHARACTERS) {
                dropped.ms += entry.getValue().ms;
                dropped.count += entry.getValue().count;
                keptCharacters -= entry.getValue().characters;
                groups.remove(entry.getKey());
            }
        }
    }
}
