package pgahead.postgres.testbed;

import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.client.Plan;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.live.Catalog;
import pgahead.postgres.live.Refusals;
import pgahead.postgres.scratch.CopiedCluster;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.PinSettings;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.BlankCall;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.StatementText;
import pgahead.util.Units;
import tools.jackson.databind.json.JsonMapper;

/** Finds the narrowest form in which a server could keep one query's pin. It only asks. */
record PinForms(GuardedSession session, UserPlans plans, Query query, Settings serverWide, Map<String, String> pin) {
    private static final int MAX_TEXTS = 30;

    /** Of a role's time, what the query must have for the role to be its own. */
    private static final double OWN_ROLE_SHARE = 0.99;

    private static final String FACTS = """
            SELECT pg_catalog.current_database() AS database, pg_catalog.current_setting('search_path') AS path,
                   pg_catalog.current_setting('pg_stash_advice.stash_name', true) IS NOT NULL
                       OR pg_catalog.current_setting('%s', true) LIKE '%%pg_stash_advice%%' AS stashes,
                   EXISTS (SELECT FROM pg_catalog.pg_extension WHERE extname = 'pg_hint_plan') AS hints""";

    /** A setting of its own would keep a function in SQL from being inlined. */
    private static final String FUNCTIONS = """
            SELECT pg_catalog.format('%I.%I(%s)', nspname, proname, pg_catalog.oidvectortypes(proargtypes)) AS signature, lanname = 'plpgsql' AS fits
            FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace JOIN pg_catalog.pg_language l ON l.oid = prolang
            WHERE p.oid >= 16384 AND lanname IN ('sql', 'plpgsql') AND proname::text IN (SELECT pg_catalog.json_array_elements_text(?::pg_catalog.json))""";

    private static final String STATEMENTS = """
            SELECT queryid, query, pg_catalog.pg_get_userbyid(userid) AS role, total_exec_time AS ms FROM %s.pg_stat_statements
            WHERE dbid = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()) AND queryid IS NOT NULL AND query IS NOT NULL""";

    /** A row of {@code pg_stat_statements}. */
    private record Counted(String id, String role, double ms, boolean isThisQuery) {}

    Optional<StoredPin> find() throws IOException {
        try {
            Row facts = session.lookUp(
                    query,
                    open -> open.rows(Units.format(FACTS, CopiedCluster.UNLOADED_LIBRARIES))
                            .getFirst());
            if (plans.hidesQueries(query)) {
                return function()
                        .map(signature -> new StoredPin(
                                StoredPin.Form.FUNCTION,
                                facts.text("database"),
                                signature,
                                "",
                                List.of(),
                                Optional.empty()));
            }
            boolean byId = pin.keySet().stream().allMatch(PinSettings::isForPlanner)
                    && query.calls().stream().noneMatch(Call::isCursor);
            Optional<StoredPin> found = Optional.empty();
            if (byId
                    && Feature.PLAN_ADVICE.isIn(session.version())
                    && facts.optional("stashes").equals(Optional.of("t"))) {
                found = advice(facts);
            } else if (byId && Feature.HINTS_BY_QUERY_ID.isIn(session.version()) && facts.is("hints")) {
                found = byQueryId(
                        StoredPin.Form.PG_HINT_PLAN,
                        pin.entrySet().stream()
                                .map(next -> "Set(" + next.getKey() + " " + next.getValue() + ")")
                                .collect(Collectors.joining(" ")),
                        pin,
                        facts);
            }
            return found.isPresent() ? found : ofRole(facts);
        } catch (UnfitQuery refused) {
            return Optional.empty();
        }
    }

    /** Advice that fits only in part can give a worse plan, so it must give just the one that was timed. */
    private Optional<StoredPin> advice(Row facts) throws IOException {
        Map<String, String> storing = new HashMap<>(pin);
        storing.putAll(StoredPin.SHOWING_ADVICE);
        String advice = session.explain(
                        query,
                        query.calls().getFirst(),
                        serverWide.only(Setting::isPerSession).pinned(storing),
                        "PLAN_ADVICE")
                .path("Generated Plan Advice")
                .asString("")
                .strip()
                .replaceAll("\\s*\\n\\s*", " ");
        Map<String, String> advised = Map.of(StoredPin.ADVICE_SETTING, advice);
        return advice.isEmpty()
                        || !plans.of(query, serverWide.pinned(advised)).equals(plans.of(query, serverWide.pinned(pin)))
                ? Optional.empty()
                : byQueryId(StoredPin.Form.PG_STASH_ADVICE, advice, advised, facts);
    }

    private Optional<StoredPin> byQueryId(StoredPin.Form form, String text, Map<String, String> inSession, Row facts)
            throws IOException {
        String id = idOf(query, query.calls().getFirst());
        Optional<StoredPin.Sample> sample = id.isEmpty() ? Optional.empty() : sample(inSession, facts, Optional.of(id));
        return sample.isEmpty()
                ? Optional.empty()
                : Optional.of(new StoredPin(form, facts.text("database"), "", text, ids(), sample));
    }

