package pgahead.postgres.client;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Cuts SQL into tokens, without blanks and comments. It uses no regular expressions, since it reads gigabytes of logs. */
public final class SqlLexer {
    public enum Kind {
        WORD,
        QUOTED_NAME,
        /** In any kind of quotes, with its prefix, and with its parts on further lines. */
        STRING,
        NUMBER,
        /** Such as {@code $1}. */
        PARAMETER,
        OPERATOR,
        PUNCTUATION,
        /** One of psql's commands, to the end of its line. */
        BACKSLASH,
        /** A quote or a comment that never ends, with all the rest. */
        UNCLOSED
    }

    public record Token(Kind kind, String source, int start, int end) {
        public String text() {
            return source.substring(start, end);
        }

        /** Whether it is this keyword or sign, in any letter case. */
        public boolean is(String word) {
            return end - start == word.length() && source.regionMatches(true, start, word, 0, word.length());
        }

        public boolean isName() {
            return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
        }

        /** Whether it is a string that would end elsewhere under {@code standard_conforming_strings = off}. */
        public boolean mayEndElsewhere() {
            if (kind != Kind.STRING || "eE$".indexOf(source.charAt(start)) >= 0) {
                return false;
            }
            for (int at = start; at + 1 < end; at++) {
                if (source.charAt(at) == '\\' && source.charAt(++at) == '\'') {
                    return true;
                }
            }
            return false;
        }

        /** Whether it is a string that would have another value under {@code standard_conforming_strings = off}. */
        public boolean dependsOnStringSetting() {
            return kind == Kind.STRING
                    && "'nN".indexOf(source.charAt(start)) >= 0
                    && source.indexOf('\\', start, end) >= 0;
        }

        /** As the catalogs hold it. */
        public String name() {
            return kind == Kind.QUOTED_NAME
                    ? source.substring(start + 1, end - 1).replace("\"\"", "\"")
                    : text().toLowerCase(Locale.ROOT);
        }
    }

    private static final String OPERATOR_SIGNS = "+-*/<>=~!@#%^&|`?";
    private static final int NONE = -1;

    private final String text;
    private final List<Token> tokens = new ArrayList<>();
    private int at;

    private SqlLexer(String text) {
        this.text = text;
    }

    public static List<Token> tokens(String sql) {
        SqlLexer lexer = new SqlLexer(sql);
        while (lexer.at < sql.length()) {
            lexer.step();
        }
        return lexer.tokens;
    }

    private void step() {
        char first = text.charAt(at);
        char second = charAt(at + 1);
        if (isBlank(first)) {
            at++;
        } else if (first == '-' && second == '-') {
            at = endOfLine(at);
        } else if (first == '/' && second == '*') {
            int end = endOfComment();
            if (end == NONE) {
                take(Kind.UNCLOSED, NONE);
            } else {
                at = end;
            }
        } else if (first == '"') {
            take(Kind.QUOTED_NAME, endOfQuote(at, false));
        } else if (first == '\'') {
            take(Kind.STRING, endOfString(at, false));
        } else if (second == '\'' && "eEbBxXnN".indexOf(first) >= 0) {
            take(Kind.STRING, endOfString(at + 1, first == 'e' || first == 'E'));
        } else if (second == '&' && (first == 'u' || first == 'U') && charAt(at + 2) == '\'') {
            take(Kind.STRING, endOfString(at + 2, false));
        } else if (isDigit(first) || (first == '.' && isDigit(second))) {
            take(Kind.NUMBER, endOfNumber());
        } else if (isWordPart(first)) {
            take(Kind.WORD, endOfWord(at, true));
        } else if (first == '$') {
            takeDollar();
        } else if (first == '\\') {
            take(Kind.BACKSLASH, second == ';' ? at + 2 : endOfLine(at));
        } else if (OPERATOR_SIGNS.indexOf(first) >= 0) {
            take(Kind.OPERATOR, endOfOperator());
        } else {
            take(Kind.PUNCTUATION, at + (first == ':' && second == ':' ? 2 : 1));
        }
    }

