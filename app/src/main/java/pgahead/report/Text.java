package pgahead.report;

import java.util.ArrayList;
import java.util.List;

/** Plain-text layout. */
public final class Text {
    static final int WIDTH = 120;

    private Text() {}

    /** Paths and saved files may hold control characters, which must neither steer a terminal nor end a comment. */
    public static String printable(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
    }

    /** {@code lead}, then {@code text} wrapped into the columns to its right. */
    static String hanging(String lead, String text) {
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
