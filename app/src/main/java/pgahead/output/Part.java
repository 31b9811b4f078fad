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
        public static final String NEXT = "Next";

        public static Part next(String step) {
            return new Note(NEXT, step);
        }

        public static List<Part> all(List<String> texts) {
            return texts.stream().<Part>map(text -> new Note("Note", text)).toList();
        }
    }

    /** Terms, each with what there is to say of it. */
    record Entries(String caption, List<Entry> entries) implements Part {
        private static final int MAX_TERM_COLUMNS = 36;

        /** Short terms with one sentence each, and perhaps its code, can stand beside it. */
        public boolean hasShortTerms() {
            return entries.stream()
                    .allMatch(entry -> entry.term().length() <= MAX_TERM_COLUMNS
                            && entry.details().stream().skip(1).allMatch(Code.class::isInstance));
        }

        static List<Part> ifAny(String caption, Stream<Entry> entries) {
            List<Entry> all = entries.toList();
            return all.isEmpty() ? List.of() : List.of(new Entries(caption, all));
        }
    }

    /** The details are paragraphs and code. */
    record Entry(String term, List<Part> details) {
        public static Entry of(String term, String sentence) {
            return of(term, List.of(sentence));
        }

        static Entry of(String term, List<String> sentences) {
            return new Entry(term, sentences.stream().<Part>map(Paragraph::new).toList());
        }

        /** As a list of its own. */
        Part alone() {
            return new Entries("", List.of(this));
        }
    }

    /** Something to copy. */
    record Code(String text) implements Part {}

    /** The first row is the header, and the first column names each row. */
    record Table(String caption, List<List<Cell>> rows) implements Part {
        public Table(String caption, List<String> header, List<List<Cell>> body) {
            this(caption, row(Cell.row(header), body.stream()));
        }

        /** A row's or the header's first cell, and the others. */
        public static <T> List<T> row(T first, Stream<T> others) {
            return Stream.concat(Stream.of(first), others).toList();
        }

        public static Table of(String caption, List<List<String>> rows) {
            return new Table(caption, rows.stream().map(Cell::row).toList());
        }
    }

    /** Each tone has a mark as well as a colour, for print and for readers who cannot tell red from green. */
    enum Tone {
        PLAIN("", ""),
        BETTER(" ✓", "✓ marks a gain."),
        WORSE(" ✗", "✗ marks a loss."),
        CHANGED(" ≠", "≠ marks a value that differs from the first column's.");

        public final String mark;
        public final String key;

        Tone(String mark, String key) {
            this.mark = mark;
            this.key = key;
        }
    }

    record Cell(String text, Tone tone) {
        public static Cell plain(String text) {
            return new Cell(text, Tone.PLAIN);
        }

        public static List<Cell> row(List<String> texts) {
            return texts.stream().map(Cell::plain).toList();
        }

        /** As against a figure. */
        public boolean isWords() {
            return text.equals("-") || text.isEmpty() || Character.isLetter(text.charAt(0));
        }

        /** One time over another, marked if it {@code counts} as a difference. */
        public static Cell ofRatio(String text, double ratio, boolean counts) {
            return new Cell(text, !counts ? Tone.PLAIN : ratio < 1 ? Tone.BETTER : Tone.WORSE);
        }
    }
}
