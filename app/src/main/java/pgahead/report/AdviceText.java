package pgahead.report;

import java.util.List;
import java.util.stream.Collectors;
import pgahead.common.Units;
import pgahead.postgres.settings.InForce;
import pgahead.tune.advice.Advice;
import pgahead.tune.profile.Machine;

/** The settings that every advising command prints: the changes with their gains and risks, then those left alone. */
public final class AdviceText {
    private AdviceText() {}

    /** Such as "Change 2 settings for PostgreSQL 18. None needs a restart." */
    public static String headline(int version, List<Advice> advice) {
        List<Advice> changes = advice.stream().filter(Advice::changes).toList();
        List<String> restarts =
                changes.stream().filter(Advice::restart).map(Advice::name).toList();
        if (changes.isEmpty()) {
            return "Change nothing for PostgreSQL " + version + ".";
        }
        return "Change " + changes.size() + (changes.size() == 1 ? " setting" : " settings") + " for PostgreSQL "
                + version + ". "
                + (restarts.isEmpty()
                        ? "No restart is needed."
                        : "A restart is needed for " + String.join(" and ", restarts) + ".");
    }

    static String details(List<Advice> advice, Machine machine) {
        StringBuilder out = new StringBuilder();
        advice.stream()
                .filter(Advice::changes)
                .forEach(change -> out.append('\n').append(change(change, machine)));
        return out
                + leftAlone("Keep:", Advice.Kind.KEEP, advice)
                + leftAlone("Not measured, so left alone:", Advice.Kind.NOT_MEASURED, advice);
    }

    private static String change(Advice change, Machine machine) {
        boolean hasSource = change.scope() != Advice.Scope.KERNEL
                && !List.of(InForce.DEFAULT, "tablespace").contains(change.source());
        StringBuilder out = new StringBuilder(Text.hanging(
                "",
                change.label() + ": " + change.current() + " -> " + change.value()
                        + (change.restart() ? ", at the next restart" : "")));
        if (change.gain().isPresent() && change.risk().isPresent()) {
            out.append(Text.hanging("  Gain: ", change.gain().get()))
                    .append(Text.hanging("  Risk: ", change.risk().get()));
        } else {
            out.append(Text.hanging("  ", change.reason()));
        }
        if (hasSource) {
            out.append(Text.hanging("  The present value is from ", change.source()));
        }
        Snippets.kernelCommands(List.of(change), machine)
                .forEach(command ->
                        out.append("  This is the kernel's setting. Run this now, and again at each boot:\n    "
                                + command + "\n"));
        return out.toString();
    }

    private static String leftAlone(String heading, Advice.Kind kind, List<Advice> advice) {
        String lines = advice.stream()
                .filter(next -> next.kind() == kind)
                .map(next -> Text.hanging(
                        Units.format("  %-33s ", Text.printable(next.label() + " = " + next.current())), next.reason()))
                .collect(Collectors.joining());
        return lines.isEmpty() ? "" : "\n" + heading + "\n" + lines;
    }
}
