package pgahead.tune.advice;

import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import pgahead.postgres.settings.Setting;

/**
 * What advice may know of the server.
 *
 * @param cacheHit the share of reads that memory serves; if empty, advice has to suit both a cold and a warm cache
 * @param inForce what was read from the server; any other setting is taken to be at its version's default
 * @param ioUringProved whether the server is known to start with io_uring
 */
public record ServerFacts(
        int version,
        OptionalDouble cacheHit,
        Map<Setting, InForce> inForce,
        Map<String, Map<Setting, String>> tablespaceOptions,
        boolean ioUringProved,
        boolean standby) {
    /** The source is {@code default}, {@code file:line}, or the server's own word for it. */
    public record InForce(String value, String source) {}

    public ServerFacts(int version, OptionalDouble cacheHit) {
        this(version, cacheHit, Map.of(), Map.of(), false, false);
    }

    /** For a server that is a standby, or that the user says will be one. */
    public ServerFacts asStandbyIf(boolean condition) {
        return new ServerFacts(version, cacheHit, inForce, tablespaceOptions, ioUringProved, standby || condition);
    }

    public ServerFacts withIoUringProved() {
        return new ServerFacts(version, cacheHit, inForce, tablespaceOptions, true, standby);
    }

    public String current(Setting setting) {
        return now(setting).value();
    }

    public Advice advise(Setting setting, Object value, String reason) {
        return new Advice(
                setting.settingName(),
                value.toString(),
                current(setting),
                now(setting).source(),
                Advice.Scope.SERVER,
                Optional.empty(),
                setting.needsRestart(),
                reason);
    }

    Advice keep(Setting setting, String reason) {
        return advise(setting, current(setting), reason);
    }

    private InForce now(Setting setting) {
        return inForce.getOrDefault(setting, new InForce(setting.defaultIn(version), "default"));
    }
}
