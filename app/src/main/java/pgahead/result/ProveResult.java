package pgahead.result;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.common.ResultFormat;
import pgahead.prove.CandidateResult;
import pgahead.prove.PlanStudy;
import pgahead.prove.Proof;
import pgahead.prove.Search;
import pgahead.tune.advice.Advice;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.CommandResult;
import pgahead.tune.profile.Machine;
import pgahead.tune.profile.ServerIdentity;
import pgahead.tune.profile.StorageProfile;
import pgahead.workload.QueryFile;

/**
 * What {@code prove} prints and saves; docs/reference.md explains each field.
 *
 * @param machine the one that pgahead ran on, which with {@code server} need not be the server's
 */
public record ProveResult(
        int format,
        String command,
        Machine machine,
        List<String> warnings,
        boolean complete,
        boolean trusted,
        Setup setup,
        String verdict,
        Optional<String> winner,
        int rounds,
        List<Advice> advice,
        List<CandidateResult> candidates,
        List<Proof.QueryCheck> queries,
        List<QueryFile.LeftOut> leftOut,
        List<Search.Step> search,
        PlanStudy.Outcome planStudy,
        Optional<StorageProfile> storage,
        Optional<ServerIdentity> server,
        Optional<Boolean> currentIsDefault)
        implements CommandResult {

    public static final String COMMAND = "prove";

    /**
     * What was run.
     *
     * @param server its address, if it was not a scratch cluster
     * @param dataBytes of a scratch cluster's tables and indexes
     * @param score absent from older results, whose ratios are geometric means over the queries
     */
    public record Setup(
            int pgVersion,
            Optional<String> server,
            String workload,
            Optional<Long> dataBytes,
            int clients,
            Optional<Double> cacheHit,
            double seconds,
            Optional<Score> score) {}

    /** Ratios compare total times. In a total, a query's warm time has this share and its cold time the rest. */
    public record Score(double warmShare) {}

    public static ProveResult of(
            Proof.Outcome outcome,
            Setup setup,
            ServerFacts facts,
            Optional<ServerIdentity> server,
            Machine machine,
            Optional<StorageProfile> storage,
            List<String> warnings,
            List<QueryFile.LeftOut> leftOut) {
        return new ProveResult(
                ResultFormat.CURRENT,
                COMMAND,
                machine,
                Stream.concat(outcome.warnings().stream(), warnings.stream())
                        .distinct()
                        .toList(),
                outcome.complete(),
                outcome.trusted(),
                setup,
                outcome.verdict(),
                outcome.winner(),
                outcome.rounds(),
                outcome.advice(),
                outcome.candidates(),
                outcome.queries(),
                Stream.concat(leftOut.stream(), outcome.leftOut().stream()).toList(),
                outcome.search(),
                outcome.plans(),
                storage,
                server,
                Optional.of(facts.origin() == ServerFacts.Origin.DEFAULTS));
    }
}
