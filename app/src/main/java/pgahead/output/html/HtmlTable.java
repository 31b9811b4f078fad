package pgahead.output.html;

import static j2html.TagCreator.div;
import static j2html.TagCreator.each;
import static j2html.TagCreator.iff;
import static j2html.TagCreator.p;
import static j2html.TagCreator.table;
import static j2html.TagCreator.tbody;
import static j2html.TagCreator.td;
import static j2html.TagCreator.th;
import static j2html.TagCreator.thead;
import static j2html.TagCreator.tr;

import j2html.tags.DomContent;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.output.Part;

/** A table that is never cut off: where its columns do not fit, on a phone or on paper, report.css stacks each row's cells under their headings. */
final class HtmlTable {
    /** The widths, in rem, for which report.css has a rule. */
    private static final List<Integer> WIDTH_STEPS_REM = List.of(20, 28, 36, 44, 60, 999);

    /** Generous for a figure in the tables' type. */
    private static final double CHARACTER_REM = 0.58;

    private static final double PADDING_REM = 1;

    /** Longer text is prose, which aligns left and may break anywhere, as may the first column. */
    private static final int LONGEST_FIGURE = 32;

    private static final int LEAST_PROSE_CHARACTERS = 14;

    private HtmlTable() {}

    static DomContent of(Part.Table content) {
        List<List<Part.Cell>> rows = content.rows();
        List<Part.Cell> header = rows.getFirst();
        Set<Integer> prose = IntStream.range(0, header.size())
                .filter(column -> column == 0 || textsOf(rows, column).anyMatch(text -> text.length() > LONGEST_FIGURE))
                .boxed()
                .collect(Collectors.toSet());
        double widthRem = IntStream.range(0, header.size())
                .mapToDouble(column -> PADDING_REM
                        + CHARACTER_REM
                                * (prose.contains(column)
                                        ? LEAST_PROSE_CHARACTERS
                                        : textsOf(rows, column)
                                                .flatMap(text -> Stream.of(text.split(" ", -1)))
                                                .mapToInt(String::length)
                                                .max()
                                                .orElse(0)))
                .sum();
        String key = rows.stream()
                .flatMap(List::stream)
                .map(Part.Cell::tone)
                .distinct()
                .sorted()
                .map(tone -> tone.key)
                .collect(Collectors.joining(" "))
                .strip();
        return div(
                        iff(!content.caption().isEmpty(), p(content.caption()).withClass("caption")),
                        table(
                                        thead(tr(each(
                                                header,
                                                (column, cell) -> th(cell.text())
                                                        .withScope("col")
                                                        .withCondClass(prose.contains(column), "prose")))),
                                        tbody(each(rows.subList(1, rows.size()), row -> line(row, header, prose))))
                                .withClass("needs-"
                                        + WIDTH_STEPS_REM.stream()
                                                .filter(step -> step >= widthRem)
                                                .findFirst()
                                                .orElse(WIDTH_STEPS_REM.getLast())),
                        iff(!key.isEmpty(), p(key).withClass("key")))
                .withClass("table");
    }

    private static DomContent line(List<Part.Cell> cells, List<Part.Cell> header, Set<Integer> prose) {
        return tr(each(cells, (column, cell) -> {
            String text = cell.text() + cell.tone().mark;
            String classes = cell.tone().name().toLowerCase(Locale.ROOT) + (prose.contains(column) ? " prose" : "");
            return column == 0
                    ? th(text).withScope("row")
                            .withClass(classes)
                            .withData("heading", header.getFirst().text())
                    : td(text).withClass(classes)
                            .withData("heading", header.get(column).text());
        }));
    }

    private static Stream<String> textsOf(List<List<Part.Cell>> rows, int column) {
        return rows.stream()
                .filter(row -> column < row.size())
                .map(row -> row.get(column).text());
    }
}
