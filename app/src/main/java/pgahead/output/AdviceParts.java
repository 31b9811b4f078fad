package pgahead.output;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import pgahead.host.Machine;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.InForce;

/** The advised settings: the answer, what to paste, and the reason for each. */
final class AdviceParts {
    private AdviceParts() {}

    /** Such as "Change 2 settings for PostgreSQL 18. No restart is needed." */
    static String headline(int version, List<Advice> advice) {
        return advice.stream().noneMatch(Advice::changes)
                ? "Change nothing for PostgreSQL " + version + "."
                : "Change " + count(version, advice);
    }

    /** To follow a verdict that has said what to do. */
    static String extent(int version, List<Advice> advice) {
        return "In all, the advice changes " + count(version, advice);
    }

    private static String count(int version, List<Advice> advice) {
        List<Advice> changes = advice.stream().filter(Advice::changes).toList();
        List<String> restarts =
                changes.stream().filter(Advice::restart).map(Advice::name).toList();
        return changes.size() + (changes.size() == 1 ? " setting" : " settings") + " for PostgreSQL " + version + ". "
                + (restarts.isEmpty()
                        ? "No restart is needed."
                        : "A restart is needed for " + String.join(" and ", restarts) + ".");
    }

    /** The kernel's setting has its commands beside its reason. */
    static List<Part> toPaste(Snippets snippets) {
        Snippets server = snippets.onlyServerChanges();
        return server.advice().isEmpty()
                ? List.of()
                : List.of(
                        new Part.Paragraph("Put this in postgresql.conf, and reload the server:"),
                        new Part.Code(server.conf()),
                        new Part.Paragraph("Or run this in psql, as a superuser:"),
                        new Part.Code(server.sql()));
    }

    static List<Part> changes(List<Advice> advice, Machine machine) {
        return advice.stream()
                .filter(Advice::changes)
                .map(change -> change(change, machine).alone())
                .toList();
    }

    static List<Part> leftAlone(List<Advice> advice) {
        return Stream.concat(
                        leftAlone("Keep these as they are:", Advice.Kind.KEEP, advice).stream(),
                        leftAlone("These were not measured, so leave them alone:", Advice.Kind.NOT_MEASURED, advice)
                                .stream())
                .toList();
    }

    private static Part.Entry change(Advice change, Machine machine) {
        List<Part> details = new ArrayList<>(
                change.gain().isPresent() && change.risk().isPresent()
                        ? List.of(
                                new Part.Paragraph("Gain: " + change.gain().get()),
                                new Part.Paragraph("Risk: " + change.risk().get()))
                        : List.of(new Part.Paragraph(change.reason())));
        if (change.scope() == Advice.Scope.KERNEL) {
            details.addAll(new ReadAheadCommands(change.value(), machine).parts());
        } else if (!List.of(InForce.DEFAULT, "tablespace").contains(change.source())) {
            details.add(new Part.Paragraph("The present value is from " + change.source() + "."));
        }
        return new Part.Entry(
                change.label() + ": " + change.current()
                        + (change.source().equals(InForce.DEFAULT) ? " (the default)" : "") + " -> " + change.value()
                        + (change.restart() ? ", at the next restart" : ""),
                details);
    }

    private static List<Part> leftAlone(String caption, Advice.Kind kind, List<Advice> advice) {
        return Part.Entries.ifAny(
                caption,
                advice.stream()
                        .filter(next -> next.outcome() == kind)
                        .map(next -> Part.Entry.of(next.label() + " = " + next.current(), next.reason())));
    }
}
