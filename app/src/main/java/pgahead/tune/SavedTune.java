package pgahead.tune;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import pgahead.host.Machine;
import pgahead.postgres.live.ServerIdentity;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.advice.ServerFactsBuilder;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.TablespaceDisk;

/** The parts of a saved result that advice is made from again. Only the measurement has to be there. */
public record SavedTune(
        @JsonProperty("machine") Machine machine,
        @JsonProperty("warnings") List<String> warnings,
        @JsonProperty("storage") StorageProfile storage,
        @JsonProperty("tablespaces") Optional<List<TablespaceDisk>> tablespaces,
        @JsonProperty("server") Optional<ServerIdentity> server,
        @JsonProperty("facts") Optional<ServerFacts> facts,
        @JsonProperty("in_force") Optional<ServerReport> inForce,
        @JsonProperty("pg_version") Optional<Integer> pgVersion,
        @JsonProperty("cache_hit") Optional<Double> cacheHit,
        @JsonProperty("current_is_default") Optional<Boolean> currentIsDefault,
        @JsonProperty("advice") Optional<List<Advice>> advice) {
    public SavedTune {
        warnings = List.copyOf(warnings);
        tablespaces = tablespaces.map(List::copyOf);
        advice = advice.map(List::copyOf);
        if (facts.isEmpty()) {
            facts = Optional.of(recoverFacts(
                    pgVersion.orElse(storage.scanVersion()),
                    inForce,
                    cacheHit,
                    currentIsDefault,
                    advice.orElse(List.of())));
        }
    }

    public Measurement measurement() {
        return new Measurement(machine, warnings, storage, tablespaces, server);
    }

    public ServerFacts serverFacts() {
        return facts.orElseThrow();
    }

    /** From a result that was saved before results held their facts. */
    private static ServerFacts recoverFacts(
            int version,
            Optional<ServerReport> inForce,
            Optional<Double> cacheHit,
            Optional<Boolean> currentIsDefault,
            List<Advice> advice) {
        // Its estimate of the cache hits was not measured, so only a share that the user gave is kept.
        Optional<Double> estimate =
                inForce.flatMap(ServerReport::cacheHitEstimate).map(CacheHit::share);
        ServerFactsBuilder facts = ServerFacts.of(
                        inForce.map(ServerReport::version).orElse(version))
                .givenCacheHit(cacheHit.filter(_ -> !cacheHit.equals(estimate)))
                .standby(advice.stream()
                        .anyMatch(next ->
                                next.setting().filter(Setting::isForRecovery).isPresent()));
        if (!currentIsDefault.orElse(true)) {
            facts.origin(inForce.isPresent() ? ServerFacts.Origin.SERVER : ServerFacts.Origin.FILES);
            advice.stream()
                    .filter(next -> next.scope() == Advice.Scope.SERVER)
                    .forEach(next -> facts.addSettings(next.name(), new InForce(next.current(), next.source())));
            inForce.ifPresent(report -> report.settings()
                    .forEach(next -> facts.addSettings(next.name(), new InForce(next.value(), next.source()))));
            advice.stream()
                    .filter(next ->
                            next.tablespace().isPresent() && next.source().equals("tablespace"))
                    .collect(Collectors.groupingBy(
                            next -> next.tablespace().orElseThrow(),
                            TreeMap::new,
                            Collectors.toMap(Advice::name, Advice::current)))
                    .forEach((name, options) -> facts.addTablespaces(new ServerFacts.Tablespace(name, options, false)));
        }
        return facts.build();
    }
}
