package pgahead.tune.advice;

import java.util.Comparator;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.Setting;

/** {@code maintenance_io_concurrency}, by what it governs in the server's version. It is never lowered. */
final class MaintenanceConcurrencyRule {
    /**
     * Replay looks at most four block references ahead for each unit of concurrency, and in OLTP few references need a
     * read: one in six of pgbench's. It also counts a read as running until it has passed it.
     */
    private static final int UNITS_PER_REPLAY_READ = 16;

    private MaintenanceConcurrencyRule() {}

    static Outcome decide(Evidence evidence) {
        if (!Feature.ANALYZE_READS_AHEAD.isIn(evidence.version())) {
            return new Outcome.NotMeasured(
                    "In this version it governs only the clean-up of index entries, which tune does not time.");
        }
        return evidence.byDepthCurve(() -> governsReplay(evidence) ? forReplay(evidence) : forMaintenance(evidence));
    }

    static boolean governsReplay(Evidence evidence) {
        return evidence.server().standby()
                && Feature.RECOVERY_READS_AHEAD.isIn(evidence.version())
                && !evidence.planned(Setting.RECOVERY_PREFETCH).equals("off");
    }

    private static Outcome forMaintenance(Evidence evidence) {
        SparseScans pages = SparseScans.scatteredOn(evidence.storage());
        int current = evidence.currentNumber(Setting.MAINTENANCE_IO_CONCURRENCY);
        int wanted = pages.enough(ConcurrencyRule.VALUES, 1);
        String users = users(evidence.version());
        if (current >= wanted) {
            return new Outcome.Keep("It already lets " + users + " keep this disk busy.");
        }
        Speedup gain = pages.between(current, wanted);
        return gain.isCertain(ConcurrencyRule.LEAST_GAIN, evidence.noise())
                ? new Outcome.Change(
                        String.valueOf(wanted),
                        "It lets " + users + " ask for this many pages at once. With " + wanted
                                + ", this disk reads scattered pages " + Wording.speedup(gain.ratio()) + ".",
                        "Maintenance then takes more of the disk from queries while it runs.")
                : new Outcome.Keep("It governs " + users + ". With " + wanted + ", reading scattered pages is "
                        + gain.shortfall(ConcurrencyRule.LEAST_GAIN, evidence.noise()) + ".");
    }

    /** Replay ignores tablespaces' options, so the server's value has to serve the disk that wants most. */
    private static Outcome forReplay(Evidence evidence) {
        SparseScans pages = evidence.allDisks()
                .map(SparseScans::scatteredOn)
                .max(Comparator.comparingDouble(SparseScans::usefulDepth))
                .orElseThrow();
        int current = evidence.currentNumber(Setting.MAINTENANCE_IO_CONCURRENCY);
        int wanted = pages.enough(ConcurrencyRule.VALUES, UNITS_PER_REPLAY_READ);
        Speedup gain = pages.between((double) current / UNITS_PER_REPLAY_READ, (double) wanted / UNITS_PER_REPLAY_READ);
        // At 0, replay does not prefetch at all.
        return current < wanted && (current == 0 || gain.isCertain(ConcurrencyRule.LEAST_GAIN, evidence.noise()))
                ? new Outcome.Change(
                        String.valueOf(wanted),
                        "Replay looks ahead in the WAL by four block references for each unit, and most of them need no read. With "
                                + wanted + ", it can keep the " + Wording.count(Math.round(pages.usefulDepth()), "read")
                                + " under way that this disk serves at once.",
                        "After a promotion, maintenance uses the same value, and takes more of the disk from queries.")
                : new Outcome.Keep("Replay would gain little from looking further ahead on this disk.");
    }

    private static String users(int version) {
        if (Feature.VACUUM_READS_AHEAD.isIn(version)) {
            return "VACUUM, ANALYZE and crash recovery";
        }
        return Feature.RECOVERY_READS_AHEAD.isIn(version) ? "ANALYZE and crash recovery" : "ANALYZE";
    }
}
