package pgahead.postgres.testbed;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.client.Plan;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QueryUse;
import pgahead.postgres.workload.ValueFreeError;
import pgahead.util.Io;
import pgahead.util.Units;
import tools.jackson.databind.JsonNode;

/**
 * Runs the user's queries so that they cannot harm the server: each in a read-only transaction that is rolled back, with
 * limits on its time, its waits, its idling and its temporary files. Every query is prepared under one name, with its values
 * in settings, so that {@code pg_stat_statements} sees the same few statements however many there are.
 */
public final class GuardedSession implements AutoCloseable {
    /**
     * What the user allows.
     *
     * @param functions by name, though they may change the server
     */
    public record Limits(long tempBytes, Set<String> functions, boolean showValues) {}

    private static final String PREPARED = "pgahead_query";
    private static final Duration PLANNING_TIME = Duration.ofSeconds(30);
    /** After five custom plans the server may settle on a generic one, which it makes at the sixth run. */
    private static final int RUNS_TO_SETTLE = 6;

    private static final int TRIES = 5;
    private static final Duration PAUSE = Duration.ofSeconds(1);

    private final Io.Supplier<Session> connect;
    private final Limits limits;
    private final TempFileLimit tempFiles;
    private final String explainOptions;
    private final Map<String, String> guards;
    /** For those whose types the server could not work out; a driver sends them, and no log has them. */
    private final Set<Query> needTypes = new HashSet<>();

    private volatile @Nullable Session session;
    private volatile boolean abandoned;

    public GuardedSession(Io.Supplier<Session> connect, LiveServer server, Limits limits) throws IOException {
        this.connect = connect;
        this.limits = limits;
        explainOptions = "ANALYZE, BUFFERS, TIMING OFF"
                + (Feature.EXPLAIN_SERIALIZES.isIn(server.version()) ? ", SERIALIZE" : "");
        tempFiles = TempFileLimit.on(server, limits.tempBytes());
        guards = new HashMap<>(tempFiles.settings());
        if (server.setting("pg_stat_statements.track").isPresent() && server.maySet("pg_stat_statements.track")) {
            guards.put("pg_stat_statements.track", "none");
        }
    }

    public Optional<String> warning() {
        return Optional.of(
                        "This role may not set temp_file_limit, so temporary files were bounded only by the planner's estimates and by --timeout.")
                .filter(_ -> !tempFiles.enforced());
    }

    /** Throws {@link UnfitQuery} if it may do harm. Returns whether it calls functions that may run queries of their own. */
    boolean vet(Query query) throws IOException {
        Call call = query.calls().getFirst();
        boolean hidesQueries = lookUp(query, open -> FunctionCheck.require(open, query, limits.functions()));
        // EXPLAIN ANALYZE would carry out a SELECT INTO even here. A subquery takes only what merely reads.
        lookUp(query, open -> {
            try {
                return open.withPrepared(PREPARED, List.of(), digestOf(call), () -> true);
            } catch (SqlFailure failure) {
                if (!failure.isUnknownType() || call.parameters().isEmpty()) {
                    throw failure;
                }
                needTypes.add(query);
                return open.withPrepared(PREPARED, guessedTypes(call), digestOf(call), () -> true);
            }
        });
        return hidesQueries;
    }

    /** For questions to the catalogs about the query. */
    <T> T lookUp(Query query, Io.Function<Session, T> work) throws IOException {
        return guarded(query, PLANNING_TIME, Map.of(), work);
    }

    /** With its estimates. */
    JsonNode plan(Query query, Call call, Settings settings) throws IOException {
        return guarded(
                query,
                PLANNING_TIME,
                settings.byName(),
                open -> withCall(
                        open,
                        query,
                        call,
                        call.sql(),
                        execute -> Plan.explain(open, "COSTS", execute).path("Plan")));
    }

    /** What EXPLAIN ANALYZE reports; empty if it reached the limit. */
    Optional<JsonNode> run(Query query, Call call, Settings settings, Duration limit) throws IOException {
        return guarded(query, limit, settings.byName(), open -> {
            try {
                return withCall(open, query, call, call.sql(), execute -> {
                    if (!tempFiles.enforced()
                            && tempFiles.mayBeExceededBy(
                                    Plan.explain(open, "COSTS", execute).path("Plan"))) {
                        throw new UnfitQuery("by the planner's estimates it may write more than "
                                + Units.size(tempFiles.bytes()) + " of temporary files; --max-temp raises that limit");
                    }
                    return Optional.of(Plan.explain(open, explainOptions, execute));
                });
            } catch (SqlFailure failure) {
                if (!failure.isTimeout()) {
                    throw failure;
                }
                return Optional.empty();
            }
        });
    }

