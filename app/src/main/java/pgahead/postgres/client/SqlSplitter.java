package pgahead.postgres.client;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import pgahead.postgres.client.SqlLexer.Kind;
import pgahead.postgres.client.SqlLexer.Token;

/** Finds where the statements of a script end, as psql does. No part of one is ever taken for a statement. */
public final class SqlSplitter {
    /** From its first word to its last, with line ends as newlines. A flaw says why it cannot be sent. */
    public record Statement(int line, String sql, Optional<String> flaw) {}

    /** The commands that send the statement before them, as a semicolon does. */
    private static final Pattern SENDS =
            Pattern.compile("\\\\(;|(g|gx|gset|aset|gexec|gdesc|watch|crosstabview)\\b.*)");

    private static final String CONDITIONAL = "it depends on psql's \\if, which is not run";

    private final String text;
    private final List<Statement> statements = new ArrayList<>();
    private final List<Token> current = new ArrayList<>();
    private Optional<String> flaw = Optional.empty();
    private int conditionDepth;
    /** Whether the statement began before the outermost open condition, so that it may end in any branch, or after all. */
    private boolean spansCondition;
    /** Of the parentheses and blocks in which a rule or a function holds statements of its own. */
    private int bodyDepth;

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

    /** A backslash command between statements is listed as a flawed one. */
    public static List<Statement> split(String script) {
        SqlSplitter splitter = new SqlSplitter(script.replace("\r\n", "\n").replace('\r', '\n'));
        SqlLexer.tokens(splitter.text).forEach(splitter::take);
        splitter.finish();
        return splitter.statements;
    }

    /** pgbench ends a statement at any backslash command, and lists that as one of its own. */
    public static List<Statement> splitAsPgbench(String script) {
        SqlSplitter splitter = new SqlSplitter(script.replace("\r\n", "\n").replace('\r', '\n'));
        for (Token token : SqlLexer.tokens(splitter.text)) {
            if (token.kind() == Kind.BACKSLASH && !token.is("\\;")) {
                splitter.finish();
                splitter.current.add(token);
                splitter.finish();
            } else {
                splitter.take(token);
            }
        }
        splitter.finish();
        return splitter.statements;
    }

    private void take(Token token) {
        if (token.is(";")
                || (token.kind() == Kind.BACKSLASH
                        && SENDS.matcher(token.text()).matches())) {
            if (bodyDepth == 0 && !(spansCondition && conditionDepth > 0)) {
                finish();
            }
        } else if (token.kind() == Kind.BACKSLASH) {
            takeCommand(token);
        } else {
            current.add(token);
            if (token.kind() == Kind.UNCLOSED) {
                flaw = Optional.of((token.text().startsWith("/*") ? "a comment" : "a quote")
                        + " in it is never closed, so the rest of the file is not run");
            } else if (conditionDepth > 0) {
                flaw = Optional.of(CONDITIONAL);
            }
            if (current.getFirst().is("create")) {
                trackBody(token);
            }
        }
    }

    private void takeCommand(Token command) {
        String name = command.text().substring(1).split("\\s", 2)[0];
        if (name.equals("if") && conditionDepth++ == 0) {
            spansCondition = !current.isEmpty();
        } else if (name.equals("endif")) {
            conditionDepth = Math.max(0, conditionDepth - 1);
        }
        boolean conditional = conditionDepth > 0 || name.equals("endif");
        if (!current.isEmpty()) {
            flaw = Optional.of(conditional ? CONDITIONAL : "it has one of psql's backslash commands in it");
        } else if (!conditional || name.equals("set")) {
            current.add(command);
            flaw = Optional.of(conditional ? CONDITIONAL : "psql's backslash commands are not run");
            finish();
        }
    }

    private void trackBody(Token token) {
        if (token.is("(")
                || token.is("case")
                || (token.is("atomic") && current.get(current.size() - 2).is("begin"))) {
            bodyDepth++;
        } else if (token.is(")") || token.is("end")) {
            bodyDepth = Math.max(0, bodyDepth - 1);
        }
    }

    private void finish() {
        if (!current.isEmpty()) {
            for (; linesCountedTo < current.getFirst().start(); linesCountedTo++) {
                line += text.charAt(linesCountedTo) == '\n' ? 1 : 0;
            }
            statements.add(new Statement(
                    line,
                    text.substring(current.getFirst().start(), current.getLast().end()),
                    flaw));
        }
        current.clear();
        flaw = Optional.empty();
    }
}
