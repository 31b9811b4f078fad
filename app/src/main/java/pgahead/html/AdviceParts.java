package pgahead.html;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import pgahead.report.Snippets;
import pgahead.tune.advice.Advice;

/** The settings to paste, and the reason for each. */
final class AdviceParts {
    private AdviceParts() {}

    static List<Part> toPaste(Snippets snippets) {
        return snippets.advice().stream().noneMatch(Advice::changes)
                ? List.of()
                : List.of(
                        new Part.Paragraph("For postgresql.conf:"),
                        new Part.Code(snippets.onlyChanges().conf()),
                        new Part.Paragraph("Or in SQL:"),
                        new Part.Code(snippets.onlyChanges().sql()));
    }

    static List<Part> reasons(List<Advice> advice) {
        List<List<Part.Cell>> rows = new ArrayList<>();
        rows.add(Stream.of("Setting", "Current", "Advised", "Restart", "Reason")
                .map(Part.Cell::plain)
                .toList());
        advice.forEach(next -> rows.add(List.of(
                Part.Cell.plain(next.label()),
                Part.Cell.plain(next.current()),
                new Part.Cell(
                        next.kind() == Advice.Kind.NOT_MEASURED ? "not measured" : next.value(),
                        next.changes() ? Part.Tone.CHANGED : Part.Tone.PLAIN),
                Part.Cell.plain(next.changes() ? (next.restart() ? "yes" : "no") : ""),
                Part.Cell.plain(next.gain()
                        .flatMap(gain -> next.risk().map(risk -> "Gain: " + gain + " Risk: " + risk))
                        .orElse(next.reason())))));
        return advice.isEmpty() ? List.of() : List.of(new Part.Table("Why each setting", rows));
    }
}
