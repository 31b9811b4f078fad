package pgahead.tune.advice;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import pgahead.host.Machine;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.DepthPoint;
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
    /** Two points are too few to tell a level curve from one bad trial. */
    private static final int LEAST_TELLING_DEPTH = 4;

    /** Twice the reads at once that give less than this factor have found the disk's limit. */
    private static final double LEVEL = 1.3;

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

    /** For a rule about reading ahead. A curve that ends while it rises can show a gain, but not that there is none. */
    Outcome byDepthCurve(Supplier<Outcome> rule) {
        boolean cappedByUser =
                storage.lowerBound() && storage.conditions().via().isEmpty();
        if (cappedByUser || storage.depthCurve().size() < 2) {
            return new Outcome.NotMeasured("How many reads the disk serves at once is not known.");
        }
        Outcome outcome = rule.get();
        return outcome instanceof Outcome.Keep && !showsDisksLimit()
                ? new Outcome.NotMeasured("The disk was measured with no more than "
                        + storage.depthCurve().getLast().depth() + " reads at once, which does not show its limit.")
                : outcome;
    }

    /** A probe of files goes on until reads only queue. One through SQL may run out of pages, connections or time before that. */
    boolean showsDisksLimit() {
        DepthPoint last = storage.depthCurve().getLast();
        return !storage.lowerBound()
                || (last.depth() >= LEAST_TELLING_DEPTH
                        && storage.depthCurve().stream()
                                .anyMatch(point ->
                                        2 * point.depth() <= last.depth() && LEVEL * point.iops() > last.iops()));
    }

    /** As if this were the only disk. */
    Evidence on(StorageProfile disk) {
        return new Evidence(disk, machine, List.of(), server, changed);
    }

    Stream<StorageProfile> allDisks() {
        return Stream.concat(Stream.of(storage), otherDisks.stream().map(TablespaceDisk::storage));
    }

    private Scan.Method method(String name) {
        return Setting.IO_METHOD.existsIn(version())
                ? Scan.Method.valueOf(name.toUpperCase(Locale.ROOT))
                : Scan.Method.SYNC;
    }
}
