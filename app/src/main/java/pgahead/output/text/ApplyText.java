package pgahead.output.text;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import pgahead.apply.ChangeWriter;
import pgahead.apply.Proposal;
import pgahead.apply.Undo;
import pgahead.output.Part;
import pgahead.util.Printable;

/** What {@code apply} would do, and has done. */
public final class ApplyText {
    private static final String NOT_SET = "not set";

    private ApplyText() {}

    public static String proposal(Proposal proposal, String address) {
        StringBuilder out = new StringBuilder();
        if (proposal.changes().isEmpty()) {
            out.append(Printable.of("Nothing to change on " + address + ".")).append('\n');
        } else {
            List<List<String>> rows = new ArrayList<>(List.of(List.of(address, "Now", "New", "Restart")));
            proposal.from()
                    .forEach((change, now) -> rows.add(List.of(
                            change.label(),
                            now,
                            change.after(),
                            change.setting().needsRestart() ? "yes" : "no")));
            out.append(Text.table(Part.Table.of("", rows).rows(), false));
            out.append(pending(proposal.pendingEdits()));
            out.append(Text.hanging(
                    "Note: ",
                    "ALTER SYSTEM does not reach standbys, so apply this on each."
                            + (proposal.changes().stream()
                                            .anyMatch(change ->
                                                    change.tablespace().isPresent())
                                    ? " Tablespaces' options do, whatever disks a standby has."
                                    : "")));
        }
        proposal.notes().forEach(note -> out.append(Text.hanging("Note: ", note)));
        return out.toString();
    }

    public static String pending(List<String> edits) {
        return edits.isEmpty()
                ? ""
                : "\nThe reload will also activate these edits, which are not pgahead's:\n"
                        + edits.stream().map(edit -> Text.hanging("  ", edit)).collect(Collectors.joining()) + "\n";
    }

    public static String outcome(ChangeWriter.Outcome outcome) {
        StringBuilder out = new StringBuilder("\n");
        outcome.effects()
                .forEach((change, effect) -> out.append(Text.hanging(
                        "",
                        change.label() + " = " + change.after()
                                + switch (effect) {
                                    case IN_FORCE -> " is in force.";
                                    case AWAITS_RESTART -> " awaits a restart, which is left to you.";
                                    case MASKED_HERE -> " is set, but this role or database has a value of its own.";
                                })));
        return out.append(Text.hanging("", "pgahead apply --undo reverses this, from " + outcome.undoRecord()))
                .toString();
    }

    public static String undo(List<Undo.Step> steps) {
        return steps.stream()
                .map(step -> Text.hanging(
                        "",
                        step.change().label() + ": "
                                + switch (step.state()) {
                                    case TO_RESTORE ->
                                        step.change().after() + " -> "
                                                + step.change().before().orElse(NOT_SET);
                                    case ALREADY_RESTORED ->
                                        "is as it was ("
                                                + step.change().before().orElse(NOT_SET) + ")";
                                    case CHANGED ->
                                        "left alone, since someone has changed it from "
                                                + step.change().after() + " to "
                                                + step.now().orElse(NOT_SET);
                                    case OUT_OF_REACH ->
                                        "needs a running server; undo again with -d once it has started";
                                }))
                .collect(Collectors.joining());
    }
}
