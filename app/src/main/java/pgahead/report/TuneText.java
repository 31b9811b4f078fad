package pgahead.report;

import static pgahead.common.Units.format;
import static pgahead.common.Units.number;

import java.util.List;
import pgahead.common.Units;
import pgahead.result.TuneResult;
import pgahead.server.PlanChanges;
import pgahead.server.ServerReport;
import pgahead.tune.advice.Advice;
import pgahead.tune.advice.CostRatio;
import pgahead.tune.profile.Conditions;
import pgahead.tune.profile.Machine;
import pgahead.tune.profile.ServerIdentity;
import pgahead.tune.profile.StorageProfile;

/** A result of {@code tune} on one screen. */
public final class TuneText {

    private static final int QUERY_LENGTH = 100;

    private TuneText() {}

    public static String render(TuneResult result) {
        StringBuilder out = new StringBuilder();
        describeDisk(result, out);
        out.append('\n');
        if (result.storage().trusted()) {
            out.append(AdviceText.table(result.pgVersion(), result.advice(), result.machine()));
            result.inForce().flatMap(ServerReport::planChanges).ifPresent(plans -> listPlanChanges(plans, out));
            if (result.storage()
                    .conditions()
                    .via()
                    .filter(Conditions.VIA_SQL::equals)
                    .isPresent()) {
                List<Advice> changes =
                        result.advice().stream().filter(Advice::changes).toList();
                out.append(
                        changes.isEmpty()
                                ? ""
                                : "\nFor a parameter group:\n"
                                        + Snippets.parameterGroup(changes, result.machine())
                                                .indent(2));
            }
            out.append("\n" + (result.currentIsDefault() ? "Current values are the version's defaults. " : "")
                    + "--format conf or sql prints the settings to paste.\n");
        } else {
            out.append("No advice: these figures cannot be trusted.\n");
        }
        out.append(Text.notes(result.notesAndWarnings()));
        return out.toString();
    }

    private static void listPlanChanges(PlanChanges plans, StringBuilder out) {
        out.append('\n')
                .append(Text.hanging(
                        "",
                        plans.checked() == 0 && plans.limitation().isPresent()
                                ? "Which queries the new random_page_cost would plan otherwise is not known: "
                                        + plans.limitation().get() + "."
                                : "With the new random_page_cost, "
                                        + plans.changes().size() + " of the " + plans.checked()
                                        + " queries that take most time change their generic plan"
                                        + plans.limitation()
                                                .map(why -> "; " + why)
                                                .orElse("") + "."));
        for (PlanChanges.Change change : plans.changes()) {
            String query = change.query().strip().replaceAll("\\s+", " ");
            out.append(Text.hanging(
                    format("  %4s  ", Units.percent(change.shareOfTime())),
                    query.length() > QUERY_LENGTH ? query.substring(0, QUERY_LENGTH) + "..." : query));
            out.append(Text.hanging("        ", change.change()));
        }
    }

    private static void describeDisk(TuneResult result, StringBuilder out) {
        Machine machine = result.machine();
        StorageProfile storage = result.storage();
        out.append(Text.printable(format(
                        "%s; %s %s, %d rounds in %.0f s",
                        machine.directory().isEmpty()
                                ? result.server().map(ServerIdentity::toString).orElse("") + ", through SQL"
                                : machine.directory() + ": " + machine.fileSystem()
                                        + machine.device()
                                                .map(name -> " on " + name)
                                                .orElse(""),
                        Units.size(storage.conditions().fileBytes()),
                        storage.conditions().via().isPresent() ? "table" : "file",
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
                        ? "  Peak        at least %1$s IOPS and %3$s MB/s\n"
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
        result.tablespaces()
                .forEach(disk -> out.append(Text.hanging(
                        "",
                        format(
                                "Tablespace %s, on %s: sequential %s us, random %s us, %s IOPS from depth %d",
                                String.join(", ", disk.names()),
                                disk.machine().device().orElse(disk.machine().fileSystem()),
                                number(disk.storage().sequentialReadUs()),
                                number(disk.storage().randomReadUs()),
                                number(disk.storage().peakIops()),
                                disk.storage().saturatingDepth()))));
    }
}
