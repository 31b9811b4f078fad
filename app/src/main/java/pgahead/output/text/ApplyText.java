package pgahead.output.text;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import pgahead.apply.ChangeWriter;
import pgahead.apply.Proposal;
import pgahead.apply.Undo;
import pgahead.output.Part;
import pgahead.postgres.settings.InForce;
import pgahead.prove.result.Outcome;
import pgahead.util.Printable;

/** What {@code apply} would do, and has done. */
public final class ApplyText {

    private ApplyText() {}

    public static String proposal(Proposal proposal, String address) {
        StringBuilder out = new StringBuilder();
        if (proposal.changes().isEmpty()) {
            out.append(Printable.of("Nothing to change on " + address + ".")).append('\n');
        } else {
            List<List<String>> rows = new ArrayList<>(List.of(List.of("Setting", "Now", "New", "Needs a restart")));
            out.append(Text.hanging(
                    "",
                    "This changes " + proposal.changes().size()
                            + (proposal.changes().size() == 1 ? " setting" : " settings") + " on " + address + ":"));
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

    public static String nothingProved(Outcome outcome) {
        return Text.hanging(
                        "",
                        "Nothing to change, since this proof proved no change: "
                                + switch (outcome) {
                                    case KEEP -> "other settings were timed, and none was better.";
                                    case UNPROVED -> "it is unproved, as its runs could not tell.";
                                    case NOT_TESTED -> "other settings were not tested.";
                                    case PROVED -> throw new IllegalArgumentException("it has changes to apply");
                                })
                + Text.next("pgahead report FILE shows what was timed, and what to do instead.");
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
        return out.append(Text.hanging("", "The record for undoing it is " + outcome.undoRecord()))
                .append(Text.next((outcome.effects().containsValue(ChangeWriter.Effect.AWAITS_RESTART)
                                ? "Restart the server when it suits you. Then see"
                                : "See")
                        + " whether it helps with pgahead watch -d CONN. pgahead apply --undo -d CONN takes it back."))
                .toString();
    }

    public static String undo(List<Undo.Step> steps) {
        return steps.stream()
                .map(step -> Text.hanging(
                        "",
                        step.change().label() + ": "
                                + switch (step.state()) {
                                    case TO_RESTORE ->
                                        "goes from " + step.change().after() + " back to " + earlier(step) + ".";
                                    case ALREADY_RESTORED -> "is as it was, at " + earlier(step) + ".";
                                    case CHANGED ->
                                        "is left alone, since someone has changed it from "
                                                + step.change().after() + " to "
                                                + step.now().orElseGet(() -> unset(step)) + ".";
                                    case OUT_OF_REACH ->
                                        "needs a running server; undo again with -d once it has started.";
                                }))
                .collect(Collectors.joining());
    }

    public static String afterDryRun() {
        return Text.next("Nothing was changed. Run it again without --dry-run to go ahead.");
    }

    public static String undone(List<Undo.Step> steps) {
        boolean whole = steps.stream().noneMatch(step -> step.state() == Undo.State.OUT_OF_REACH);
        boolean restart = steps.stream()
                .anyMatch(step -> step.state() == Undo.State.TO_RESTORE
                        && step.change().setting().needsRestart());
        return (whole ? "Undone.\n" : "Undone but for the tablespaces.\n")
                + Text.next(
                        !whole
                                ? "Start the server, and run pgahead apply --undo -d CONN."
                                : restart
                                        ? "A setting that needs a restart goes back at the next one, which is left to you."
                                        : "Nothing more is needed. Running this again undoes the apply before that one, if there was one.");
    }

    private static String earlier(Undo.Step step) {
        return step.change().before().orElseGet(() -> unset(step));
    }

    private static String unset(Undo.Step step) {
        return step.change().tablespace().isPresent()
                ? "the server's value"
                : step.underneath()
                        .map(value -> value.value()
                                + (value.source().equals(InForce.DEFAULT)
                                        ? ", the default"
                                        : ", as set in " + value.source()))
                        .orElse("the value in postgresql.conf, or else the default");
    }
}
