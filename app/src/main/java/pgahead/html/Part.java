package pgahead.html;

import java.util.List;

/** One piece of a report. All its strings are text, never markup. */
sealed interface Part permits Part.Heading, Part.Paragraph, Part.Verdict, Part.Note, Part.Code, Part.Table, Chart {
    record Heading(String text) implements Part {}

    record Paragraph(String text) implements Part {}

    record Verdict(String text) implements Part {}

    record Note(String text) implements Part {}

    /** Something to copy. */
    record Code(String text) implements Part {}

    /** The first row is the header, and the first column names each row. */
    record Table(String caption, List<List<Cell>> rows) implements Part {
        static Table of(String caption, List<List<String>> rows) {
            return new Table(
                    caption,
                    rows.stream()
                            .map(row -> row.stream().map(Cell::plain).toList())
                            .toList());
        }
    }

    /** Each tone has a mark as well as a colour, for print and for readers who cannot tell red from green. */
    enum Tone {
        PLAIN(""),
        BETTER(" ✓"),
        WORSE(" ✗"),
        CHANGED(" ≠");

        final String mark;

        Tone(String mark) {
            this.mark = mark;
        }
    }

    record Cell(String text, Tone tone) {
        static Cell plain(String text) {
            return new Cell(text, Tone.PLAIN);
        }
    }
}
