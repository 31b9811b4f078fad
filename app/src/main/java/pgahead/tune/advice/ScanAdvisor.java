package pgahead.tune.advice;

import static pgahead.tune.profile.Scan.Pattern.DENSE;
import static pgahead.tune.profile.Scan.Pattern.FULL;
import static pgahead.tune.profile.Scan.Pattern.SPARSE;
import static pgahead.tune.profile.Scan.Pattern.WARM;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.baseline.ScanSettings;
import pgahead.common.Samples;
import pgahead.common.Units;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.Scan.Method;
import pgahead.tune.profile.StorageProfile;

/** Advises the settings that govern reading ahead, from the scans that were timed under them. */
final class ScanAdvisor {
    /**
     * Changing the method costs a restart, and the scans only imitate PostgreSQL's processes, so the other has to
     * win clearly.
     */
    private static final double METHOD_MARGIN = 1.5;
    /** Longer reads pin more buffers, and past the default they too need a restart. */
    private static final double COMBINE_MARGIN = 1.25;

    private final StorageProfile storage;
    private final ServerFacts server;
    private final ScanTable all;
    private final ScanTable byWorkers;
    private final int workers;
    private final Method method;
    private final ScanTable byConcurrency;
    private final int concurrency;

    ScanAdvisor(StorageProfile storage, ServerFacts server) {
        this.storage = storage;
        this.server = server;
        all = new ScanTable(storage.scans());
        byWorkers = plain(Method.WORKER).varying(Scan::workers, Scan::ioConcurrency);
        workers = byWorkers.of(SPARSE, DENSE, FULL).isEmpty()
                ? Math.clamp(storage.saturatingDepth(), Scan.DEFAULT_WORKERS, Scan.MAX_WORKERS)
                : Math.max(
                        // The depth curve is surer than the scans, and tells whether the default falls short.
                        storage.saturatingDepth() > Scan.DEFAULT_WORKERS
                                ? Scan.DEFAULT_WORKERS + 1
                                : Scan.DEFAULT_WORKERS,
                        byWorkers.of(SPARSE, DENSE, FULL).leastGoodValue(Scan::workers));
        method = server.version() < 18 ? Method.SYNC : chooseMethod();
        // io_uring is timed at one concurrency only, and follows the same rules as workers.
        ScanTable measured =
                plain(method == Method.IO_URING ? Method.WORKER : method).of(SPARSE, DENSE);
        byConcurrency = (measured.isEmpty() ? plain(Method.SYNC).of(SPARSE, DENSE) : measured)
                .varying(Scan::ioConcurrency, Scan::workers);
        concurrency = byConcurrency.isEmpty() ? storage.saturatingDepth() : chooseConcurrency();
    }

    /** The quiet rounds choose, but a value is not lowered if the usual round pays for that on every pattern. */
    private int chooseConcurrency() {
        int least = byConcurrency.leastGoodValue(Scan::ioConcurrency);
        int current = Integer.parseInt(server.current(Setting.EFFECTIVE_IO_CONCURRENCY));
        ScanTable now = byConcurrency.at(Scan::ioConcurrency, current);
        ScanTable lowered = byConcurrency.at(Scan::ioConcurrency, least);
        boolean isLoss = Stream.of(SPARSE, DENSE)
                .allMatch(pattern -> now.speedupOver(lowered, pattern).orElse(1.0) > Choice.TOLERANCE);
        return least < current && isLoss ? current : least;
    }

    private Method chooseMethod() {
        Method current = Method.valueOf(server.current(Setting.IO_METHOD).toUpperCase(Locale.ROOT));
        return Stream.of(Method.values())
                .filter(other -> other != Method.IO_URING || server.ioUringProved())
                .filter(other -> speedupOverWorkers(other) > METHOD_MARGIN * speedupOverWorkers(current))
                .max(Comparator.comparingDouble(this::speedupOverWorkers))
                .orElse(current);
    }

    /** False if the profile has no scans to advise from. */
    boolean canAdvise() {
        return !storage.lowerBound() && !byConcurrency.isEmpty();
    }

    List<Advice> advise() {
        List<Advice> advice = new ArrayList<>();
        advice.add(concurrency(Setting.EFFECTIVE_IO_CONCURRENCY));
        advice.add(concurrency(Setting.MAINTENANCE_IO_CONCURRENCY));
        if (Setting.IO_METHOD.existsIn(server.version())) {
            advice.add(method());
            advice.add(workers());
        }
        if (Setting.IO_COMBINE_LIMIT.existsIn(server.version())) {
            Advice combine = combineLimit();
            advice.add(combine);
            if (Setting.IO_MAX_COMBINE_LIMIT.existsIn(server.version())) {
                boolean tooLow = Units.parseBytes(server.current(Setting.IO_MAX_COMBINE_LIMIT))
                        < Units.parseBytes(combine.value());
                advice.add(server.advise(
                        Setting.IO_MAX_COMBINE_LIMIT,
                        tooLow ? combine.value() : server.current(Setting.IO_MAX_COMBINE_LIMIT),
                        "It caps io_combine_limit."));
            }
        }
        return advice;
    }

    /** Says so if io_uring measured best. A probe alone is no ground to advise it, since it can stop a server from starting. */
    Optional<String> ioUringNote() {
        double speedup = speedupOverWorkers(Method.IO_URING) / speedupOverWorkers(method);
        return server.version() >= 18
                        && !server.ioUringProved()
                        && !plain(Method.IO_URING).isEmpty()
                        && speedup > Choice.TOLERANCE
                ? Optional.of("io_uring measured best (" + Units.times(speedup) + " faster than " + method
                        + "), but is not advised: under seccomp or a low memlock limit the server would not start.")
                : Optional.empty();
    }

