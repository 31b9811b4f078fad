package pgahead.postgres.testbed;

import com.google.common.base.Ascii;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.client.SqlLexer.Kind;
import pgahead.postgres.client.SqlLexer.Token;

/**
 * The functions and relations that statements can reach, found in the catalogs alone, since even planning may call a function or
 * another server. It follows names through views, rules, partitions, inheritance, policies, operators, casts, domains, aggregates and
 * the bodies of SQL and PL/pgSQL functions. Where a name could mean several objects it takes them all, and so errs towards too many.
 */
final class Reach {
    /**
     * @param library of a function in C, and otherwise empty
     * @param body empty unless it is the user's, in SQL or PL/pgSQL, or an aggregate
     */
    record Function(
            String name, String language, String library, boolean isVolatile, boolean isUsersSql, List<Token> body) {}

    /** In place of a schema: the one that the session's search path finds. No name is blank. */
    private static final String ON_THE_PATH = "";
    /** In place of a schema: any, since a function may have a search path of its own. */
    private static final String ANY_SCHEMA = " ";

    private static final String DEFINITIONS = """
            WITH RECURSIVE wanted AS (SELECT ?::text::name[] AS calls, ?::text::name[] AS operators, ?::text::name[] AS schemas, ?::text::name[] AS names),
            relations AS (
                SELECT c.oid FROM wanted, ROWS FROM (pg_catalog.unnest(schemas), pg_catalog.unnest(names)) AS given (nspname, relname)
                    JOIN pg_catalog.pg_class c USING (relname) JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
                    WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f')
                        AND (given.nspname IN (n.nspname, ' ') OR given.nspname = '' AND pg_catalog.pg_table_is_visible(c.oid))
                UNION SELECT inhrelid FROM relations JOIN pg_catalog.pg_inherits ON inhparent = relations.oid)
            SELECT 'function' AS kind, proname::text AS name, lanname::text AS language, probin AS library,
                provolatile = 'v' AND prokind <> 'a' AS volatile, p.oid >= 16384 AND lanname IN ('sql', 'plpgsql') AS users,
                CASE WHEN prokind = 'a' THEN (SELECT pg_catalog.format('%s() %s()', aggtransfn, aggfinalfn) FROM pg_catalog.pg_aggregate WHERE aggfnoid = p.oid)
                    WHEN lanname NOT IN ('sql', 'plpgsql') OR p.oid < 16384 THEN NULL
                    WHEN prosrc = '' THEN pg_catalog.pg_get_functiondef(p.oid)
                    ELSE prosrc || E'\\n;' || coalesce(pg_catalog.pg_get_expr(proargdefaults, 0), '') END AS body
            FROM wanted, pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang WHERE proname = ANY (calls)
            UNION ALL SELECT 'relation', oid::text, NULL, NULL, NULL, NULL, NULL FROM relations
            UNION ALL SELECT 'text', NULL, NULL, NULL, NULL, NULL, body FROM (
                SELECT pg_catalog.pg_get_viewdef(oid) FROM relations JOIN pg_catalog.pg_class USING (oid) WHERE relkind = 'v'
                UNION ALL SELECT pg_catalog.pg_get_ruledef(r.oid) FROM relations JOIN pg_catalog.pg_rewrite r ON ev_class = relations.oid
                    WHERE ev_type <> '1' AND is_instead AND ev_action::text LIKE '%:commandType 1 %'
                UNION ALL SELECT pg_catalog.pg_get_expr(polqual, polrelid) FROM relations JOIN pg_catalog.pg_policy ON polrelid = relations.oid
                UNION ALL SELECT pg_catalog.pg_get_constraintdef(c.oid)
                    FROM wanted, pg_catalog.pg_constraint c JOIN pg_catalog.pg_type t ON t.oid = contypid WHERE typname = ANY (names) AND t.oid >= 16384
                UNION ALL SELECT castfunc::pg_catalog.regproc || '()'
                    FROM wanted, pg_catalog.pg_cast c JOIN pg_catalog.pg_type t ON t.oid = casttarget WHERE typname = ANY (names) AND c.oid >= 16384
                UNION ALL SELECT oprcode || '()' FROM wanted, pg_catalog.pg_operator WHERE oprname = ANY (operators) AND oid >= 16384
            ) AS texts (body) WHERE body IS NOT NULL""";

