package pgahead.output.text;

import static pgahead.util.Units.format;

import java.util.List;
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
                                        "Saved %s in %,d files to %s (%,d bytes); ",
                                        blocks(result.blocks()), result.files(), snapshot, result.snapshotBytes())
                                + result.sharedBuffersFrom()
                                        .map(source -> format(
                                                "%,d are in shared buffers, by %s.",
                                                result.sharedBufferBlocks(), source))
                                        .orElse(
                                                "shared buffers are not included, which takes -d with pg_buffercache, or autoprewarm."))
                + Text.notes(result.warnings());
    }

    public static String loaded(Loading.Result result) {
        return Text.hanging(
                        "",
                        format(
                                        "%s %s in %s s and %,d reads; %,d were already cached.",
                                        result.complete() ? "Loaded" : "Interrupted after loading",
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
                + Text.notes(result.warnings());
    }

    public static String snapshotShare(double share, List<String> warnings) {
        return TableSection.snapshotShare(share) + "\n" + Text.notes(warnings);
    }

    public static String evicted(CacheStatus after) {
        return after.total()
                        .cachedBytes()
                        .map(bytes -> bytes == 0
                                ? "Evicted."
                                : "Evicted, but for " + Units.size(bytes) + " that are in use or not yet written.")
                        .orElse("Asked the kernel to evict them; it does not tell this user whether it has.")
                + " Shared buffers keep what they have until the server restarts.\n";
    }

    private static String blocks(long count) {
        return format("%,d blocks (%s)", count, Units.size(count * Units.BLOCK_BYTES));
    }
}
