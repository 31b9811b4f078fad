package pgahead.tune.advice;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import pgahead.baseline.Rules;
import pgahead.common.Units;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.Machine;
import pgahead.tune.profile.StorageProfile;

/** Turns measurements into settings. A pure function: the same profile and facts always give the same advice. */
public final class Advisor {
    /** The notes say what the user should know about the advice, beyond each setting's reason. */
    public record Outcome(List<CostRatio> costByCacheHit, List<Advice> advice, List<String> notes) {}

    /** The rest is for connections, sorts and the system. */
    private static final double CACHE_SHARE_OF_MEMORY = 0.75;

    private static final long MAX_CACHE_BYTES = 16_383 * Units.GB;

    private Advisor() {}

    public static Outcome advise(StorageProfile storage, Machine machine, ServerFacts server) {
        List<CostRatio> ratios = CostRatio.table(storage, server.cacheHit());
        if (!storage.trusted()) {
            return new Outcome(ratios, List.of(), List.of());
        }
        ScanAdvisor scans = new ScanAdvisor(storage, server);
        List<Advice> advice = new ArrayList<>();
        List<String> notes = new ArrayList<>();
        advice.add(PageCostAdvisor.advise(storage, scans.coldPageTimes(), server));
        if (scans.canAdvise()) {
            advice.addAll(scans.advise());
            scans.ioUringNote().ifPresent(notes::add);
            if (Rules.of(storage.scanVersion(), false) != Rules.of(server.version(), false)) {
                notes.add("The scans followed the rules of PostgreSQL " + storage.scanVersion()
                        + ", so concurrency advice for " + server.version()
                        + " is approximate; measure again with --pg-version " + server.version() + ".");
            }
        } else if (CurveAdvisor.canAdvise(storage)) {
            advice.addAll(CurveAdvisor.advise(storage, server));
        }
        cacheSize(machine, server).ifPresent(advice::add);
        if (server.standby()) {
            RecoveryAdvisor.extend(advice, storage, machine, server);
            notes.add(RecoveryAdvisor.note(storage, server));
        }
        readAhead(storage, machine).ifPresent(advice::add);
        return new Outcome(ratios, advice, notes);
    }

    private static Optional<Advice> cacheSize(Machine machine, ServerFacts server) {
        long memoryBytes = machine.usableMemoryBytes();
        long wantedBytes = Math.min(MAX_CACHE_BYTES, (long) (CACHE_SHARE_OF_MEMORY * memoryBytes));
        long unitBytes = wantedBytes >= 8 * Units.GB ? Units.GB : Units.MB;
        if (wantedBytes < unitBytes) {
            return Optional.empty();
        }
        String basis = memoryBytes < machine.memoryBytes() ? "the cgroup's limit of " : "this machine's ";
        return Optional.of(server.advise(
                Setting.EFFECTIVE_CACHE_SIZE,
                Units.exactSize(wantedBytes / unitBytes * unitBytes),
                Units.percent(CACHE_SHARE_OF_MEMORY) + " of " + basis + Units.size(memoryBytes) + "."));
    }

    private static Optional<Advice> readAhead(StorageProfile storage, Machine machine) {
        if (storage.lowerBound()
                || storage.byReadAhead().isEmpty()
                || machine.readAheadKb().isEmpty()
                || machine.readAheadFile().isEmpty()) {
            return Optional.empty();
        }
        NavigableMap<Integer, Double> secondsPerMb = new TreeMap<>();
        storage.byReadAhead().forEach(point -> secondsPerMb.put(point.kb(), 1 / point.mbPerS()));
        int currentKb = Math.toIntExact(machine.readAheadKb().get());
        // As scans are, windows are compared by their quiet rounds: here the upper quartile, which cannot pass the
        // peak.
        NavigableMap<Integer, Double> quietSecondsPerMb = new TreeMap<>();
        storage.byReadAhead()
                .forEach(point -> quietSecondsPerMb.put(
                        point.kb(), 1 / Math.min(storage.peakMbPerS(), point.mbPerS() * (1 + point.spread() / 2))));
        int leastKb = Choice.leastNearBest(quietSecondsPerMb);
        Map.Entry<Integer, Double> now = secondsPerMb.floorEntry(currentKb);
        double nowMbPerS = now == null ? Units.BLOCK_BYTES / storage.sequentialReadUs() : 1 / now.getValue();
        double thenMbPerS = 1 / secondsPerMb.getOrDefault(leastKb, Double.NaN);
        boolean raise = leastKb > currentKb && thenMbPerS > Choice.TOLERANCE * nowMbPerS;
        return Optional.of(new Advice(
                "read_ahead_kb",
                String.valueOf(raise ? leastKb : currentKb),
                String.valueOf(currentKb),
                machine.readAheadFile().get() + ":1",
                Advice.Scope.KERNEL,
                Optional.empty(),
                false,
                raise
                        ? "Sequential reads: " + Units.number(thenMbPerS) + " MB/s against " + Units.number(nowMbPerS)
                                + "."
                        : "A larger window gains nothing."));
    }
}
