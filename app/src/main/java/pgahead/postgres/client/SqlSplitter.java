package pgahead.postgres.client;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds where statements end: at semicolons outside strings, quoted names, dollar quotes and comments. */
public final class SqlSplitter {
    /** From its first word to its last, with line ends as newlines. A flaw says why it cannot be sent. */
    public record Statement(int line, String sql, Optional<String> flaw) {}

    private static final Pattern WORD = Pattern.compile("[\\w\\P{ASCII}][\\w$\\P{ASCII}]*+");
    private static final Pattern DOLLAR_TAG = Pattern.compile("\\$([a-zA-Z_\\P{ASCII}][\\w\\P{ASCII}]*+)?\\$");
    private static final int NONE = -1;

    private final String text;
    private final List<Statement> statements = new ArrayList<>();
    private int at;
    private int start = NONE;
    private int end;
    private int line = 1;
    private int linesCountedTo;

    private SqlSplitter(String text) {
        this.text = text;
    }

    /** Of text that someone else wrote, so that nothing can ride along after it. */
    public static String firstStatement(String text) {
        return split(text).stream()
                .filter(statement -> statement.flaw().isEmpty())
                .map(Statement::sql)
                .findFirst()
                .orElse("");
    }

    public static List<Statement> split(String script) {
        SqlSplitter splitter = new SqlSplitter(script.replaceAll("\r\n?", "\n"));
        while (splitter.at < splitter.text.length()) {
            splitter.step();
        }
        splitter.finish(Optional.empty());
        return splitter.statements;
    }

    private void step() {
        char next = text.charAt(at);
        if (Character.isWhitespace(next)) {
            at++;
        } else if (text.startsWith("--", at)) {
            at = endOfLine();
        } else if (text.startsWith("/*", at)) {
            int commentEnd = endOfComment();
            if (commentEnd == NONE) {
                take(NONE, "a comment");
            } else {
                at = commentEnd;
            }
        } else if (next == ';') {
            finish(Optional.empty());
            at++;
        } else if (next == '\\') {
            finish(Optional.empty());
            take(endOfLine(), "");
            finish(Optional.of("psql's backslash commands are not run"));
        } else {
            take(endOfToken(next), "a quote");
        }
    }

    /** Adds the text up to {@code tokenEnd} to the statement; if that is NONE, all the rest, as {@code unclosed}. */
    private void take(int tokenEnd, String unclosed) {
        start = start == NONE ? at : start;
        at = tokenEnd == NONE ? text.length() : tokenEnd;
        end = at;
        if (tokenEnd == NONE) {
            finish(Optional.of(unclosed + " in it is never closed, so the rest of the file is not run"));
        }
    }

    private void finish(Optional<String> flaw) {
        if (start != NONE) {
            line += (int) text.substring(linesCountedTo, start)
                    .chars()
                    .filter(character -> character == '\n')
                    .count();
            linesCountedTo = start;
            statements.add(new Statement(line, text.substring(start, end), flaw));
            start = NONE;
        }
    }

    private int endOfToken(char first) {
        if (first == '\'' || first == '"') {
            return endOfQuote(at, false);
        }
        if (text.regionMatches(true, at, "e'", 0, 2)) {
            return endOfQuote(at + 1, true);
        }
        Matcher token = (first == '$' ? DOLLAR_TAG : WORD).matcher(text).region(at, text.length());
        if (!token.lookingAt()) {
            return at + 1;
        }
        if (first != '$') {
            return token.end();
        }
        int closing = text.indexOf(token.group(), token.end());
        return closing < 0 ? NONE : closing + token.group().length();
    }

    private int endOfQuote(int opening, boolean backslashEscapes) {
        char quote = text.charAt(opening);
        for (int index = opening + 1; index < text.length(); index++) {
            char next = text.charAt(index);
            if ((backslashEscapes && next == '\\')
                    || (next == quote && text.startsWith(String.valueOf(quote), index + 1))) {
                index++;
            } else if (next == quote) {
                return index + 1;
            }
        }
        return NONE;
    }

    /** These comments nest. */
    private int endOfComment() {
        int depth = 0;
        for (int index = at; index < text.length(); ) {
            int change = text.startsWith("/*", index) ? 1 : text.startsWith("*/", index) ? -1 : 0;
            depth += change;
            index += change == 0 ? 1 : 2;
            if (depth == 0) {
                return index;
            }
        }
        return NONE;
    }

    private int endOfLine() {
        int newline = text.indexOf('\n', at);
        return newline < 0 ? text.length() : newline;
    }
}
