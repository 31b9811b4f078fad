package pgahead.tune;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Optional;
import pgahead.postgres.live.ServerSetting;
import pgahead.postgres.live.SettingOverride;

/** What {@code tune} learnt from a running server, beside its disk. */
public record ServerReport(
        @JsonProperty("version") int version,
        @JsonProperty("settings") List<ServerSetting> settings,
        @JsonProperty("overrides") List<SettingOverride> overrides,
        @JsonProperty("cache_hit_estimate") Optional<CacheHit> cacheHitEstimate,
        @JsonProperty("plan_changes") Optional<PlanChanges> planChanges) {

    public ServerReport withPlanChanges(Optional<PlanChanges> plans) {
        return new ServerReport(version, settings, overrides, cacheHitEstimate, plans);
    }
}
