package pgahead.advice;

import java.util.OptionalDouble;

/**
 * What advice may know of the server. Its current settings are taken to be its version's defaults.
 *
 * @param cacheHit the share of reads that memory serves; if empty, advice has to suit both a cold and a warm cache
 */
public record ServerFacts(int version, OptionalDouble cacheHit) {
    String current(Setting setting) {
        return setting.defaultIn(version);
    }

    Advice advise(Setting setting, Object value, String reason) {
        return new Advice(
                setting.settingName(),
                value.toString(),
                current(setting),
                "default",
                Advice.Scope.SERVER,
                setting.needsRestart(),
                reason);
    }

    Advice keep(Setting setting, String reason) {
        return advise(setting, current(setting), reason);
    }
}
