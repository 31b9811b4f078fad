package pgahead.report;

import static pgahead.common.Units.format;
import static pgahead.common.Units.number;

import pgahead.advice.CostRatio;
import pgahead.common.Units;
import pgahead.profile.Machine;
import pgahead.profile.StorageProfile;
import pgahead.result.TuneResult;

/** A result of {@code tune} on one screen. */
public final class TuneText {

    private TuneText() {}

    public static String render(TuneResult result) {
        StringBuilder out = new StringBuilder();
        describeDisk(result, out);
        out.append('\n');
        if (result.storage().trusted()) {
            out.append(AdviceText.table(result.pgVersion(), result.advice(), result.machine()));
            out.append(
                    "\nCurrent values are the version's defaults. --format conf or sql prints the settings to paste.\n");
        } else {
            out.append("No advice: these figures cannot be trusted.\n");
        }
        result.notesAndWarnings().forEach(note -> out.append(Text.hanging("Note: ", note)));
        return out.toString();
    }

    private static void describeDisk(TuneResult result, StringBuilder out) {
        Machine machine = result.machine();
        StorageProfile storage = result.storage();
        out.append(Text.printable(format(
                        "%s: %s%s; %s file, %d rounds in %.0f s",
                        machine.directory(),
                        machine.fileSystem(),
                        machine.device().map(name -> " on " + name).orElse(""),
                        Units.size(storage.conditions().fileBytes()),
                        storage.conditions().rounds(),
                        storage.conditions().seconds())))
                .append('\n');
        out.append(format(
                "  8 kB page   cached %s us, sequential %s us (spread %s), random %s us (spread %s)\n",
                number(storage.cachedReadUs()),
                number(storage.sequentialReadUs()),
                Units.percent(storage.sequentialReadSpread()),
                number(storage.randomReadUs()),
                Units.percent(storage.randomReadSpread())));
        out.append(format(
                storage.lowerBound()
                        ? "  Peak        at least %1$s IOPS and %3$s MB/s (capped)\n"
                        : "  Peak        %s IOPS from depth %d, %s MB/s\n",
                number(storage.peakIops()),
                storage.saturatingDepth(),
                number(storage.peakMbPerS())));
        out.append("  Cache hits");
        for (CostRatio row : result.costByCacheHit()) {
            out.append(format(" %6s", Units.exactPercent(row.cacheHit())));
        }
        out.append("\n  Cost ratio");
        result.costByCacheHit().forEach(row -> out.append(format("%7.1f", row.ratio())));
        out.append("   (random to sequential; not itself the setting)\n");
    }
}
