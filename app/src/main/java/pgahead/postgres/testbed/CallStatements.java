package pgahead.postgres.testbed;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import pgahead.postgres.client.Plan;
import pgahead.postgres.client.Session;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QueryUse;
import pgahead.postgres.workload.StatementText;
import pgahead.util.Io;

/**
 * Turns a logged call into a statement, with its parameters' types and values. Every query is prepared under one name, with its values
 * in settings, so that {@code pg_stat_statements} sees the same few statements however many there are.
 */
final class CallStatements {
    private static final String PREPARED = "pgahead_query";
    /** After five custom plans the server may settle on a generic one, which it makes at the sixth run. */
    private static final int RUNS_TO_SETTLE = 6;

    private final ParameterTypes parameterTypes = new ParameterTypes();
    private final Map<Query, ParameterTypes.Typing> typings = new HashMap<>();

    /** Those that the server works out. */
    List<String> inferredTypes(Session open, Query query, Call call) throws IOException {
        return parameterTypes.inferred(open, query, call);
    }

    ParameterTypes.Typing typingOf(Query query) {
        return typings.getOrDefault(query, ParameterTypes.Typing.INFERRED);
    }

    /** For all of its later runs. */
    void type(Query query, ParameterTypes.Typing typing) {
        typings.put(query, typing);
    }

    /** Has the server accept the text with the call's parameters, or throws. It runs nothing. */
    boolean prepare(Session open, Query query, Call call, String sql) throws IOException {
        return open.withPrepared(PREPARED, inferredTypes(open, query, call), sql, () -> true);
    }

    /** The work gets what to explain. A cursor cannot be declared for a prepared statement, so its values go into its text. */
    <T> T withStatement(Session open, Query query, Call call, Io.Function<String, T> work) throws IOException {
        if (!call.isCursor()) {
            return withCall(open, query, call, call.sql(), work);
        }
        List<String> given = givenTypes(open, query, call);
        List<String> values = new ArrayList<>();
        for (Optional<String> value : call.parameters()) {
            values.add((value.isPresent() ? open.literal(value.get()) : "NULL") + "::" + given.get(values.size()));
        }
        return work.apply("DECLARE pgahead_cursor NO SCROLL CURSOR FOR "
                + new StatementText(call.sql()).withParameters(place -> "(" + values.get(place) + ")"));
    }

    /** The work gets the EXECUTE statement. */
    <T> T withCall(Session open, Query query, Call call, String sql, Io.Function<String, T> work) throws IOException {
        List<String> types = givenTypes(open, query, call);
        return open.withPrepared(PREPARED, types, sql, () -> {
            QueryUse use = query.use().orElseThrow();
            List<Call> alike = use.calls().stream()
                    .filter(other -> other.sql().equals(call.sql()))
                    .toList();
            // Planning counts as a run, and reads next to nothing.
            for (int run = 0; use.prepared() && !alike.isEmpty() && run < RUNS_TO_SETTLE; run++) {
                Plan.explain(open, "COSTS", bind(open, alike.get(run % alike.size()), types));
            }
            return work.apply(bind(open, call, types));
        });
    }

    private List<String> givenTypes(Session open, Query query, Call call) throws IOException {
        return typingOf(query).of(inferredTypes(open, query, call));
    }

    private static String bind(Session open, Call call, List<String> types) throws IOException {
        Map<String, String> values = new HashMap<>();
        StringJoiner arguments = new StringJoiner(", ", "(", ")").setEmptyValue("");
        for (int index = 0; index < types.size(); index++) {
            String setting = "pgahead.value" + index;
            call.parameters().get(index).ifPresent(value -> values.put(setting, value));
            arguments.add(
                    values.containsKey(setting)
                            ? "pg_catalog.current_setting('" + setting + "')::" + types.get(index)
                            : "NULL");
        }
        open.setLocal(values);
        return "EXECUTE " + PREPARED + arguments;
    }
}