    private void take(Kind kind, int end) {
        tokens.add(end == NONE ? new Token(Kind.UNCLOSED, text, at, text.length()) : new Token(kind, text, at, end));
        at = tokens.getLast().end();
    }

    private void takeDollar() {
        int end = at + 1;
        while (isDigit(charAt(end))) {
            end++;
        }
        if (end > at + 1) {
            take(Kind.PARAMETER, end);
            return;
        }
        end = endOfWord(end, false);
        if (charAt(end) == '$') {
            String tag = text.substring(at, end + 1);
            int closing = text.indexOf(tag, end + 1);
            take(Kind.STRING, closing < 0 ? NONE : closing + tag.length());
        } else {
            take(Kind.PUNCTUATION, at + 1);
        }
    }

    private int endOfWord(int from, boolean withDollars) {
        int end = from;
        while (isWordPart(charAt(end)) || (withDollars && charAt(end) == '$')) {
            end++;
        }
        return end;
    }

    /** Letters are taken in, for exponents and for 0x. */
    private int endOfNumber() {
        int end = at;
        while (isWordPart(charAt(end))
                || charAt(end) == '.'
                || ((charAt(end) == '-' || charAt(end) == '+')
                        && "eE".indexOf(charAt(end - 1)) >= 0
                        && isDigit(charAt(end + 1)))) {
            end++;
        }
        return end;
    }

    /** A sign at its end belongs to the next number, unless the operator has a character that the standard's do not. */
    private int endOfOperator() {
        int end = at + 1;
        boolean standard = "+-*/<>=".indexOf(text.charAt(at)) >= 0;
        while (OPERATOR_SIGNS.indexOf(charAt(end)) >= 0 && !text.startsWith("--", end) && !text.startsWith("/*", end)) {
            standard &= "+-*/<>=".indexOf(charAt(end++)) >= 0;
        }
        while (standard && end > at + 1 && "+-".indexOf(charAt(end - 1)) >= 0) {
            end--;
        }
        return end;
    }

    /** A quote on a later line, after nothing but blanks and line comments, goes on with the same string and its escapes. */
    private int endOfString(int opening, boolean backslashEscapes) {
        int end = endOfQuote(opening, backslashEscapes);
        boolean onLaterLine = false;
        for (int next = end; end != NONE && next < text.length(); ) {
            char character = text.charAt(next);
            if (isBlank(character)) {
                onLaterLine |= character == '\n' || character == '\r';
                next++;
            } else if (text.startsWith("--", next)) {
                next = endOfLine(next);
            } else if (character == '\'' && onLaterLine) {
                end = endOfQuote(next, backslashEscapes);
                next = end;
                onLaterLine = false;
            } else {
                break;
            }
        }
        return end;
    }

    private int endOfQuote(int opening, boolean backslashEscapes) {
        char quote = text.charAt(opening);
        for (int index = opening + 1; index < text.length(); index++) {
            char next = text.charAt(index);
            if ((backslashEscapes && next == '\\') || (next == quote && charAt(index + 1) == quote)) {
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

    private int endOfLine(int from) {
        int end = from;
        while (end < text.length() && text.charAt(end) != '\n' && text.charAt(end) != '\r') {
            end++;
        }
        return end;
    }

    private char charAt(int index) {
        return index < text.length() ? text.charAt(index) : ' ';
    }

    /** To the server, Unicode's other blanks are letters. */
    private static boolean isBlank(char character) {
        return character == ' ' || (character >= '\t' && character <= '\r');
    }

    private static boolean isDigit(char character) {
        return character >= '0' && character <= '9';
    }

    private static boolean isWordPart(char character) {
        return character >= 0x80
                || character == '_'
                || isDigit(character)
                || ((character | 0x20) >= 'a' && (character | 0x20) <= 'z');
    }
}