    /** A log has only the slow statements, so it takes {@code pg_stat_statements} to show that a role runs nothing else. */
    private Optional<StoredPin> ofRole(Row facts) throws IOException {
        List<String> roles = query.use().orElseThrow().roles();
        List<Counted> counted = roles.size() == 1
                ? counted().stream()
                        .filter(next -> next.role.equals(roles.getFirst()))
                        .toList()
                : List.of();
        double ownMs = counted.stream()
                .filter(Counted::isThisQuery)
                .mapToDouble(Counted::ms)
                .sum();
        if (ownMs == 0
                || ownMs
                        < OWN_ROLE_SHARE
                                * counted.stream().mapToDouble(Counted::ms).sum()
                || query.calls().stream()
                        .anyMatch(call -> !Collections.disjoint(call.settings().keySet(), pin.keySet()))) {
            return Optional.empty();
        }
        return sample(pin, facts, Optional.empty())
                .map(sample -> new StoredPin(
                        StoredPin.Form.ROLE,
                        facts.text("database"),
                        roles.getFirst(),
                        "",
                        List.of(),
                        Optional.of(sample)));
    }

    private Optional<String> function() throws IOException {
        String names = JsonMapper.shared()
                .writeValueAsString(new StatementText(query.calls().getFirst().sql()).words());
        List<Row> functions = session.lookUp(query, open -> open.rows(FUNCTIONS, List.of(names)));
        return functions.size() == 1
                        && functions.getFirst().is("fits")
                        && plans.of(query, serverWide).relations().isEmpty()
                ? Optional.of(functions.getFirst().text("signature"))
                : Optional.empty();
    }

    private Optional<StoredPin.Sample> sample(Map<String, String> inSession, Row facts, Optional<String> id)
            throws IOException {
        Call call = query.calls().getFirst();
        for (boolean withNulls : List.of(false, true)) {
            Call blank = BlankCall.of(
                    call, session.statements().typingOf(query).of(session.typesOf(query, call)), withNulls);
            Function<String, StoredPin.Sample> withHash = hash -> new StoredPin.Sample(
                    blank.sql(),
                    blank.parameters().stream().map(value -> value.orElse("")).toList(),
                    facts.text("path"),
                    query.use().orElseThrow().prepared(),
                    hash);
            Query sample = withHash.apply("").query(call.role());
            try {
                if (id.isEmpty() || id.get().equals(idOf(sample, sample.calls().getFirst()))) {
                    return Optional.of(withHash.apply(StoredPin.Sample.hashOf(Plan.of(session.plan(
                            sample,
                            sample.calls().getFirst(),
                            serverWide.only(Setting::isPerSession).pinned(inSession))))));
                }
            } catch (UnfitQuery unfit) {
                // A made-up value does not suit its type.
            }
        }
        return Optional.empty();
    }

    private List<String> ids() throws IOException {
        Set<String> ids = new LinkedHashSet<>();
        Set<List<Object>> seen = new HashSet<>();
        ParameterTypes.Typing own = session.statements().typingOf(query);
        List<ParameterTypes.Typing> typings = own.equals(ParameterTypes.Typing.INFERRED)
                        && !query.calls().getFirst().parameters().isEmpty()
                ? Stream.of(
                                Set.<ParameterTypes.Guess>of(),
                                Set.of(ParameterTypes.Guess.INTEGER),
                                Set.of(ParameterTypes.Guess.BIGINT),
                                Set.of(ParameterTypes.Guess.INTEGER, ParameterTypes.Guess.VARCHAR),
                                Set.of(ParameterTypes.Guess.BIGINT, ParameterTypes.Guess.VARCHAR))
                        .map(guesses -> new ParameterTypes.Typing(guesses, Optional.empty()))
                        .toList()
                : List.of(own);
        for (Call call : query.calls().stream()
                .filter(next -> seen.add(List.of(SqlLexer.tokens(next.sql()).size(), next.scope())))
                .limit(MAX_TEXTS)
                .toList()) {
            for (ParameterTypes.Typing typing : typings) {
                session.statements().type(query, typing);
                try {
                    ids.add(idOf(query, call));
                } catch (UnfitQuery impossible) {
                    // So no driver sends these.
                } finally {
                    session.statements().type(query, own);
                }
            }
        }
        counted().stream()
                .filter(Counted::isThisQuery)
                .map(Counted::id)
                .limit(MAX_TEXTS)
                .forEach(ids::add);
        return List.copyOf(ids);
    }

    /** Empty where the server computes none. */
    private String idOf(Query of, Call call) throws IOException {
        return session.explain(of, call, Settings.NONE, "VERBOSE")
                .path("Query Identifier")
                .asString("");
    }

    /** As pgahead's own role, which may see more. */
    private List<Counted> counted() throws IOException {
        String shape = new StatementText(query.calls().getFirst().sql()).shape();
        Session open = session.open();
        Optional<String> schema = Catalog.schemaOf("pg_stat_statements", open);
        return schema.isEmpty()
                        || open.value("SELECT pg_catalog.current_setting('pg_stat_statements.max', true)")
                                .isEmpty()
                ? List.of()
                : new Refusals(open)
                        .anyRows("pg_stat_statements", Units.format(STATEMENTS, schema.get())).stream()
                                .map(row -> new Counted(
                                        row.text("queryid"),
                                        row.text("role"),
                                        row.decimal("ms"),
                                        new StatementText(row.text("query"))
                                                .shape()
                                                .equals(shape)))
                                .toList();
    }
}
