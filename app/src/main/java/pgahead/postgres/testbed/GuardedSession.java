package pgahead.postgres.testbed;

import java.io.Closeable;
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
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.client.Plan;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.PinSettings;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.ValueFreeError;
import pgahead.util.Io;
import pgahead.util.Units;
import tools.jackson.databind.JsonNode;

/**
 * Runs the user's queries so that they cannot harm the server: each in a read-only transaction that is rolled back, with
 * limits on its time, its waits, its idling and its temporary files.
 */
public final class GuardedSession implements AutoCloseable {
    /**
     * What the user allows.
     *
     * @param functions by name, though they may change the server
     * @param application what its sessions are like
     */
    public record Limits(
            long tempBytes, Set<String> functions, boolean showValues, ApplicationSession.Given application) {}

    private static final Duration PLANNING_TIME = Duration.ofSeconds(30);
    private static final int MAX_FETCHED_ROWS = 100;
    private static final int TRIES = 5;
    private static final Duration PAUSE = Duration.ofSeconds(1);

    private final Io.Supplier<Session> connect;
    private final Limits limits;
    private final TempFileLimit tempFiles;
    private final String explainOptions;
    private final Map<String, String> guards;
    private final ApplicationSession application;
    private final CallStatements statements = new CallStatements();

    /** Those that their logged role may not run. It has probably become another, by a SET ROLE that was too quick to be logged. */
    private final Set<Query> withoutTheirRoles = new HashSet<>();

    /** Those that call functions with queries of their own, whose plans a backend keeps whatever is set later. */
    private final Set<Query> keepingPlans = new HashSet<>();

    private final int version;
    private final boolean hasAdvice;

    private volatile @Nullable Session session;
    private volatile boolean abandoned;

    public GuardedSession(Io.Supplier<Session> connect, LiveServer server, Limits limits) throws IOException {
        this.connect = connect;
        this.limits = limits;
        application = new ApplicationSession(server, limits.application());
        version = server.version();
        hasAdvice = server.setting(StoredPin.ADVICE_SETTING).isPresent();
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
        try {
            return vetAsItIs(query);
        } catch (UnfitQuery unfit) {
            if (!unfit.lacksRight || query.use().orElseThrow().roles().isEmpty() || !withoutTheirRoles.add(query)) {
                throw unfit;
            }
            return vetAsItIs(query);
        }
    }

    private boolean vetAsItIs(Query query) throws IOException {
        boolean hidesQueries = false;
        Set<List<Object>> scopes = new HashSet<>();
        for (Call call :
                query.calls().stream().filter(next -> scopes.add(next.scope())).toList()) {
            hidesQueries |= guarded(
                    query,
                    call,
                    PLANNING_TIME,
                    Settings.NONE,
                    open -> FunctionCheck.require(open, query, limits.functions()));
            // EXPLAIN ANALYZE would carry out a SELECT INTO even here. A subquery takes only what merely reads.
            guarded(
                    query,
                    call,
                    PLANNING_TIME,
                    Settings.NONE,
                    open -> statements.prepare(open, query, call, digestOf(call.sql())));
            plan(query, call, Settings.NONE);
        }
        if (hidesQueries) {
            keepingPlans.add(query);
        }
        return hidesQueries;
    }

    /** For questions to the catalogs about the query. */
    <T> T lookUp(Query query, Io.Function<Session, T> work) throws IOException {
        return guarded(query, query.calls().getFirst(), PLANNING_TIME, Settings.NONE, work);
    }

    int version() {
        return version;
    }

    /** Those that the server works out. */
    List<String> typesOf(Query query, Call call) throws IOException {
        return guarded(query, call, PLANNING_TIME, Settings.NONE, open -> statements.inferredTypes(open, query, call));
    }

    CallStatements statements() {
        return statements;
    }

    /** With its estimates. */
    JsonNode plan(Query query, Call call, Settings settings) throws IOException {
        return explain(query, call, settings, "COSTS").path("Plan");
    }

