package pgahead.postgres.testbed;

import static pgahead.postgres.testbed.ValueTypes.TEXT;
import static pgahead.postgres.testbed.ValueTypes.UNKNOWN;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;

/** The types to give a statement's parameters. A driver sends them, and no log has them, so the server works them out, and is helped where it cannot. */
final class ParameterTypes {
    /** What a driver may have sent in place of the types that the server works out. */
    enum Guess {
        NUMERIC("smallint|integer|bigint", "numeric"),
        FLOAT("smallint|integer|bigint|numeric", "double precision"),
        TEXT("bpchar|name|(\\w+\\.)?citext", "text"),
        TIMESTAMP_WITH_ZONE("date|timestamp without time zone", "timestamp with time zone"),
        /** These three seldom change a plan, but do change a query's id. */
        INTEGER("smallint|bigint", "integer"),
        BIGINT("smallint|integer", "bigint"),
        VARCHAR("text", "character varying");

        private final Pattern inferred;
        private final String sent;

        Guess(String inferred, String sent) {
            this.inferred = Pattern.compile(inferred);
            this.sent = sent;
        }
    }

    /** Guesses for the parameter in one place, or for all. */
    record Typing(Set<Guess> guesses, Optional<Integer> place) {
        static final Typing INFERRED = new Typing(Set.of(), Optional.empty());

        List<String> of(List<String> inferred) {
            return IntStream.range(0, inferred.size())
                    .mapToObj(at -> guesses.stream()
                            .filter(guess -> place.orElse(at) == at
                                    && guess.inferred.matcher(inferred.get(at)).matches())
                            .map(guess -> guess.sent)
                            .findFirst()
                            .orElse(inferred.get(at)))
                    .toList();
        }
    }

    private static final String PREPARED = "pgahead_types";
    private static final Pattern PARAMETER = Pattern.compile("\\$(\\d{1,5})");
    private static final List<String> FOR_NULL = List.of("text", "bigint", "timestamptz", "bool", "uuid");

    /** Each that fails is an error in the server's log. */
    private static final int MAX_ATTEMPTS = 40;

    private final Map<List<Object>, List<String>> known = new HashMap<>();

    /** In a transaction that has the call's role and search path. The query's other calls show what its values look like. */
    List<String> inferred(Session open, Query query, Call call) throws IOException {
        List<Object> key = List.of(call.sql(), call.scope());
        List<String> types = call.parameters().isEmpty() ? List.of() : known.get(key);
        if (types == null) {
            List<Call> alike = Stream.concat(
                            Stream.of(call),
                            query.calls().stream().filter(other -> other.sql().equals(call.sql())))
                    .toList();
            List<String> byValues = IntStream.range(0, call.parameters().size())
                    .mapToObj(place -> ValueTypes.of(alike.stream()
                            .flatMap(other -> other.parameters().get(place).stream())
                            .toList()))
                    .toList();
            List<String> found = search(open, call.sql(), byValues);
            types = IntStream.range(0, found.size())
                    .mapToObj(place -> fitting(found.get(place), byValues.get(place)))
                    .toList();
            known.put(key, types);
        }
        return types;
    }

    /** First with none given, then with one more for each that the server complains of, and last with all by their looks. */
    private static List<String> search(Session open, String sql, List<String> byValues) throws IOException {
        List<String> none = Collections.nCopies(byValues.size(), UNKNOWN);
        Deque<List<String>> untried = new ArrayDeque<>(List.of(none));
        IntStream.range(0, Math.min(byValues.size(), MAX_ATTEMPTS / 4))
                .forEach(place -> untried.add(with(none, place, byValues.get(place))));
        // What looks like text may be for an enum, or any other type that is written so.
        untried.add(byValues.stream()
                .map(type -> type.startsWith(TEXT) ? UNKNOWN : type)
                .toList());
        Set<List<String>> tried = new HashSet<>();
        while (!untried.isEmpty() && tried.size() < MAX_ATTEMPTS) {
            List<String> types = untried.pop();
            try {
                if (tried.add(types)) {
                    return ask(open, sql, types);
                }
            } catch (SqlFailure failure) {
                if (!failure.isUnknownType()) {
                    throw failure;
                }
                Matcher named = PARAMETER.matcher(failure.said());
                int place = named.find() ? Integer.parseInt(named.group(1)) - 1 : -1;
                if (place >= 0 && place < types.size() && types.get(place).equals(UNKNOWN)) {
                    (byValues.get(place).equals(UNKNOWN) ? FOR_NULL : List.of(byValues.get(place), TEXT))
                            .reversed()
                            .forEach(type -> untried.push(with(types, place, type)));
                }
            }
        }
        return ask(
                open,
                sql,
                byValues.stream()
                        .map(type -> type.equals(UNKNOWN) ? TEXT : type)
                        .toList());
    }

    private static List<String> ask(Session open, String sql, List<String> types) throws IOException {
        return open.withPrepared(
                PREPARED,
                types,
                GuardedSession.digestOf(sql),
                () -> open
                        .rows(
                                "SELECT pg_catalog.format_type(pg_catalog.unnest(parameter_types), -1) AS name FROM pg_catalog.pg_prepared_statements WHERE name = '"
                                        + PREPARED + "'")
                        .stream()
                        .map(row -> row.text("name"))
                        .toList());
    }

    /** The server takes the other operand's type, which the values may not fit. */
    private static String fitting(String inferred, String byValues) {
        boolean isUnfit = (inferred.startsWith("timestamp") && byValues.equals("interval"))
                || (inferred.matches("smallint|integer|bigint") && byValues.equals("numeric"))
                || (inferred.matches("smallint|integer") && byValues.equals("bigint"));
        return isUnfit ? byValues : inferred;
    }

    private static List<String> with(List<String> types, int place, String type) {
        List<String> changed = new ArrayList<>(types);
        changed.set(place, type);
        return changed;
    }
}
