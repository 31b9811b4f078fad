package pgahead.report;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Plain-text layout. */
public final class Text {
    static final int WIDTH = 120;

    private Text() {}

    /** Paths and saved files may hold control characters, which must neither steer a terminal nor end a comment. */
    public static String printable(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
    }

    /** The first column is aligned left and the others right. A row may be shorter than the first. */
    public static String table(List<List<String>> rows) {
        int[] widths = new int[rows.getFirst().size()];
        for (List<String> row : rows) {
            for (int column = 0; column < row.size(); column++) {
                widths[column] = Math.max(widths[column], row.get(column).length());
            }
        }
        StringBuilder out = new StringBuilder();
        for (List<String> row : rows) {
            for (int column = 0; column < row.size(); column++) {
                String cell = printable(row.get(column));
                String padding = " ".repeat(widths[column] - cell.length());
                out.append(column == 0 ? cell + padding : "  " + padding + cell);
            }
            out.append('\n');
        }
        return out.toString();
    }

    static String notes(List<String> notes) {
        return notes.stream().map(note -> hanging("Note: ", note)).collect(Collectors.joining());
    }

    /** {@code lead}, then {@code text} wrapped into the columns to its right. */
    public static String hanging(String lead, String text) {
        List<String> lines = new ArrayList<>();
        StringBuilder line = new StringBuilder();
        for (String word : printable(text).split(" ", -1)) {
            if (!line.isEmpty() && lead.length() + line.length() + 1 + word.length() > WIDTH) {
                lines.add(line.toString());
                line.setLength(0);
            }
            line.append(line.isEmpty() ? "" : " ").append(word);
        }
        lines.add(line.toString());
        return lead + String.join("\n" + " ".repeat(lead.length()), lines) + "\n";
    }
}
