package pgahead.tune;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.common.ResultFormat;
import pgahead.postgres.settings.Setting;
import pgahead.server.Masking;
import pgahead.server.ServerReport;
import pgahead.tune.advice.Advice;
import pgahead.tune.advice.Advisor;
import pgahead.tune.advice.CacheMix;
import pgahead.tune.advice.CostRatio;
import pgahead.tune.advice.Noise;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.CommandResult;
import pgahead.tune.profile.Machine;
import pgahead.tune.profile.ServerIdentity;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.TablespaceDisk;

/**
 * What {@code tune} prints and saves. Its fields are a promise to scripts, and to files that users have kept.
 *
 * @param warnings about the measurement
 * @param cacheHit the share that the advice is weighed for; empty if the cache's state is unknown
 * @param notes about this advice
 * @param server the one through which it was measured
 * @param inForce on the running server that the advice is for
 * @param facts empty, like {@code pageCostByCacheHit}, only in results that were saved before it was added
 */
public record TuneResult(
        int format,
        String command,
        Machine machine,
        List<String> warnings,
        int pgVersion,
        Optional<Double> cacheHit,
        StorageProfile storage,
        List<CostRatio> costByCacheHit,
        List<Advice> advice,
        List<String> notes,
        List<TablespaceDisk> tablespaces,
        Optional<ServerIdentity> server,
        Optional<ServerReport> inForce,
        boolean currentIsDefault,
        Optional<ServerFacts> facts,
        Optional<List<Advisor.PageCost>> pageCostByCacheHit)
        implements CommandResult {
    public static final String COMMAND = "tune";

    public static TuneResult of(Measurement measured, ServerFacts facts, Optional<ServerReport> inForce) {
        List<TablespaceDisk> tablespaces = measured.tablespaces().orElse(List.of());
        Advisor.Result advised = Advisor.advise(measured.storage(), measured.machine(), tablespaces, facts);
        CacheMix cache = CacheMix.of(facts, measured.storage());
        return new TuneResult(
                ResultFormat.CURRENT,
                COMMAND,
                measured.machine(),
                measured.warnings(),
                facts.version(),
                Optional.of(cache.hitShare()).filter(_ -> cache.kind() != CacheMix.Kind.UNKNOWN),
                measured.storage(),
                CostRatio.table(measured.storage(), facts.cacheHit()),
                advised.advice(),
                Stream.of(
                                facts.caveats(),
                                Masking.notes(
                                        inForce.map(ServerReport::overrides).orElse(List.of()), advised.advice()),
                                advised.notes())
                        .flatMap(List::stream)
                        .toList(),
                tablespaces,
                measured.server(),
                inForce,
                facts.origin() == ServerFacts.Origin.DEFAULTS,
                Optional.of(facts),
                Optional.of(advised.pageCosts()));
    }

    TuneResult withNote(String note) {
        return new TuneResult(
                format,
                command,
                machine,
                warnings,
                pgVersion,
                cacheHit,
                storage,
                costByCacheHit,
                advice,
                Stream.concat(Stream.of(note), notes.stream()).toList(),
                tablespaces,
                server,
                inForce,
                currentIsDefault,
                facts,
                pageCostByCacheHit);
    }

    /** What limits all of the advice, and so goes at the top. */
    public List<String> cautions() {
        return Stream.of(
                        facts.flatMap(ServerFacts::versionAssumed)
                                .map(
                                        why -> "PostgreSQL " + pgVersion + " was assumed, as " + why
                                                + ". For another version give --pg-version, since settings differ between them."),
                        Noise.of(storage).warning().filter(_ -> storage.trusted() && facts.isPresent()))
                .flatMap(Optional::stream)
                .toList();
    }

    public List<String> notesAndWarnings() {
        return Stream.concat(notes.stream(), warnings.stream()).toList();
    }

    /** The server's own change of {@code random_page_cost}, if there is one. */
    Optional<Advice> pageCostChange() {
        return pageCostChange(advice);
    }

    static Optional<Advice> pageCostChange(List<Advice> advice) {
        return advice.stream()
                .filter(next -> next.name().equals(Setting.RANDOM_PAGE_COST.settingName())
                        && next.tablespace().isEmpty()
                        && next.changes())
                .findFirst();
    }
}
