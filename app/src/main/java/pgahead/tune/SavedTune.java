package pgahead.tune;

import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.server.CacheHit;
import pgahead.server.ServerReport;
import pgahead.tune.advice.Advice;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.Machine;
import pgahead.tune.profile.ServerIdentity;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.TablespaceDisk;

/** The parts of a saved result that advice is made from again. Only the measurement has to be there. */
public record SavedTune(
        Machine machine,
        List<String> warnings,
        StorageProfile storage,
        Optional<List<TablespaceDisk>> tablespaces,
        Optional<ServerIdentity> server,
        Optional<ServerFacts> facts,
        Optional<ServerReport> inForce,
        Optional<Integer> pgVersion,
        Optional<Double> cacheHit,
        Optional<Boolean> currentIsDefault,
        Optional<List<Advice>> advice) {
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
        ServerFacts.Builder facts = ServerFacts.of(
                        inForce.map(ServerReport::version).orElse(version))
                .givenCacheHit(cacheHit.filter(_ -> !cacheHit.equals(estimate)))
                .standbyIf(advice.stream()
                        .anyMatch(next -> Setting.named(next.name())
                                .filter(Setting::isForRecovery)
                                .isPresent()));
        if (!currentIsDefault.orElse(true)) {
            facts.origin(inForce.isPresent() ? ServerFacts.Origin.SERVER : ServerFacts.Origin.FILES);
            advice.stream()
                    .filter(next -> next.scope() == Advice.Scope.SERVER)
                    .forEach(next -> facts.setting(next.name(), new InForce(next.current(), next.source())));
            inForce.ifPresent(report -> report.settings()
                    .forEach(next -> facts.setting(next.name(), new InForce(next.value(), next.source()))));
            advice.stream()
                    .filter(next ->
                            next.tablespace().isPresent() && next.source().equals("tablespace"))
                    .collect(Collectors.groupingBy(
                            next -> next.tablespace().orElseThrow(),
                            TreeMap::new,
                            Collectors.toMap(Advice::name, Advice::current)))
                    .forEach((name, options) -> facts.tablespace(new ServerFacts.Tablespace(name, options, false)));
        }
        return facts.build();
    }
}
