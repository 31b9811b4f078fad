package pgahead.prove.result;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.host.Machine;
import pgahead.measure.Ratio;
import pgahead.postgres.live.ServerIdentity;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.testbed.Testbed;
import pgahead.postgres.workload.QueryFile;
import pgahead.result.CommandResult;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Checks;

/**
 * The facts that {@code prove} found; docs/reference.md explains each field. {@code output} adds the sentences: the verdict, the
 * warnings that follow from these facts, and the reasons in {@code advice}.
 *
 * @param machine the one that pgahead ran on, which with {@code server} need not be the server's
 * @param warnings of reading the input, reaching the server and measuring the disk
 * @param winner empty if no query could be timed, or the runs cannot be trusted
 * @param tuneAdvice the changes that tune advised, whatever became of them
 * @param queries those that were timed, in the order of each candidate's
 * @param notTimed those for which there was no time
 * @param interrupted by a signal or a failure
 * @param versionAssumed whether a scratch cluster had the version that happened to be installed, which production may not have
 * @param shortened the phases that there was no time to finish
 */
@RecordBuilder
@RecordBuilder.Options(useImmutableCollections = true)
public record ProveResult(
        @JsonProperty("format") int format,
        @JsonProperty("command") String command,
        @JsonProperty("machine") Machine machine,
        @JsonProperty("notes") List<String> warnings,
        @JsonProperty("complete") boolean complete,
        @JsonProperty("trusted") boolean trusted,
        @JsonProperty("setup") Setup setup,
        @JsonProperty("outcome") Outcome outcome,
        @JsonProperty("outcome_cause") Optional<Outcome.Cause> cause,
        @JsonProperty("winner") Optional<String> winner,
        @JsonProperty("rounds") int rounds,
        @JsonProperty("advice") List<Advice> advice,
        @JsonProperty("tune_advice") List<Advice> tuneAdvice,
        @JsonProperty("candidates") List<CandidateResult> candidates,
        @JsonProperty("queries") List<QueryCheck> queries,
        @JsonProperty("not_timed") List<NotTimed> notTimed,
        @JsonProperty("left_out") List<QueryFile.LeftOut> leftOut,
        @JsonProperty("interrupted") boolean interrupted,
        @JsonProperty("shortened") List<Phase> shortened,
        @JsonProperty("refused_methods") List<RefusedMethod> refusedMethods,
        @JsonProperty("search") List<SearchStep> search,
        @JsonProperty("plan_study") PlanStudyResult planStudy,
        @JsonProperty("storage") Optional<StorageProfile> storage,
        @JsonProperty("server") Optional<ServerIdentity> server,
        @JsonProperty("current_is_default") boolean currentIsDefault,
        @JsonProperty("version_assumed") boolean versionAssumed,
        @JsonProperty("change_request") Optional<ChangeRequest> changeRequest)
        implements CommandResult {

    public static final String COMMAND = "prove";

    public ProveResult {
        List<String> timed = queries.stream().map(QueryCheck::name).toList();
        if (!candidates.stream()
                .allMatch(candidate -> candidate.queries().stream()
                        .map(CandidateResult.QueryResult::name)
                        .toList()
                        .equals(timed))) {
            throw new IllegalArgumentException("each of candidates must have the same queries as queries");
        }
        Optional<CandidateResult> best = candidates.stream()
                .filter(candidate -> winner.equals(Optional.of(candidate.name())))
                .findFirst();
        if (winner.isPresent() != best.isPresent() || (!timed.isEmpty() && candidates.isEmpty())) {
            throw new IllegalArgumentException("candidates lacks the winner");
        }
        boolean isFaster =
                best.flatMap(CandidateResult::overall).filter(Ratio::faster).isPresent();
        if ((outcome == Outcome.PROVED)
                != (isFaster
                        || changeRequest.stream()
                                .flatMap(request -> request.pinned().stream())
                                .anyMatch(
                                        item -> item.pin().orElseThrow().ratio().faster()))) {
            throw new IllegalArgumentException("outcome must be proved just where the winner or a pin was faster");
        }
        if (!isFaster && advice.stream().anyMatch(Advice::changes)) {
            throw new IllegalArgumentException("advice changes a setting, although outcome is " + outcome);
        }
        if (cause.isPresent() != (outcome == Outcome.UNPROVED || outcome == Outcome.NOT_TESTED)) {
            throw new IllegalArgumentException("outcome_cause does not fit outcome");
        }
        List<String> known = Stream.concat(timed.stream(), notTimed.stream().map(NotTimed::name))
                .toList();
        if (changeRequest.stream()
                .flatMap(request -> request.queries().stream())
                .anyMatch(item -> !known.contains(item.name()))) {
            throw new IllegalArgumentException("change_request names a query that the result does not have");
        }
    }

    /**
     * What was run.
     *
     * @param server its address, if it was a running server
     * @param copy its directory, if it was a stopped copy
     * @param dataBytes of a scratch cluster's tables and indexes
     */
    public record Setup(
            @JsonProperty("pg_version") int pgVersion,
            @JsonProperty("server") Optional<String> server,
            @JsonProperty("workload") String workload,
            @JsonProperty("data_bytes") Optional<Long> dataBytes,
            @JsonProperty("clients") int clients,
            @JsonProperty("cache_hit") Optional<Double> cacheHit,
            @JsonProperty("seconds") double seconds,
            @JsonProperty("score") Score score,
            @JsonProperty("copy") Optional<String> copy) {}

    /** Ratios compare total times. In a total, a query's warm time has this share and its cold time the rest. */
    public record Score(
            @JsonProperty("warm_share") double warmShare,
            @JsonProperty("basis") Optional<String> basis) {
        public Score {
            Checks.share("warm_share", warmShare);
        }
    }

    /** With {@code ties}, its rows differ only in which of those that sort alike come before its LIMIT. */
    public record QueryCheck(
            @JsonProperty("name") String name,
            @JsonProperty("sql") String sql,
            @JsonProperty("rows") Testbed.Rows rows,
            @JsonProperty("ties") boolean ties) {}

    public record NotTimed(
            @JsonProperty("name") String name,
            @JsonProperty("sql") String sql) {}

    /** A value of {@code io_method} with which the server did not start, and what it said. */
    public record RefusedMethod(
            @JsonProperty("io_method") String method,
            @JsonProperty("message") String message) {}

    public enum Phase {
        SEARCH,
        PLAN_STUDY,
        PINS;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    public ProveResult withAdvice(List<Advice> explained) {
        return ProveResultBuilder.builder(this).advice(explained).build();
    }

    public Optional<CandidateResult> candidate(String name) {
        return candidates.stream()
                .filter(candidate -> candidate.name().equals(name))
                .findFirst();
    }
}
