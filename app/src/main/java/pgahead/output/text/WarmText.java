package pgahead.output.text;

import static pgahead.util.Units.format;

import pgahead.output.TableSection;
import pgahead.util.Units;
import pgahead.warm.CacheStatus;
import pgahead.warm.Loading;
import pgahead.warm.Saving;

/** What the {@code warm} commands that change something print. */
public final class WarmText {
    private WarmText() {}

    public static String saved(Saving.Result result, String snapshot) {
        return Text.hanging(
                        "",
                        format(
                                        "Saved a list of %s in %,d files to %s, which takes %,d bytes. ",
                                        blocks(result.blocks()), result.files(), snapshot, result.snapshotBytes())
                                + result.sharedBuffersFrom()
                                        .map(source -> format(
                                                "Of those blocks, %,d are in shared buffers, according to %s.",
                                                result.sharedBufferBlocks(), source))
                                        .orElse(
                                                "Shared buffers are not included; that takes -d CONN with the pg_buffercache extension, or autoprewarm."))
                + Text.notes(result.warnings())
                + Text.next("Give this snapshot to pgahead warm load after a reboot, or on a standby.");
    }

    public static String loaded(Loading.Result result) {
        return Text.hanging(
                        "",
                        format(
                                        "%s %s in %s s and %,d reads; %,d were already cached.",
                                        result.complete()
                                                ? (result.overBudgetBlocks() > 0
                                                        ? "Not all of it fits in the memory allowed. Loaded only"
                                                        : "Loaded")
                                                : "Interrupted after loading",
                                        blocks(result.loadedBlocks()),
                                        Units.number(result.seconds()),
                                        result.requests(),
                                        result.alreadyCachedBlocks())
                                + (result.missingBlocks() == 0
                                        ? ""
                                        : result.droppedFiles() + result.truncatedFiles() == 0
                                                ? format(" Skipped %,d blocks.", result.missingBlocks())
                                                : format(
                                                        " Skipped %,d blocks; %,d files have been dropped, and %,d truncated.",
                                                        result.missingBlocks(),
                                                        result.droppedFiles(),
                                                        result.truncatedFiles()))
                                + (result.failedBlocks() == 0
                                        ? ""
                                        : format(" %,d could not be read.", result.failedBlocks())))
                + Text.notes(result.warnings())
                + Text.next(
                        result.overBudgetBlocks() > 0
                                ? "If the machine has room, run it again with a larger --memory."
                                : !result.complete()
                                        ? "Run it again to load the rest."
                                        : "pgahead warm status -D PGDATA shows what has stayed cached, and with --snapshot FILE --at-least 90% fails if too little has.");
    }

    public static String snapshotShare(double share, CacheStatus status) {
        return Text.hanging("", TableSection.snapshotShare(share, status))
                + Text.notes(status.warnings())
                + Text.next(TableSection.afterStatus(status));
    }

    public static String evicted(CacheStatus after) {
        return after.total()
                        .cachedBytes()
                        .map(bytes -> bytes == 0
                                ? "Evicted."
                                : "Evicted, but for " + Units.size(bytes) + " that are in use or not yet written.")
                        .orElse("Asked the kernel to evict them; it does not tell this user whether it has.")
                + " Shared buffers keep what they have until the server restarts.\n"
                + Text.next(
                        "For a cold test, restart the server too. pgahead warm load --relation NAME brings the pages back.");
    }

    private static String blocks(long count) {
        return format("%,d blocks (%s)", count, Units.size(count * Units.BLOCK_BYTES));
    }
}
