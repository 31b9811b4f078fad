package pgahead.output;

import java.util.ArrayList;
import java.util.List;
import pgahead.host.Machine;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.InForce;

/** The advised settings: the answer, what to paste, and the reason for each. */
final class AdviceParts {
    private AdviceParts() {}

    /** Such as "Change 2 settings for PostgreSQL 18. No restart is needed." */
    static String headline(int version, List<Advice> advice) {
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

    static List<Part> toPaste(Snippets snippets) {
        return snippets.advice().stream().noneMatch(Advice::changes)
                ? List.of()
                : List.of(
                        new Part.Paragraph("For postgresql.conf:"),
                        new Part.Code(snippets.onlyChanges().conf()),
                        new Part.Paragraph("Or in SQL:"),
                        new Part.Code(snippets.onlyChanges().sql()));
    }

    static List<Part> reasons(List<Advice> advice, Machine machine) {
        List<Part> parts = new ArrayList<>();
        for (Advice change : advice.stream().filter(Advice::changes).toList()) {
            parts.add(new Part.Entries("", List.of(change(change, machine))));
        }
        parts.addAll(leftAlone("Keep:", Advice.Kind.KEEP, advice));
        parts.addAll(leftAlone("Not measured, so left alone:", Advice.Kind.NOT_MEASURED, advice));
        return parts;
    }

    private static Part.Entry change(Advice change, Machine machine) {
        List<String> sentences = new ArrayList<>(
                change.gain().isPresent() && change.risk().isPresent()
                        ? List.of(
                                "Gain: " + change.gain().get(),
                                "Risk: " + change.risk().get())
                        : List.of(change.reason()));
        if (change.scope() != Advice.Scope.KERNEL
                && !List.of(InForce.DEFAULT, "tablespace").contains(change.source())) {
            sentences.add("The present value is from " + change.source());
        }
        Snippets.kernelCommands(List.of(change), machine)
                .forEach(command -> sentences.addAll(
                        List.of("This is the kernel's setting. Run this now, and again at each boot:", command)));
        return new Part.Entry(
                change.label() + ": " + change.current() + " -> " + change.value()
                        + (change.restart() ? ", at the next restart" : ""),
                sentences);
    }

    private static List<Part> leftAlone(String caption, Advice.Kind kind, List<Advice> advice) {
        return Part.Entries.ifAny(
                caption,
                advice.stream()
                        .filter(next -> next.kind() == kind)
                        .map(next -> Part.Entry.of(next.label() + " = " + next.current(), next.reason())));
    }
}
