package pgahead.html;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import pgahead.report.Snippets;
import pgahead.tune.advice.Advice;
import pgahead.tune.profile.Machine;

/** The settings to paste, and the reason for each. */
final class AdviceParts {
    private AdviceParts() {}

    static List<Part> toPaste(List<Advice> advice, Machine machine) {
        List<Advice> changes = advice.stream().filter(Advice::changes).toList();
        return changes.isEmpty()
                ? List.of()
                : List.of(
                        new Part.Paragraph("For postgresql.conf:"),
                        new Part.Code(Snippets.conf(changes, machine)),
                        new Part.Paragraph("Or in SQL:"),
                        new Part.Code(Snippets.sql(changes, machine)));
    }

    static List<Part> reasons(List<Advice> advice) {
        List<List<Part.Cell>> rows = new ArrayList<>();
        rows.add(Stream.of("Setting", "Current", "Advised", "Restart", "Reason")
                .map(Part.Cell::plain)
                .toList());
        advice.forEach(next -> rows.add(List.of(
                Part.Cell.plain(label(next)),
                Part.Cell.plain(next.current()),
                new Part.Cell(next.value(), next.changes() ? Part.Tone.CHANGED : Part.Tone.PLAIN),
                Part.Cell.plain(next.changes() ? (next.restart() ? "yes" : "no") : ""),
                Part.Cell.plain(next.reason()))));
        return advice.isEmpty() ? List.of() : List.of(new Part.Table("Why each setting", rows));
    }

    static String label(Advice advice) {
        return advice.name()
                + advice.tablespace().map(name -> " on tablespace " + name).orElse("");
    }
}
