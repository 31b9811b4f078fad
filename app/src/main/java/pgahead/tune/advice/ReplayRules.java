package pgahead.tune.advice;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.host.Machine;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;

/** The settings that only replay uses, but for {@link RecoveryPrefetchRule}, each with its rule. */
final class ReplayRules {
    /** Four references, each with an image, and as much again for records without one. */
    private static final long BUFFER_BYTES_PER_CONCURRENCY = 64 * Units.KB;

    private static final long MAX_BUFFER_BYTES = 16 * Units.MB;
    private static final double WORTH_MERGING = 1.5;
    private static final Pattern KERNEL = Pattern.compile("Linux (\\d{1,3})\\.(\\d{1,3}).*");

    private ReplayRules() {}

    static Outcome decodeBuffer(Evidence evidence) {
        if (evidence.planned(Setting.RECOVERY_PREFETCH).equals("off")) {
            return new Outcome.Keep("Replay does not look ahead while recovery_prefetch is off.");
        }
        long wantedBytes = Math.min(
                MAX_BUFFER_BYTES,
                evidence.plannedNumber(Setting.MAINTENANCE_IO_CONCURRENCY) * BUFFER_BYTES_PER_CONCURRENCY);
        // The default is half of what the default concurrency could use, which is not worth a restart.
        if (wantedBytes <= 2 * Units.parseBytes(evidence.server().current(Setting.WAL_DECODE_BUFFER_SIZE))) {
            return new Outcome.Keep("It leaves replay room to look as far ahead as maintenance_io_concurrency allows.");
        }
        return evidence.noise().isHigh()
                ? new Outcome.Keep("A larger one needs a restart, which this noisy run cannot justify.")
                : new Outcome.Change(
                        Units.exactSize(wantedBytes),
                        "Replay stops looking ahead when this buffer is full, and full-page images soon fill it. "
                                + Units.exactSize(wantedBytes)
                                + " lets it look as far as maintenance_io_concurrency allows.",
                        "It needs a restart and that much memory, and gains nothing while replay finds its pages cached.");
    }

    static Outcome initialSync(Evidence evidence) {
        if (evidence.server().current(Setting.RECOVERY_INIT_SYNC_METHOD).equals("syncfs")) {
            return new Outcome.Keep("After a crash, the server already syncs each file system with one call.");
        }
        return syncfsReportsErrors(evidence.machine())
                ? new Outcome.Change(
                        "syncfs",
                        "After a crash, the server syncs each file system with one call instead of one for each file, so replay starts sooner.",
                        "It also waits for other programs' writes to those file systems.")
                : new Outcome.Keep(
                        "syncfs is quicker, but can miss write errors before Linux 5.8, and the server is not known to have that.");
    }

    /** Whether the settings are enough. */
    static String note(StorageProfile storage, ServerFacts server) {
        if (!Feature.RECOVERY_READS_AHEAD.isIn(server.version())) {
            return "No setting is enough on PostgreSQL " + server.version()
                    + ": replay cannot prefetch, and reads at most "
                    + Units.number(1e6 / storage.randomReadUs())
                    + " blocks a second here. pgahead wal follow can reach "
                    + Units.number(storage.peakIops()) + " or more.";
        }
        double mergedBlocks = storage.peakMbPerS() * 1e6 / Units.BLOCK_BYTES;
        return mergedBlocks < WORTH_MERGING * storage.peakIops()
                ? "For replay these settings are enough: merging reads, which pgahead wal follow would add, gains little on this disk."
                : "For replay these settings are enough while it needs fewer than " + Units.number(storage.peakIops())
                        + " reads a second, as when full_page_writes is on and the changed data fits in memory. Beyond that,"
                        + " pgahead wal follow merges reads, for up to " + Units.number(mergedBlocks)
                        + " blocks a second. pgahead wal inspect counts what some WAL needs.";
    }

    /** A measurement through SQL names no directory, and its kernel is the client's. */
    private static boolean syncfsReportsErrors(Machine machine) {
        Matcher kernel = KERNEL.matcher(machine.kernel());
        return !machine.directory().isEmpty()
                && kernel.matches()
                && 1000 * Integer.parseInt(kernel.group(1)) + Integer.parseInt(kernel.group(2)) >= 5008;
    }
}
