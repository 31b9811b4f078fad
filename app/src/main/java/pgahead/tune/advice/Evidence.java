package pgahead.tune.advice;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import pgahead.host.Machine;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.TablespaceDisk;

/**
 * What a rule decides from.
 *
 * @param otherDisks under tablespaces; they matter to settings that the whole server shares
 * @param changed the values that earlier rules have advised
 */
record Evidence(
        StorageProfile storage,
        Machine machine,
        List<TablespaceDisk> otherDisks,
        ServerFacts server,
        Map<Setting, String> changed) {
    Evidence {
        changed = Map.copyOf(changed);
    }

    int version() {
        return server.version();
    }

    int currentNumber(Setting setting) {
        return Integer.parseInt(server.current(setting));
    }

    /** The value once the advice so far is followed. */
    String planned(Setting setting) {
        return changed.getOrDefault(setting, server.current(setting));
    }

    int plannedNumber(Setting setting) {
        return Integer.parseInt(planned(setting));
    }

    Scan.Method currentMethod() {
        return method(server.current(Setting.IO_METHOD));
    }

    Scan.Method plannedMethod() {
        return method(planned(Setting.IO_METHOD));
    }

    Noise noise() {
        return Noise.of(storage);
    }

    ScanTable scans() {
        return new ScanTable(storage.scans());
    }

    CacheMix cache() {
        return CacheMix.of(server, storage);
    }

    /** Why nothing can be said about reading ahead, if so. */
    Optional<Outcome> withoutDepthCurve() {
        boolean cappedByUser =
                storage.lowerBound() && storage.conditions().via().isEmpty();
        return cappedByUser || storage.depthCurve().size() < 2
                ? Optional.of(new Outcome.NotMeasured(
                        "The disk could not be given enough reads at once to show what it can do."))
                : Optional.empty();
    }

    /** As if this were the only disk. */
    Evidence on(StorageProfile disk, ServerFacts facts) {
        return new Evidence(disk, machine, List.of(), facts, changed);
    }

    private Scan.Method method(String name) {
        return Setting.IO_METHOD.existsIn(version())
                ? Scan.Method.valueOf(name.toUpperCase(Locale.ROOT))
                : Scan.Method.SYNC;
    }
}
