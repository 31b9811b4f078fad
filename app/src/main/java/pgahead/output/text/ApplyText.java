package pgahead.output.text;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import pgahead.apply.ChangeWriter;
import pgahead.apply.Proposal;
import pgahead.apply.TrialResult;
import pgahead.apply.Undo;
import pgahead.output.BeforeAfterParts;
import pgahead.output.Part;
import pgahead.postgres.settings.InForce;
import pgahead.prove.result.Outcome;
import pgahead.util.Printable;
import pgahead.util.Units;

/** What {@code apply} would do, and has done. */
public final class ApplyText {

    private ApplyText() {}

    public static String proposal(Proposal proposal, String address) {
        StringBuilder out = new StringBuilder();
        if (proposal.changes().isEmpty()) {
            out.append(Printable.of("Nothing to change on " + address + ".")).append('\n');
        } else if (!proposal.from().isEmpty()) {
            List<List<String>> rows = new ArrayList<>(List.of(List.of("Setting", "Now", "New", "Needs a restart")));
            out.append(Text.hanging(
                    "",
                    "This changes " + proposal.from().size() + (proposal.from().size() == 1 ? " setting" : " settings")
                            + " on " + address + ":"));
            proposal.from()
                    .forEach((change, now) -> rows.add(
                            List.of(change.label(), now, change.after(), change.needsRestart() ? "yes" : "no")));
            out.append(Text.table(Part.Table.of("", rows).rows(), false));

            out.append(Text.hanging(
                    "Note: ",
                    "ALTER SYSTEM does not reach standbys, so apply this on each."
                            + (proposal.changes().stream()
                                            .anyMatch(change ->
                                                    change.tablespace().isPresent())
                                    ? " Tablespaces' options do, whatever disks a standby has."
                                    : "")));
        }
        if (!proposal.pins().isEmpty()) {
            out.append(Text.hanging(
                    "",
                    "This pins the plan of "
                            + Units.series(proposal.pins().stream()
                                    .map(query -> "\"" + query.name() + "\"")
                                    .toList()) + " on " + address + ":"));
            proposal.changes().stream()
                    .filter(change -> change.place().isPresent())
                    .forEach(change -> out.append(Text.hanging("  ", change.label() + ": " + change.after())));
        }
        out.append(proposal.changes().isEmpty() ? "" : pending(proposal.pendingEdits()));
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
                        change.label()
                                + (change.place().isPresent() ? "" : " = " + change.after())
                                + switch (effect) {
                                    case FOR_NEW_SESSIONS -> " is in force for new sessions.";
                                    case IN_FORCE -> " is in force.";
                                    case AWAITS_RESTART -> " awaits a restart, which is left to you.";
                                    case MASKED_HERE -> " is set, but this role or database has a value of its own.";
                                })));
        return out.append(
                        Text.hanging(
                                "",
                                "The record for undoing it is "
                                        + outcome.undoRecord().file().orElseThrow()
                                        + (outcome.undoRecord().entry().id().isPresent()
                                                ? ", and the server has a copy."
                                                : ". For the server to keep a copy, with which others can undo it: GRANT ALTER SYSTEM ON PARAMETER pgahead.undo to this role.")))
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
                                        step.change()
                                                .place()
                                                .map(place -> "needs a connection to the database " + place.database()
                                                        + "; undo again with that.")
                                                .orElse(
                                                        "needs a running server; undo again with -d once it has started.");
                                }))
                .collect(Collectors.joining());
    }

    public static String abandonedTrial(boolean dryRun) {
        return Text.hanging(
                "",
                "An earlier trial was cut off before it could keep or undo its change"
                        + (dryRun ? ", or is still running." : ". That must be undone first:"));
    }

    public static String trial(TrialResult result) {
        String undone = result.undone().isEmpty() ? "Nothing was changed" : "The change was undone";
        return "\n"
                + Text.hanging(
                        "",
                        switch (result.ending()) {
                            case KEPT -> "The change is kept, since the load got better.";
                            case WORSE -> undone + ", since the load got worse.";
                            case CANNOT_TELL -> undone + ", since the load could not be seen to get better.";
                            case INTERRUPTED -> undone + ", since the trial was interrupted.";
                            case NO_LOAD -> undone + ", since no session ran a query to judge it by.";
                        })
                + result.after()
                        .map(after -> Text.of(
                                new BeforeAfterParts("before", result.before(), "after", after, 1).all(), false))
                        .orElse("")
                + undo(result.undone().stream()
                        .filter(step -> step.state() == Undo.State.CHANGED)
                        .toList())
                + Text.next(
                        switch (result.ending()) {
                            case KEPT -> "Nothing more is needed. pgahead apply --undo -d CONN still takes it back.";
                            case WORSE ->
                                "Give prove a log that has the queries which got slower, so that it can pin them.";
                            case CANNOT_TELL, INTERRUPTED, NO_LOAD ->
                                "Try again for longer, while the load is steady. A plan that a session has cached, and a role's or database's setting, change only with new sessions.";
                        });
    }

    public static String afterDryRun() {
        return Text.next("Nothing was changed. Run it again without --dry-run to go ahead.");
    }

    public static String undone(List<Undo.Step> steps) {
        boolean whole = steps.stream().noneMatch(step -> step.state() == Undo.State.OUT_OF_REACH);
        boolean restart = steps.stream()
                .anyMatch(step ->
                        step.state() == Undo.State.TO_RESTORE && step.change().needsRestart());
        return (whole ? "Undone.\n" : "Undone but for what was out of reach.\n")
                + Text.next(
                        !whole
                                ? "With the server running, run pgahead apply --undo -d CONN."
                                : restart
                                        ? "A setting that needs a restart goes back at the next one, which is left to you."
                                        : "Nothing more is needed. Running this again undoes the apply before that one, if there was one.");
    }

    private static String earlier(Undo.Step step) {
        return step.change().before().orElseGet(() -> unset(step));
    }

    private static String unset(Undo.Step step) {
        if (step.change().place().isPresent()) {
            return "none";
        }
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
