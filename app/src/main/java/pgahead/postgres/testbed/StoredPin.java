package pgahead.postgres.testbed;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import pgahead.measure.Named;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Plan;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlSplitter;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QueryUse;
import pgahead.postgres.workload.StatementText;
import pgahead.util.Units;
import tools.jackson.databind.JsonNode;

/**
 * How a server can keep a pin, with no change to the application.
 *
 * @param target the role, or the function's signature; empty for the other forms
 * @param text the advice or the hint
 * @param queryIds one for each length of its lists, and each likely type of its parameters
 * @param sample empty for a function, whose plans are out of sight
 */
public record StoredPin(
        @JsonProperty("form") Form form,
        @JsonProperty("database") String database,
        @JsonProperty("target") String target,
        @JsonProperty("text") String text,
        @JsonProperty("query_ids") List<String> queryIds,
        @JsonProperty("sample") Optional<Sample> sample) {
    public static final String ADVICE_SETTING = "pg_plan_advice.advice";

    /** Without it, the plan of a prepared statement says nothing of advice. */
    static final Map<String, String> SHOWING_ADVICE = Map.of("pg_plan_advice.always_store_advice_details", "on");

    public enum Form {
        PG_STASH_ADVICE,
        PG_HINT_PLAN,
        FUNCTION,
        ROLE;

        @Override
        public String toString() {
            return Named.withHyphens(this);
        }
    }

    /** The query with made-up values, to check the stored form on. {@code planHash} is of its plan under the pin. */
    public record Sample(
            @JsonProperty("sql") String sql,
            @JsonProperty("parameters") List<String> parameters,
            @JsonProperty("search_path") String searchPath,
            @JsonProperty("prepared") boolean prepared,
            @JsonProperty("plan_hash") String planHash) {
        /** A made-up value is never empty, so that stands for NULL. */
        Query query(Optional<String> role) {
            Call call = new Call(
                    sql,
                    parameters.stream()
                            .map(value -> Optional.of(value).filter(known -> !known.isEmpty()))
                            .toList(),
                    Optional.empty(),
                    role,
                    Map.of("search_path", searchPath),
                    false);
            return Query.ofUser(
                    "its sample",
                    sql,
                    new QueryUse(List.of(call), prepared, 1, Optional.empty(), QueryUse.Source.FILE));
        }

        static String hashOf(Plan plan) {
            return Hashing.murmur3_128().hashUnencodedChars(plan.shape()).toString();
        }
    }

    public StoredPin {
        if (!queryIds.stream().allMatch(id -> Longs.tryParse(id) != null)) {
            throw new IllegalArgumentException("query_ids must be whole numbers");
        }
    }

    /** What a session sets to the same effect. */
    public Map<String, String> inSession(Map<String, String> pin) {
        return form == Form.PG_STASH_ADVICE ? Map.of(ADVICE_SETTING, text) : pin;
    }

    /** Throws unless a new session, which sets nothing, gets the proved plan. */
    public void check(Connector connector, Map<String, String> pin) throws IOException {
        if (sample.isEmpty()) {
            return;
        }
        Query query = sample.get().query(Optional.of(target).filter(_ -> form == Form.ROLE));
        Call call = query.calls().getFirst();
        // The file may be anyone's.
        if (!new StatementText(call.sql()).isWhole()
                || !SqlSplitter.firstStatement(call.sql()).equals(call.sql())) {
            throw new IOException("a pin's sample is not one whole query");
        }
        try (Session first = connector.open();
                GuardedSession session = new GuardedSession(
                        connector::open,
                        new LiveServer(first),
                        new GuardedSession.Limits(Units.GB, Set.of(), false, ApplicationSession.Given.NONE))) {
            session.vet(query);
            JsonNode stored = session.explain(
                    query,
                    call,
                    Settings.NONE.pinned(form == Form.PG_STASH_ADVICE ? SHOWING_ADVICE : Map.of()),
                    "COSTS");
            boolean holds = form == Form.PG_STASH_ADVICE
                    ? stored.has("Supplied Plan Advice")
                            && Sample.hashOf(Plan.of(stored.path("Plan"))).equals(sample.get().planHash)
                    : Plan.of(stored.path("Plan"))
                            .equals(Plan.of(session.plan(query, call, Settings.NONE.pinned(pin))));
            if (!holds) {
                throw new IOException(
                        "stored, a pin does not give the plan that was proved; the tables or indexes may have changed since");
            }
        } catch (UnfitQuery unfit) {
            throw new IOException("a pin could not be checked, since " + unfit.getMessage(), unfit);
        }
    }
}