    private record Name(String schema, String name) {}

    private final Set<String> calls = new HashSet<>();
    private final Set<String> operators = new HashSet<>();
    private final Set<Name> names = new HashSet<>();
    private final List<Function> functions = new ArrayList<>();
    private final Set<String> relationOids = new HashSet<>();

    private Reach() {}

    /** The bodies of the functions in {@code notEntered} are not followed. */
    static Reach of(Session session, List<String> statements, Set<String> notEntered) throws IOException {
        Reach reach = new Reach();
        for (String sql : statements) {
            reach.collect(SqlLexer.tokens(sql), ON_THE_PATH);
        }
        Set<List<String>> followed = new HashSet<>();
        for (int known = -1; known < reach.size(); ) {
            known = reach.size();
            List<Name> names = List.copyOf(reach.names);
            for (Row row : session.rows(
                    DEFINITIONS,
                    List.of(
                            array(reach.calls.stream()),
                            array(reach.operators.stream()),
                            array(names.stream().map(Name::schema)),
                            array(names.stream().map(Name::name))))) {
                if (followed.add(row.shown())) {
                    reach.follow(row, notEntered);
                }
            }
        }
        return reach;
    }

    /** The nearest to the statements first. */
    List<Function> functions() {
        return functions;
    }

    /** Their OIDs, as the text of an array. The system catalogs are not among them. */
    String relations() {
        return array(relationOids.stream());
    }

    private int size() {
        return calls.size() + names.size() + operators.size();
    }

    private void follow(Row row, Set<String> notEntered) throws UnfitQuery {
        List<Token> body = SqlLexer.tokens(row.optional("body").orElse(""));
        switch (row.text("kind")) {
            case "relation" -> relationOids.add(row.text("name"));
            case "function" -> {
                functions.add(new Function(
                        row.text("name"),
                        row.text("language"),
                        row.optional("library").orElse(""),
                        row.is("volatile"),
                        row.is("users"),
                        body));
                if (!notEntered.contains(row.text("name"))) {
                    collect(body, ANY_SCHEMA);
                }
            }
            // The server has written it, with a schema wherever the session's path needs one.
            default -> collect(body, ON_THE_PATH);
        }
    }

    private void collect(List<Token> tokens, String unqualified) throws UnfitQuery {
        for (int index = 0; index < tokens.size(); index++) {
            Token token = tokens.get(index);
            if (token.kind() == Kind.OPERATOR) {
                operators.add(token.text());
            } else if (token.isName()) {
                if (token.source().regionMatches(true, token.start(), "U&\"", 0, 3)) {
                    throw new UnfitQuery("it has a name in Unicode escapes (U&), which pgahead cannot follow");
                }
                boolean afterDot = index > 1 && tokens.get(index - 1).is(".");
                names.add(new Name(afterDot ? nameOf(tokens.get(index - 2)) : unqualified, nameOf(token)));
                // row.name may call a function too.
                if (afterDot
                        || (index + 1 < tokens.size() && tokens.get(index + 1).is("("))) {
                    calls.add(nameOf(token));
                }
            }
        }
    }

    /** The server folds only ASCII letters. */
    private static String nameOf(Token token) {
        return token.kind() == Kind.QUOTED_NAME ? token.name() : Ascii.toLowerCase(token.text());
    }

    private static String array(Stream<String> texts) {
        return texts.map(text -> "\"" + text.replace("\\", "\\\\").replace("\"", "\\\"") + "\"")
                .collect(Collectors.joining(",", "{", "}"));
    }
}