    /** What a cold page costs each kind of scan once this advice is followed. */
    ColdPageTimes coldPageTimes() {
        int depth = Math.max(1, method == Method.WORKER ? Math.min(concurrency, workers) : concurrency);
        double isolatedUs = Math.min(storage.randomReadUs(), 1e6 / storage.iopsAt(depth));
        ScanTable advised = byConcurrency.at(Scan::ioConcurrency, concurrency);
        double fullUs = ample(method).bestUs(FULL).orElse(storage.sequentialReadUs());
        return new ColdPageTimes(
                storage.randomReadUs(),
                isolatedUs,
                advised.bestUs(SPARSE).orElse(isolatedUs),
                advised.bestUs(DENSE).orElse(Math.min(isolatedUs, fullUs / DENSE.density())),
                fullUs);
    }

    private Advice concurrency(Setting setting) {
        if (setting == Setting.MAINTENANCE_IO_CONCURRENCY) {
            return server.advise(setting, concurrency, "The same, for VACUUM, ANALYZE and recovery.");
        }
        int current = Integer.parseInt(server.current(setting));
        int other = concurrency == current ? 0 : current;
        String effect = Wording.compare(
                byConcurrency.at(Scan::ioConcurrency, concurrency),
                byConcurrency.at(Scan::ioConcurrency, other),
                SPARSE,
                DENSE);
        String cost = method == Method.SYNC && concurrency > current
                ? " Cost: long runs can be slower, as advice defeats the kernel's read-ahead."
                : "";
        return server.advise(
                setting,
                concurrency,
                "The least that suits sparse and dense bitmap scans. Against " + other + ": " + effect + "." + cost);
    }

    private Advice method() {
        if (byWorkers.isEmpty()) {
            return server.keep(Setting.IO_METHOD, "The methods were not compared.");
        }
        Method other = method == Method.WORKER ? Method.SYNC : Method.WORKER;
        String effect = Wording.compare(ample(method), ample(other), SPARSE, DENSE, FULL, WARM);
        String margin = speedupOverWorkers(other) > speedupOverWorkers(method)
                ? " A change is advised only from " + Units.times(METHOD_MARGIN) + "."
                : "";
        return server.advise(Setting.IO_METHOD, method, "Scans against " + other + ": " + effect + "." + margin);
    }

    private Advice workers() {
        if (method != Method.WORKER) {
            return server.keep(Setting.IO_WORKERS, "Unused with io_method = " + method + ".");
        }
        if (byWorkers.isEmpty()) {
            return server.advise(
                    Setting.IO_WORKERS,
                    workers,
                    "Workers cap the cluster's depth, and the disk saturates at " + storage.saturatingDepth()
                            + ". Their cost when warm was not measured.");
        }
        ScanTable advised = ample(Method.WORKER);
        if (workers == Scan.DEFAULT_WORKERS) {
            return server.advise(
                    Setting.IO_WORKERS, workers, "More gain nothing cold, and cost CPU when many clients are warm.");
        }
        int now = Integer.parseInt(server.current(Setting.IO_WORKERS));
        ScanTable current = byWorkers.at(
                Scan::workers, now == workers ? Scan.DEFAULT_WORKERS : Math.max(now, Scan.DEFAULT_WORKERS));
        return server.advise(
                Setting.IO_WORKERS,
                workers,
                "The fewest that reach the knee: " + Wording.compare(advised, current, SPARSE)
                        + ". Cost: reads from the page cache (one client: " + Wording.compare(advised, current, WARM)
                        + "; worse with many), and long runs on a drive.");
    }

    private Advice combineLimit() {
        int maxBlocks = server.version() >= 18 ? 128 : 32;
        ScanTable byCombine = all.of(method)
                .of(FULL)
                .where(scan -> scan.combineBlocks() <= maxBlocks)
                .varying(Scan::combineBlocks, Scan::workers);
        if (byCombine.by(Scan::combineBlocks).size() < 2) {
            return server.keep(Setting.IO_COMBINE_LIMIT, "Other lengths were not measured.");
        }
        int blocks = byCombine.leastGoodValue(Scan::combineBlocks);
        double speedup = byCombine
                .at(Scan::combineBlocks, blocks)
                .speedupOver(byCombine.at(Scan::combineBlocks, ScanSettings.DEFAULT_COMBINE_BLOCKS), FULL)
                .orElse(1.0);
        return speedup < COMBINE_MARGIN
                ? server.keep(Setting.IO_COMBINE_LIMIT, "Longer reads gain little on full scans.")
                : server.advise(
                        Setting.IO_COMBINE_LIMIT,
                        Units.exactSize((long) blocks * Units.BLOCK_BYTES),
                        "Full scans " + Wording.speedup(speedup) + ".");
    }

    private ScanTable plain(Method wanted) {
        return all.withDefaultCombining().of(wanted);
    }

    /** A method's scans at the concurrency at which all methods were compared. */
    private ScanTable ample(Method wanted) {
        ScanTable scans = wanted == Method.WORKER ? byWorkers.at(Scan::workers, workers) : plain(wanted);
        NavigableMap<Integer, ScanTable> full = scans.of(FULL).by(Scan::ioConcurrency);
        return full.isEmpty() ? scans : scans.at(Scan::ioConcurrency, full.lastKey());
    }

    /** In the geometric mean over the patterns; 1 if either was not measured. */
    private double speedupOverWorkers(Method other) {
        List<Double> speedups = Stream.of(Scan.Pattern.values())
                .flatMap(pattern -> ample(other).speedupOver(ample(Method.WORKER), pattern).stream())
                .toList();
        return speedups.isEmpty() ? 1 : Samples.geometricMean(speedups);
    }
}