    /**
     * A checksum of the rows under each of the settings, made in the server so that no rows travel, and in one snapshot so that
     * others' writes make no difference. None if one could not be made. The limit is for all, since it holds that snapshot.
     */
    List<String> digests(Query query, Call call, List<Settings> settings, Duration limit) throws IOException {
        return guarded(query, limit.dividedBy(settings.size()), Map.of(), open -> {
            try {
                List<String> digests = new ArrayList<>();
                for (Settings next : settings) {
                    open.setLocal(next.byName());
                    digests.add(withCall(
                            open,
                            query,
                            call,
                            digestOf(call),
                            execute -> open.rows(execute).getFirst().shown().toString()));
                }
                return digests;
            } catch (SqlFailure failure) {
                failure.throwIfConnectionLost();
                return List.of();
            }
        });
    }

    /** Stops the running statement, and lets no other start. Any thread may call this. */
    public void abandon() {
        abandoned = true;
        Optional.ofNullable(session).ifPresent(Session::abandon);
    }

    /** The next statement connects again. */
    @Override
    public void close() {
        Optional.ofNullable(session).ifPresent(Session::close);
        session = null;
    }

    private <T> T guarded(Query query, Duration limit, Map<String, String> settings, Io.Function<Session, T> work)
            throws IOException {
        Map<String, String> all = new HashMap<>(guards);
        all.putAll(settings);
        if (!query.use().orElseThrow().prepared()) {
            all.put("plan_cache_mode", "force_custom_plan");
        }
        for (int tries = 1; ; tries++) {
            Session open = open();
            try {
                return open.rolledBack(true, limit, () -> {
                    open.setLocal(all);
                    return work.apply(open);
                });
            } catch (SqlFailure failure) {
                // A query that was running when the connection ended may be the cause, and is not run again.
                boolean again = failure.isConflict() || (failure.isConnectionLost() && open.wasSuspended());
                if (failure.isConnectionLost()) {
                    close();
                    open();
                }
                if (!again || tries == TRIES || abandoned) {
                    // Without its cause, whose message a stack trace would show.
                    throw new UnfitQuery(reason(query, failure));
                }
                LockSupport.parkNanos(PAUSE.toNanos());
            }
        }
    }

    /** For statements of pgahead's own. */
    public Session open() throws IOException {
        if (abandoned) {
            throw new InterruptedIOException("interrupted");
        }
        Session open = session;
        if (open == null) {
            open = connect.get();
            session = open;
        }
        return open;
    }

    /** The work gets the EXECUTE statement. */
    private <T> T withCall(Session open, Query query, Call call, String sql, Io.Function<String, T> work)
            throws IOException {
        return open.withPrepared(PREPARED, needTypes.contains(query) ? guessedTypes(call) : List.of(), sql, () -> {
            QueryUse use = query.use().orElseThrow();
            List<String> types = call.parameters().isEmpty()
                    ? List.of()
                    : open
                            .rows(
                                    "SELECT pg_catalog.format_type(pg_catalog.unnest(parameter_types), -1) AS name FROM pg_catalog.pg_prepared_statements WHERE name = '"
                                            + PREPARED + "'")
                            .stream()
                            .map(row -> row.text("name"))
                            .toList();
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

    private static List<String> guessedTypes(Call call) {
        return call.parameters().stream()
                .map(value -> value.orElse(""))
                .map(value -> value.matches("-?\\d{1,9}")
                        ? "int"
                        : value.matches("-?\\d{1,18}")
                                ? "bigint"
                                : value.matches("-?\\d+\\.\\d+")
                                        ? "numeric"
                                        : value.matches("\\d{4}-\\d\\d-\\d\\d( \\d.*)?")
                                                ? "timestamptz"
                                                : value.matches("[tf]") ? "bool" : "varchar")
                .toList();
    }

    private static String digestOf(Call call) {
        return "SELECT pg_catalog.count(*), pg_catalog.sum(pg_catalog.hashtextextended(pgahead_row::text, 0)) FROM ("
                + call.sql() + "\n) AS pgahead_row";
    }

    private String reason(Query query, SqlFailure failure) {
        if (failure.isTempFileLimit()) {
            return "it needs more than " + Units.size(tempFiles.bytes()) + " of temporary files"
                    + (tempFiles.settings().isEmpty()
                            ? ", which is the server's temp_file_limit"
                            : "; --max-temp raises that limit");
        }
        String said = limits.showValues() || failure.isOfNetwork()
                ? failure.said()
                : ValueFreeError.of(
                        failure.state(),
                        failure.said(),
                        query.calls().getFirst().sql());
        return (failure.isWriteRefused()
                        ? "it writes: "
                        : failure.isConflict()
                                ? "other sessions stood in its way " + TRIES + " times: "
                                : "it failed: ")
                + (failure.isConnectionLost() ? "the connection to the server was lost: " : "")
                + said;
    }
}
