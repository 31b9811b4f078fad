package pgahead.tune.advice;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.common.Units;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.Machine;
import pgahead.tune.profile.StorageProfile;

/** Advises the settings that govern how fast a standby replays. */
final class RecoveryAdvisor {
    /**
     * Replay looks at most four block references ahead for each unit of concurrency, and in OLTP few references need a
     * read: one in six of pgbench's. It also counts a read as running until it has passed it.
     */
    private static final int CONCURRENCY_PER_DEPTH = 16;

    private static final int MAX_CONCURRENCY = 256;

    /** Four references, each with an image, and as much again for records without one. */
    private static final long BUFFER_BYTES_PER_CONCURRENCY = 64 * Units.KB;

    private static final String PREFETCH_COST =
            " Cost: with full_page_writes on, it also reads blocks that images replace; off with pgahead wal follow avoids that.";

    private static final double WORTH_MERGING = 1.5;
    private static final Pattern KERNEL = Pattern.compile("Linux (\\d{1,3})\\.(\\d{1,3}).*");

    private RecoveryAdvisor() {}

    /** Adds to the advice, and replaces what it has for {@code maintenance_io_concurrency} where replay uses that. */
    static void extend(List<Advice> advice, StorageProfile storage, Machine machine, ServerFacts server) {
        if (Setting.RECOVERY_PREFETCH.existsIn(server.version())) {
            int concurrency = Math.max(
                    Integer.parseInt(server.current(Setting.MAINTENANCE_IO_CONCURRENCY)),
                    Math.min(MAX_CONCURRENCY, CONCURRENCY_PER_DEPTH * storage.saturatingDepth()));
            long bufferBytes = Math.max(
                    Units.parseBytes(server.current(Setting.WAL_DECODE_BUFFER_SIZE)),
                    concurrency * BUFFER_BYTES_PER_CONCURRENCY);
            advice.removeIf(next -> next.name().equals(Setting.MAINTENANCE_IO_CONCURRENCY.settingName()));
            advice.add(server.advise(
                    Setting.MAINTENANCE_IO_CONCURRENCY,
                    concurrency,
                    "Replay looks 4 block references ahead for each, most of which need no read, and the disk wants "
                            + storage.saturatingDepth() + " reads at once. VACUUM will use it too after a promotion."));
            advice.add(
                    server.current(Setting.RECOVERY_PREFETCH).equals("off")
                            ? server.advise(
                                    Setting.RECOVERY_PREFETCH,
                                    "try",
                                    "Without it, replay waits for each read." + PREFETCH_COST)
                            : server.keep(Setting.RECOVERY_PREFETCH, "Replay already prefetches." + PREFETCH_COST));
            advice.add(server.advise(
                    Setting.WAL_DECODE_BUFFER_SIZE,
                    Units.exactSize(bufferBytes),
                    "Room to look that far ahead even when every reference has a full-page image."));
        }
        if (Setting.RECOVERY_INIT_SYNC_METHOD.existsIn(server.version())) {
            advice.add(
                    syncfsReportsErrors(machine)
                            ? server.advise(
                                    Setting.RECOVERY_INIT_SYNC_METHOD,
                                    "syncfs",
                                    "After a crash, one call for each file system instead of one for each file. Cost: it also waits for other programs' writes there.")
                            : server.keep(
                                    Setting.RECOVERY_INIT_SYNC_METHOD,
                                    "syncfs is quicker, but can miss write errors before Linux 5.8, and the server is not known to have that."));
        }
    }

    /** Whether the settings are enough. */
    static String note(StorageProfile storage, ServerFacts server) {
        if (!Setting.RECOVERY_PREFETCH.existsIn(server.version())) {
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
