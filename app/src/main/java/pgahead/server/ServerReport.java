package pgahead.server;

import java.util.List;
import java.util.Optional;

/** What {@code tune} learnt from a running server, beside its disk. */
public record ServerReport(
        int version,
        List<ServerSetting> settings,
        List<Masking> overrides,
        Optional<CacheHit> cacheHitEstimate,
        Optional<PlanChanges> planChanges) {
    public ServerReport {
        settings = List.copyOf(settings);
        overrides = List.copyOf(overrides);
    }

    public ServerReport withPlanChanges(Optional<PlanChanges> plans) {
        return new ServerReport(version, settings, overrides, cacheHitEstimate, plans);
    }
}
