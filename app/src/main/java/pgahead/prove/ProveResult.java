package pgahead.prove;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Optional;
import pgahead.host.Machine;
import pgahead.postgres.live.ServerIdentity;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.testbed.Testbed;
import pgahead.postgres.workload.QueryFile;
import pgahead.result.CommandResult;
import pgahead.tune.profile.StorageProfile;

/**
 * What {@code prove} prints and saves; docs/reference.md explains each field.
 *
 * @param machine the one that pgahead ran on, which with {@code server} need not be the server's
 */
@RecordBuilder
public record ProveResult(
        @JsonProperty("format") int format,
        @JsonProperty("command") String command,
        @JsonProperty("machine") Machine machine,
        @JsonProperty("warnings") List<String> warnings,
        @JsonProperty("complete") boolean complete,
        @JsonProperty("trusted") boolean trusted,
        @JsonProperty("setup") Setup setup,
        @JsonProperty("verdict") String verdict,
        @JsonProperty("winner") Optional<String> winner,
        @JsonProperty("rounds") int rounds,
        @JsonProperty("advice") List<Advice> advice,
        @JsonProperty("candidates") List<CandidateResult> candidates,
        @JsonProperty("queries") List<QueryCheck> queries,
        @JsonProperty("left_out") List<QueryFile.LeftOut> leftOut,
        @JsonProperty("search") List<Search.Step> search,
        @JsonProperty("plan_study") PlanStudy.Outcome planStudy,
        @JsonProperty("storage") Optional<StorageProfile> storage,
        @JsonProperty("server") Optional<ServerIdentity> server,
        @JsonProperty("current_is_default") Optional<Boolean> currentIsDefault,
        @JsonProperty("change_request") Optional<ChangeRequest> changeRequest)
        implements CommandResult {

    public static final String COMMAND = "prove";

    /**
     * What was run.
     *
     * @param server its address, if it was a running server
     * @param copy its directory, if it was a stopped copy
     * @param dataBytes of a scratch cluster's tables and indexes
     * @param score absent from older results, whose ratios are geometric means over the queries
     */
    public record Setup(
            @JsonProperty("pg_version") int pgVersion,
            @JsonProperty("server") Optional<String> server,
            @JsonProperty("workload") String workload,
            @JsonProperty("data_bytes") Optional<Long> dataBytes,
            @JsonProperty("clients") int clients,
            @JsonProperty("cache_hit") Optional<Double> cacheHit,
            @JsonProperty("seconds") double seconds,
            @JsonProperty("score") Optional<Score> score,
            @JsonProperty("copy") Optional<String> copy) {}

    /** Ratios compare total times. In a total, a query's warm time has this share and its cold time the rest. */
    public record Score(
            @JsonProperty("warm_share") double warmShare,
            @JsonProperty("basis") Optional<String> basis) {}

    public record QueryCheck(
            @JsonProperty("name") String name,
            @JsonProperty("sql") String sql,
            @JsonProperty("rows") Testbed.Rows rows) {}
}
