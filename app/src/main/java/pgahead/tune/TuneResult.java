package pgahead.tune;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.host.Machine;
import pgahead.postgres.live.ServerIdentity;
import pgahead.postgres.live.SettingOverride;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.Setting;
import pgahead.result.CommandResult;
import pgahead.result.ResultFormat;
import pgahead.tune.advice.Advisor;
import pgahead.tune.advice.CacheMix;
import pgahead.tune.advice.CostRatio;
import pgahead.tune.advice.Noise;
import pgahead.tune.advice.ServerFacts;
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
 */
@RecordBuilder
public record TuneResult(
        @JsonProperty("format") int format,
        @JsonProperty("command") String command,
        @JsonProperty("machine") Machine machine,
        @JsonProperty("warnings") List<String> warnings,
        @JsonProperty("pg_version") int pgVersion,
        @JsonProperty("cache_hit") Optional<Double> cacheHit,
        @JsonProperty("storage") StorageProfile storage,
        @JsonProperty("cost_by_cache_hit") List<CostRatio> costByCacheHit,
        @JsonProperty("advice") List<Advice> advice,
        @JsonProperty("notes") List<String> notes,
        @JsonProperty("tablespaces") List<TablespaceDisk> tablespaces,
        @JsonProperty("server") Optional<ServerIdentity> server,
        @JsonProperty("in_force") Optional<ServerReport> inForce,
        @JsonProperty("current_is_default") boolean currentIsDefault,
        @JsonProperty("facts") ServerFacts facts,
        @JsonProperty("page_cost_by_cache_hit") List<Advisor.PageCost> pageCostByCacheHit)
        implements CommandResult {
    public static final String COMMAND = "tune";

    public TuneResult {
        warnings = List.copyOf(warnings);
        costByCacheHit = List.copyOf(costByCacheHit);
        advice = List.copyOf(advice);
        notes = List.copyOf(notes);
        tablespaces = List.copyOf(tablespaces);
        pageCostByCacheHit = List.copyOf(pageCostByCacheHit);
        if (!storage.trusted() && !advice.isEmpty()) {
            throw new IllegalArgumentException("it has advice, although its measurement is not trusted");
        }
    }

    /** Of the whole result. The headline, the next step and the exit status all go by it. */
    @JsonProperty(value = "outcome", access = JsonProperty.Access.READ_ONLY)
    public Advice.Kind outcome() {
        if (!storage.trusted()) {
            return Advice.Kind.NOT_MEASURED;
        }
        return advice.stream().anyMatch(Advice::changes) ? Advice.Kind.CHANGE : Advice.Kind.KEEP;
    }

    public static TuneResult of(Measurement measured, ServerFacts facts, Optional<ServerReport> inForce) {
        List<TablespaceDisk> tablespaces = measured.tablespaces().orElse(List.of());
        Advisor.Result advised = Advisor.advise(measured.storage(), measured.machine(), tablespaces, facts);
        CacheMix cache = CacheMix.of(facts, measured.storage());
        return TuneResultBuilder.builder()
                .format(ResultFormat.CURRENT)
                .command(COMMAND)
                .machine(measured.machine())
                .warnings(measured.warnings())
                .pgVersion(facts.version())
                .cacheHit(Optional.of(cache.hitShare()).filter(_ -> cache.kind() != CacheMix.Kind.UNKNOWN))
                .storage(measured.storage())
                .costByCacheHit(CostRatio.table(measured.storage(), facts.givenCacheHit()))
                .advice(advised.advice())
                .notes(Stream.of(
                                facts.caveats(),
                                SettingOverride.notes(
                                        inForce.map(ServerReport::overrides).orElse(List.of()), advised.advice()),
                                advised.notes())
                        .flatMap(List::stream)
                        .toList())
                .tablespaces(tablespaces)
                .server(measured.server())
                .inForce(inForce)
                .currentIsDefault(facts.origin() == ServerFacts.Origin.DEFAULTS)
                .facts(facts)
                .pageCostByCacheHit(advised.pageCosts())
                .build();
    }

    TuneResult withNote(String note) {
        return TuneResultBuilder.builder(this)
                .notes(Stream.concat(Stream.of(note), notes.stream()).toList())
                .build();
    }

    /** What limits all of the advice, and so goes at the top. */
    public List<String> cautions() {
        return Stream.of(
                        facts.versionAssumed()
                                .map(
                                        why -> "PostgreSQL " + pgVersion + " was assumed, as " + why
                                                + ". Give --pg-version to get all of the advice for yours: until then, what to paste has the settings that some versions lack as comments."),
                        Noise.of(storage).warning().filter(_ -> storage.trusted()))
                .flatMap(Optional::stream)
                .toList();
    }

    public List<String> notesAndWarnings() {
        return Stream.concat(notes.stream(), warnings.stream()).toList();
    }

    /** The server's own change of {@code random_page_cost}, if there is one. */
    static Optional<Advice> pageCostChange(List<Advice> advice) {
        return advice.stream()
                .filter(next -> next.name().equals(Setting.RANDOM_PAGE_COST.settingName())
                        && next.tablespace().isEmpty()
                        && next.changes())
                .findFirst();
    }
}