    JsonNode explain(Query query, Call call, Settings settings, String options) throws IOException {
        return guarded(
                query,
                call,
                PLANNING_TIME,
                settings,
                open -> statements.withStatement(
                        open, query, call, statement -> Plan.explain(open, options, statement)));
    }

    /** What EXPLAIN ANALYZE reports; empty if it reached the limit. */
    Optional<JsonNode> run(Query query, Call call, Settings settings, Duration limit) throws IOException {
        return guarded(query, call, limit, settings, open -> {
            try {
                return statements.withStatement(open, query, call, execute -> {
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
        return guarded(query, limit.dividedBy(settings.size()), open -> {
            try {
                List<String> digests = new ArrayList<>();
                for (Settings next : settings) {
                    open.execute("SAVEPOINT pgahead_candidate");
                    enter(open, query, call, next);
                    digests.add(statements.withCall(
                            open,
                            query,
                            call,
                            digestOf(call.sql()),
                            execute -> open.rows(execute).getFirst().shown().toString()));
                    open.execute("ROLLBACK TO pgahead_candidate");
                }
                return digests;
            } catch (SqlFailure failure) {
                failure.throwIfConnectionLost();
                return List.of();
            }
        });
    }

    /** For a script's {@code \gset}. It must have been vetted. */
    Optional<Row> lastRow(Query query) throws IOException {
        Call call = query.calls().getFirst();
        return lookUp(
                        query,
                        open -> statements.withCall(
                                open,
                                query,
                                call,
                                "SELECT * FROM (" + call.sql() + "\n) AS pgahead_row LIMIT " + MAX_FETCHED_ROWS,
                                open::rows))
                .stream()
                .reduce((_, later) -> later);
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

    private <T> T guarded(Query query, Call call, Duration limit, Settings settings, Io.Function<Session, T> work)
            throws IOException {
        return guarded(query, limit, open -> {
            enter(open, query, call, settings);
            return work.apply(open);
        });
    }

    /** As on the server: a candidate's settings, under the application's own, under a pin. */
    private void enter(Session open, Query query, Call call, Settings settings) throws IOException {
        if (!hasAdvice && settings.pin().keySet().stream().anyMatch(name -> name.startsWith("pg_plan_advice."))) {
            // A copy preloads nothing.
            open.execute("LOAD 'pg_plan_advice'");
        }
        if (keepingPlans.contains(query)) {
            open.execute("DISCARD PLANS");
        }
        open.setLocal(settings.byName());
        application.enter(open, call, !withoutTheirRoles.contains(query));
        Map<String, String> last = new HashMap<>(settings.pin());
        if (!query.use().orElseThrow().prepared()) {
            last.put(PinSettings.PLAN_CACHE_MODE, "force_custom_plan");
        }
        open.setLocal(last);
    }

    private <T> T guarded(Query query, Duration limit, Io.Function<Session, T> work) throws IOException {
        for (int tries = 1; ; tries++) {
            Session open = open();
            try {
                return open.rolledBack(true, limit, () -> {
                    open.setLocal(guards);
                    return keepingPlans.contains(query) ? leavingNoPlans(open, work) : work.apply(open);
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
                    throw new UnfitQuery(reason(query, failure), failure.isPermissionDenied());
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

    /** Behind a pooler, the application would inherit them. */
    private static <T> T leavingNoPlans(Session open, Io.Function<Session, T> work) throws IOException {
        open.execute("SAVEPOINT pgahead_plans");
        try (Closeable _ = () -> {
            open.execute("ROLLBACK TO pgahead_plans");
            open.execute("DISCARD PLANS");
        }) {
            return work.apply(open);
        }
    }

    static String digestOf(String sql) {
        return "SELECT pg_catalog.count(*), pg_catalog.sum(pg_catalog.hashtextextended(pgahead_row::text, 0)) FROM ("
                + sql + "\n) AS pgahead_row";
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
