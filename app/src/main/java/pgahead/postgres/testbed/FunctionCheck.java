package pgahead.postgres.testbed;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.client.SqlLexer.Kind;
import pgahead.postgres.client.SqlLexer.Token;

/**
 * Keeps out the functions that a read-only transaction does not stop, such as those that reset statistics, take locks, end
 * sessions or consume a replication slot. It follows names through views, policies, operators, aggregates and the bodies of
 * SQL and PL/pgSQL functions. It takes every object of a name, whatever its schema or arguments, and so errs towards leaving out.
 */
final class FunctionCheck {
    /** Volatile only because their results vary. */
    private static final Pattern HARMLESS = Pattern.compile(String.join("|", """
            random random_normal normal_rand gen_random_uuid gen_random_bytes gen_salt uuidv[47] uuid_generate_v\\w+ array_sample array_shuffle
            clock_timestamp timeofday pg_sleep\\w* currval lastval current_query system bernoulli system_rows system_time
            pg_\\w+_size pg_is_in_recovery pg_current_wal_\\w+ pg_last_wal_\\w+ pg_last_xact_replay_timestamp pg_xact_commit_timestamp
            pg_lock_status pg_blocking_pids pg_partition_tree pg_partition_ancestors pgp_(sym|pub)_encrypt\\w* lo_get""".split("\\s", -1)));
    /** Commands that a read-only transaction allows, or whose text is not known until it runs. */
    private static final Set<String> COMMANDS = Set.of(
            "execute",
            "copy",
            "lock",
            "checkpoint",
            "analyze",
            "analyse",
            "reindex",
            "cluster",
            "load",
            "prepare",
            "do");

    private static final Set<String> BEFORE_COMMANDS =
            Set.of(";", "begin", "atomic", "then", "else", "loop", "query", "in", "for");
    /** Not volatile, though they run the SQL that they are given. */
    private static final Pattern RUNS_SQL = Pattern.compile("crosstab\\d?|connectby");

    private static final String DEFINITIONS = """
            WITH wanted AS (SELECT ?::text::name[] AS calls, ?::text::name[] AS names, ?::text::name[] AS operators)
            SELECT proname AS name, provolatile = 'v' AND prokind <> 'a' AS volatile, p.oid >= 16384 AND lanname IN ('sql', 'plpgsql') AS users,
                CASE WHEN prokind = 'a' THEN (SELECT pg_catalog.format('%s() %s()', aggtransfn, aggfinalfn) FROM pg_catalog.pg_aggregate WHERE aggfnoid = p.oid)
                    WHEN lanname NOT IN ('sql', 'plpgsql') OR p.oid < 16384 THEN NULL
                    WHEN prosrc = '' THEN pg_catalog.pg_get_functiondef(p.oid)
                    ELSE prosrc || E'\\n;' || coalesce(pg_catalog.pg_get_expr(proargdefaults, 0), '') END AS body
            FROM wanted, pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang WHERE proname = ANY (calls)
            UNION ALL SELECT relname, false, false, pg_catalog.pg_get_viewdef(oid) FROM wanted, pg_catalog.pg_class
                WHERE relname = ANY (names) AND relkind = 'v' AND oid >= 16384
            UNION ALL SELECT relname, false, false, pg_catalog.pg_get_expr(polqual, polrelid)
                FROM wanted, pg_catalog.pg_policy JOIN pg_catalog.pg_class c ON c.oid = polrelid WHERE relname = ANY (names) AND polqual IS NOT NULL
            UNION ALL SELECT typname, false, false, pg_catalog.pg_get_constraintdef(c.oid)
                FROM wanted, pg_catalog.pg_constraint c JOIN pg_catalog.pg_type t ON t.oid = contypid WHERE typname = ANY (names) AND t.oid >= 16384
            UNION ALL SELECT typname, false, false, castfunc::pg_catalog.regproc || '()'
                FROM wanted, pg_catalog.pg_cast c JOIN pg_catalog.pg_type t ON t.oid = casttarget WHERE typname = ANY (names) AND c.oid >= 16384
            UNION ALL SELECT oprname, false, false, oprcode || '()' FROM wanted, pg_catalog.pg_operator WHERE oprname = ANY (operators) AND oid >= 16384""";

    private final Set<String> allowed;
    private final Set<String> calls = new HashSet<>();
    private final Set<String> names = new HashSet<>();
    private final Set<String> operators = new HashSet<>();
    private boolean hidesQueries;

    private FunctionCheck(Set<String> allowed) {
        this.allowed = allowed;
    }

    /** Returns whether the query calls the user's functions, whose plans its own does not show. */
    static boolean require(Session session, String sql, Set<String> allowed) throws IOException {
        FunctionCheck check = new FunctionCheck(allowed);
        check.collect(SqlLexer.tokens(sql));
        Set<String> followed = new HashSet<>();
        for (int known = -1; known < check.size(); ) {
            known = check.size();
            for (Row row : session.rows(
                    DEFINITIONS,
                    Stream.of(check.calls, check.names, check.operators)
                            .map(FunctionCheck::array)
                            .toList())) {
                if (followed.add(row.shown().toString())) {
                    check.follow(row);
                }
            }
        }
        return check.hidesQueries;
    }

    private int size() {
        return calls.size() + names.size() + operators.size();
    }

    private void follow(Row row) throws UnfitQuery {
        String name = row.text("name");
        hidesQueries |= row.is("users");
        if (allowed.contains(name)) {
            return;
        }
        Optional<String> body = row.optional("body");
        if (body.isEmpty()
                && ((row.is("volatile") && !HARMLESS.matcher(name).matches())
                        || RUNS_SQL.matcher(name).matches())) {
            throw refusal(name, "may change the server even in a read-only transaction");
        }
        List<Token> tokens = SqlLexer.tokens(body.orElse(""));
        for (int index = 0; row.is("users") && index + 1 < tokens.size(); index++) {
            Token word = tokens.get(index);
            if (word.kind() == Kind.WORD
                    && COMMANDS.contains(word.name())
                    && (index == 0
                            || BEFORE_COMMANDS.contains(tokens.get(index - 1).name()))
                    && !tokens.get(index + 1).is(":")
                    && !tokens.get(index + 1).is("=")) {
                throw refusal(
                        name,
                        "uses " + word.name().toUpperCase(Locale.ROOT)
                                + ", and so may change the server even in a read-only transaction");
            }
        }
        collect(tokens);
    }

    /** {@code row.name} may call a function too. */
    private void collect(List<Token> tokens) {
        for (int index = 0; index < tokens.size(); index++) {
            Token token = tokens.get(index);
            if (token.kind() == Kind.OPERATOR) {
                operators.add(token.text());
            } else if (token.isName()) {
                names.add(token.name());
                if ((index + 1 < tokens.size() && tokens.get(index + 1).is("("))
                        || (index > 0 && tokens.get(index - 1).is("."))) {
                    calls.add(token.name());
                }
            }
        }
    }

    private static UnfitQuery refusal(String function, String why) {
        return new UnfitQuery("it calls " + function + "(), which " + why
                + "; if that is harmless, give --allow-function " + function);
    }

    private static String array(Set<String> texts) {
        return texts.stream()
                .map(text -> "\"" + text.replace("\\", "\\\\").replace("\"", "\\\"") + "\"")
                .collect(Collectors.joining(",", "{", "}"));
    }
}
