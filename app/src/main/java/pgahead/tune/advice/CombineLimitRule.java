package pgahead.tune.advice;

import java.util.Optional;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.Scan;
import pgahead.util.Units;

/** {@code io_combine_limit}, the longest read that a sequential scan makes, and {@code io_max_combine_limit}, which caps it. */
final class CombineLimitRule {
    /** Each read that a process may have in flight has an I/O vector and a buffer number for each of its blocks. */
    private static final int SHARED_BYTES_PER_BLOCK = 24;

    /** A longer read than the least that comes this close to the best only pins more buffers. */
    private static final double NEAR_BEST = 1.15;

    private CombineLimitRule() {}

    static Outcome decide(Evidence evidence) {
        ScanTable full = evidence.scans().of(evidence.plannedMethod(), Scan.Pattern.FULL);
        int current = blocks(evidence.server().current(Setting.IO_COMBINE_LIMIT));
        int cap = Setting.IO_MAX_COMBINE_LIMIT.existsIn(evidence.version())
                ? blocks(evidence.server().current(Setting.IO_MAX_COMBINE_LIMIT))
                : Setting.maxCombineBlocks(evidence.version());
        int mostBlocks = evidence.noise().isHigh() ? cap : Setting.maxCombineBlocks(evidence.version());
        Optional<TimeCurve> measured = full.curve(Scan::combineBlocks, Scan::workers);
        if (measured.isEmpty()) {
            return new Outcome.NotMeasured("Longer reads are timed only on a scratch file, with no cap on the load.");
        }
        TimeCurve curve = measured.get();
        int wanted = curve.points().keySet().stream()
                .filter(blocks -> blocks >= mostBlocks || curve.at(blocks).quietUs() <= NEAR_BEST * curve.bestUs())
                .findFirst()
                .orElseThrow();
        if (wanted <= current || wanted > mostBlocks || evidence.cache().isAllCached()) {
            return new Outcome.Keep("Longer reads would not clearly speed up this server's sequential scans.");
        }
        // What the present length can do with the best number of workers needs no restart.
        TimeCurve.Point now = full.where(scan -> scan.combineBlocks() <= Math.min(current, cap))
                .best()
                .orElse(curve.at(current));
        Speedup gain = curve.at(wanted).speedupOver(now);
        double least = wanted > cap ? Setting.LEAST_GAIN_FOR_RESTART : ConcurrencyRule.LEAST_GAIN;
        String scan = "With reads of " + size(wanted) + ", a sequential scan of an uncached table is ";
        return gain.isCertain(least, evidence.noise())
                ? new Outcome.Change(
                        size(wanted),
                        scan + Wording.speedup(gain.ratio()) + ".",
                        "Each scan pins more buffers, and other queries' reads wait behind longer ones.")
                : new Outcome.Keep(scan
                        + gain.shortfall(least, evidence.noise())
                        + (wanted > cap ? ", and that would need a restart." : "."));
    }

    static Outcome decideMaximum(Evidence evidence) {
        int current = blocks(evidence.server().current(Setting.IO_MAX_COMBINE_LIMIT));
        int wanted = blocks(evidence.planned(Setting.IO_COMBINE_LIMIT));
        if (!evidence.changed().containsKey(Setting.IO_COMBINE_LIMIT) || wanted <= current) {
            return new Outcome.Keep("It only caps io_combine_limit.");
        }
        ServerFacts server = evidence.server();
        double readsInFlight = server.processSlots() * server.maxReadsInFlight();
        return new Outcome.Change(
                size(wanted),
                "It caps io_combine_limit, so that has no effect without it.",
                "It needs a restart, and takes "
                        + Units.size((long) (readsInFlight * (wanted - current) * SHARED_BYTES_PER_BLOCK))
                        + " more of shared memory with max_connections = "
                        + Units.plain(server.number(ContextSetting.MAX_CONNECTIONS)) + ".");
    }

    private static int blocks(String size) {
        return (int) (Units.parseBytes(size) / Units.BLOCK_BYTES);
    }

    private static String size(int blocks) {
        return Units.exactSize((long) blocks * Units.BLOCK_BYTES);
    }
}
