package pgahead.postgres.log;

import java.util.List;
import java.util.Optional;

/**
 * The word such as {@code LOG:} or {@code DETAIL:} that ends a line's prefix.
 *
 * @param word empty if it is not English
 * @param textStart where the message begins
 */
record Severity(String word, int start, int textStart) {
    /** What follows it, in every language. */
    private static final String MARK = ":  ";

    private static final List<String> OF_ENTRIES =
            List.of("LOG", "ERROR", "WARNING", "FATAL", "PANIC", "NOTICE", "INFO", "DEBUG");
    private static final List<String> OF_FIELDS =
            List.of("DETAIL", "HINT", "CONTEXT", "STATEMENT", "QUERY", "LOCATION", "BACKTRACE");
    private static final int LEAST_FOREIGN_LETTERS = 2;

    /** A prefix may itself end in a colon and blanks, so the first mark that follows such a word counts. */
    static Optional<Severity> in(String line) {
        for (int mark = line.indexOf(MARK); mark >= 0; mark = line.indexOf(MARK, mark + 1)) {
            Optional<String> word = wordBefore(line, mark);
            if (word.isPresent()) {
                return Optional.of(new Severity(word.get(), mark - word.get().length(), mark + MARK.length()));
            }
        }
        int mark = line.indexOf(MARK);
        int start = mark;
        while (start > 0 && (Character.isUpperCase(line.charAt(start - 1)) || line.charAt(start - 1) >= 0x80)) {
            start--;
        }
        return mark - start < LEAST_FOREIGN_LETTERS
                ? Optional.empty()
                : Optional.of(new Severity("", start, mark + MARK.length()));
    }

    static Optional<Severity> englishIn(String line) {
        return in(line).filter(Severity::isEnglish);
    }

    boolean isEnglish() {
        return !word.isEmpty();
    }

    /** Whether its line adds to an earlier entry. */
    boolean isOfField() {
        return OF_FIELDS.contains(word);
    }

    private static Optional<String> wordBefore(String line, int mark) {
        for (List<String> words : List.of(OF_ENTRIES, OF_FIELDS)) {
            for (String word : words) {
                if (line.startsWith(word, mark - word.length())) {
                    return Optional.of(word);
                }
            }
        }
        return Optional.empty();
    }
}
