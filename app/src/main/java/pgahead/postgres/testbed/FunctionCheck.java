package pgahead.postgres.testbed;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlLexer.Kind;
import pgahead.postgres.client.SqlLexer.Token;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;

/**
 * Keeps out the functions that a read-only transaction does not stop, such as those that reset statistics, take locks, end
 * sessions or consume a replication slot. Through {@link RelationCheck} it also keeps out what reaches another server.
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
    /** Not volatile, though they run the SQL that they are given, or read the tables that a value names. */
    private static final Pattern RUNS_SQL =
            Pattern.compile("crosstab\\d?|connectby|xpath_table|(table|schema|database)_to_xml(_and_xmlschema)?");
    /** Those whose bodies are followed, or whose volatility an extension's author has declared. */
    private static final Set<String> KNOWN_LANGUAGES = Set.of("sql", "plpgsql", "c", "internal");

    private FunctionCheck() {}

    /** Returns whether the query calls the user's functions, whose plans its own does not show. */
    static boolean require(Session session, Query query, Set<String> allowed) throws IOException {
        // A script's variable may be part of a name.
        List<String> statements =
                query.calls().stream().map(Call::sql).distinct().toList();
        Reach whole = Reach.of(session, statements, Set.of());
        // First, so that --allow-function is not offered where it would not help.
        RelationCheck.require(session, whole);
        for (Reach.Function function :
                (allowed.isEmpty() ? whole : Reach.of(session, statements, allowed)).functions()) {
            if (!allowed.contains(function.name())) {
                requireHarmless(function);
            }
        }
        return whole.functions().stream().anyMatch(Reach.Function::isUsersSql);
    }

    private static void requireHarmless(Reach.Function function) throws UnfitQuery {
        String name = function.name();
        List<Token> tokens = function.body();
        if (tokens.isEmpty()
                && ((function.isVolatile() && !HARMLESS.matcher(name).matches())
                        || RUNS_SQL.matcher(name).matches())) {
            throw refusal(name, "may change the server even in a read-only transaction");
        }
        if (!KNOWN_LANGUAGES.contains(function.language())) {
            throw refusal(name, "is written in " + function.language() + ", and so may do what pgahead cannot see");
        }
        for (int index = 0; function.isUsersSql() && index + 1 < tokens.size(); index++) {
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
    }

    private static UnfitQuery refusal(String function, String why) {
        return new UnfitQuery("it calls " + function + "(), which " + why
                + "; if that is harmless, give --allow-function " + function);
    }
}
