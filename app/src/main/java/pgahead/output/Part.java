package pgahead.output;

import java.util.List;
import java.util.stream.Stream;

/** One piece of a result, for a terminal and a report alike. All its strings are text, never markup. */
public sealed interface Part
        permits Part.Heading, Part.Paragraph, Part.Verdict, Part.Note, Part.Code, Part.Table, Part.Entries, Chart {
    record Heading(String text) implements Part {}

    record Paragraph(String text) implements Part {}

    record Verdict(String text) implements Part {}

    record Note(String label, String text) implements Part {
        public static List<Part> all(List<String> texts) {
            return texts.stream().<Part>map(text -> new Note("Note", text)).toList();
        }
    }

    /** Terms, each with what there is to say of it. */
    record Entries(String caption, List<Entry> entries) implements Part {
        static List<Part> ifAny(String caption, Stream<Entry> entries) {
            return Stream.<Entries>of(new Entries(caption, entries.toList()))
                    .filter(list -> !list.entries.isEmpty())
                    .<Part>map(list -> list)
                    .toList();
        }
    }

    record Entry(String term, List<String> sentences) {
        static Entry of(String term, String sentence) {
            return new Entry(term, List.of(sentence));
        }
    }

    /** Something to copy. */
    record Code(String text) implements Part {}

    /** The first row is the header, and the first column names each row. */
    record Table(String caption, List<List<Cell>> rows) implements Part {
        public static Table of(String caption, List<List<String>> rows) {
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

        public final String mark;

        Tone(String mark) {
            this.mark = mark;
        }
    }

    record Cell(String text, Tone tone) {
        public static Cell plain(String text) {
            return new Cell(text, Tone.PLAIN);
        }
    }
}
