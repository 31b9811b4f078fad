package pgahead.output.text;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import pgahead.output.Chart;
import pgahead.output.Part;
import pgahead.output.ReportSection;
import pgahead.util.Printable;
import pgahead.util.Units;

/** Renders a result's parts for a terminal. */
public final class Text {
    private static final int WIDTH = 120;

    /** A number keeps its unit on its own line. */
    private static final Pattern BETWEEN_WORDS = Pattern.compile("(?<!\\d) | (?!(?:s|ms|µs|kB|MB|GB)\\b)");

    private static final String GREEN = "\033[32m";
    private static final String RED = "\033[31m";
    private static final String PLAIN = "\033[0m";

    private Text() {}

    public static String of(ReportSection section) {
        return of(section.forTerminal(), false);
    }

    /** Tables and lists stand between blank lines. */
    public static String of(List<Part> parts, boolean coloured) {
        return parts.stream()
                .map(part -> switch (part) {
                    case Part.Heading(String text) -> "\n" + hanging("", text);
                    case Part.Paragraph(String text) -> hanging("", text);
                    case Part.Verdict(String text) -> hanging("", text);
                    case Part.Note(String label, String text) ->
                        (label.equals(Part.Note.NEXT) ? "\n" : "") + hanging(label + ": ", text);
                    case Part.Code(String text) -> code("  ", text);
                    case Part.Table table -> "\n" + caption(table.caption()) + table(table.rows(), coloured) + "\n";
                    case Part.Entries list -> "\n" + caption(list.caption()) + entries(list) + "\n";
                    case Chart _ -> "";
                })
                .collect(Collectors.joining())
                .replaceAll("\n{3,}", "\n\n")
                .replaceAll("^\n+|(?<=\n)\n+$", "");
    }

    static String notes(List<String> notes) {
        return of(Part.Note.all(notes), false);
    }

    static String next(String step) {
        return "\n" + hanging(Part.Note.NEXT + ": ", step);
    }

    /** Never wrapped, so that it can be pasted. */
    private static String code(String indent, String text) {
        return text.lines().map(line -> indent + Printable.of(line) + "\n").collect(Collectors.joining());
    }

    /** {@code lead}, then {@code text} wrapped into the columns to its right. */
    static String hanging(String lead, String text) {
        List<String> lines = new ArrayList<>();
        StringBuilder line = new StringBuilder();
        for (String word : BETWEEN_WORDS.split(Printable.of(text), -1)) {
            if (!line.isEmpty() && lead.length() + line.length() + 1 + word.length() > WIDTH) {
                lines.add(line.toString());
                line.setLength(0);
            }
            line.append(line.isEmpty() ? "" : " ").append(word);
        }
        lines.add(line.toString());
        return lead + String.join("\n" + " ".repeat(lead.length()), lines) + "\n";
    }

    /** Columns that do not fit go on below, beside the first column again. A row may be shorter than the first. */
    static String table(List<List<Part.Cell>> rows, boolean coloured) {
        int[] widths = new int[rows.getFirst().size()];
        for (List<Part.Cell> row : rows) {
            for (int column = 0; column < row.size(); column++) {
                widths[column] = Math.max(widths[column], row.get(column).text().length());
            }
        }
        List<List<Integer>> pieces = new ArrayList<>();
        int used = WIDTH;
        for (int column = 1; column < widths.length; column++) {
            used += 2 + widths[column];
            if (used > WIDTH) {
                pieces.add(new ArrayList<>(List.of(0)));
                used = widths[0] + 2 + widths[column];
            }
            pieces.getLast().add(column);
        }
        return (pieces.isEmpty() ? List.of(List.of(0)) : pieces)
                .stream().map(columns -> piece(rows, columns, widths, coloured)).collect(Collectors.joining("\n"));
    }

    /** Figures are aligned right, and names and words left. */
    private static boolean alignsLeft(List<List<Part.Cell>> rows, int column) {
        return column == 0
                || rows.stream()
                        .skip(1)
                        .allMatch(row -> column >= row.size() || row.get(column).isWords());
    }

    private static String piece(List<List<Part.Cell>> rows, List<Integer> columns, int[] widths, boolean coloured) {
        StringBuilder out = new StringBuilder();
        for (List<Part.Cell> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column :
                    columns.stream().filter(index -> index < row.size()).toList()) {
                String text = Printable.of(row.get(column).text());
                String padding = " ".repeat(widths[column] - text.length());
                Part.Tone tone = coloured ? row.get(column).tone() : Part.Tone.PLAIN;
                String shown = tone == Part.Tone.BETTER
                        ? GREEN + text + PLAIN
                        : tone == Part.Tone.WORSE ? RED + text + PLAIN : text;
                line.append(column == 0 ? "" : "  ")
                        .append(alignsLeft(rows, column) ? shown + padding : padding + shown);
            }
            out.append(line.toString().stripTrailing()).append('\n');
        }
        return out.toString();
    }

    private static String caption(String text) {
        return text.isEmpty() ? "" : hanging("", text);
    }

    private static String entries(Part.Entries list) {
        List<Part.Entry> entries = list.entries();
        int width =
                entries.stream().mapToInt(entry -> entry.term().length()).max().orElse(0);
        boolean columns = list.hasShortTerms();
        return entries.stream()
                .map(entry -> columns
                        ? detail(
                                        Units.format("  %-" + width + "s  ", Printable.of(entry.term())),
                                        entry.details().getFirst())
                                + entry.details().stream()
                                        .skip(1)
                                        .map(code -> detail(" ".repeat(width + 4), code))
                                        .collect(Collectors.joining())
                        : hanging("  ", entry.term())
                                + entry.details().stream()
                                        .map(detail -> detail("    ", detail))
                                        .collect(Collectors.joining()))
                .collect(Collectors.joining());
    }

    private static String detail(String lead, Part detail) {
        return detail instanceof Part.Code(String text)
                ? code(lead + "  ", text)
                : hanging(lead, ((Part.Paragraph) detail).text());
    }
}
