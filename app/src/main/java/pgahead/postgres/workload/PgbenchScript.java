package pgahead.postgres.workload;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.postgres.client.SqlSplitter;

/** Passes through a pgbench script as a client would, and collects what it would send. No shell command is run. */
final class PgbenchScript {
    /** The state of one {@code \if}. */
    private enum Branch {
        TAKEN,
        WAITING,
        /** An earlier branch was taken, or the whole condition is in one that was not. */
        DONE,
        /** Its condition could not be worked out. */
        UNKNOWN
    }

    private static final Pattern SIGNS =
            Pattern.compile("(?im)^\\s*\\\\(set\\b.*(random|:scale\\b)|sleep|setshell|startpipeline)|\\\\aset\\b");
    private static final Pattern COMMAND = Pattern.compile("\\\\(\\w*)\\s*(.*)", Pattern.DOTALL);
    private static final Set<String> WITHOUT_EFFECT =
            Set.of("sleep", "shell", "startpipeline", "syncpipeline", "endpipeline");

    private final List<SqlSplitter.Statement> statements;
    private final ScriptVariables variables;
    private final ScriptServer server;
    private final Deque<Branch> branches = new ArrayDeque<>();
    private String whyUnknown = "";

    PgbenchScript(List<SqlSplitter.Statement> statements, ScriptVariables variables, ScriptServer server) {
        this.statements = statements;
        this.variables = variables;
        this.server = server;
    }

    /** Whether a file is one for pgbench, and not for psql. */
    static boolean isOne(Path file, String text) {
        return String.valueOf(file.getFileName()).matches("(?is).*\\.(pg)?bench")
                || SIGNS.matcher(text).find();
    }

    /** Each statement that is reached goes to {@code sent} or {@code refused}, by its place. {@code callOf} throws IllegalArgumentException to refuse. */
    void pass(
            Function<SqlSplitter.Statement, Call> callOf,
            BiConsumer<Integer, Call> sent,
            BiConsumer<Integer, String> refused) {
        Supplier<Call> last = () -> {
            throw new IllegalArgumentException("no query comes before it");
        };
        for (int at = 0; at < statements.size(); at++) {
            SqlSplitter.Statement statement = statements.get(at);
            Matcher command = COMMAND.matcher(statement.sql());
            String name = command.matches() ? command.group(1).toLowerCase(Locale.ROOT) : "";
            try {
                if (List.of("if", "elif", "else", "endif").contains(name)) {
                    branch(name, command.group(2), statement.line());
                } else if (branches.contains(Branch.UNKNOWN)) {
                    leaveUnknown(name, statement);
                } else if (branches.stream().allMatch(Branch.TAKEN::equals)) {
                    if (name.isEmpty()) {
                        last = () -> callOf.apply(statement);
                        sent.accept(at, last.get());
                    } else {
                        run(name, command.group(2), statement, last);
                    }
                }
            } catch (IllegalArgumentException refusal) {
                refused.accept(at, String.valueOf(refusal.getMessage()));
            }
        }
    }

    private void leaveUnknown(String command, SqlSplitter.Statement statement) {
        if (command.isEmpty()) {
            throw new IllegalArgumentException(whyUnknown);
        }
        variables.unset(statement, whyUnknown);
    }

    private void run(String command, String arguments, SqlSplitter.Statement statement, Supplier<Call> lastQuery) {
        switch (command) {
            case "set" -> variables.assign(statement);
            case "setshell" -> variables.unset(statement, "\\setshell is not run; give it with --define");
            case "gset", "aset" -> {
                try {
                    server.lastRow(lastQuery.get().sql())
                            .forEach((column, value) -> variables.set(arguments.strip() + column, value));
                } catch (IllegalArgumentException refusal) {
                    variables.lackResult("the \\" + command + " of line " + statement.line() + " gave nothing, since "
                            + refusal.getMessage());
                }
            }
            default -> {
                if (!WITHOUT_EFFECT.contains(command)) {
                    throw new IllegalArgumentException("pgbench has no such command");
                }
            }
        }
    }

    private void branch(String command, String condition, int line) {
        if (!command.equals("if") && branches.isEmpty()) {
            throw new IllegalArgumentException("it has no \\if");
        }
        Branch before = command.equals("if")
                ? branches.stream().allMatch(Branch.TAKEN::equals) ? Branch.WAITING : Branch.DONE
                : branches.pop();
        if (command.equals("endif")) {
            return;
        }
        try {
            branches.push(
                    before != Branch.WAITING
                            ? before == Branch.UNKNOWN ? before : Branch.DONE
                            : command.equals("else") || variables.holds(condition) ? Branch.TAKEN : Branch.WAITING);
        } catch (IllegalArgumentException failure) {
            whyUnknown = "it depends on the condition of line " + line + ", which could not be worked out: "
                    + failure.getMessage();
            branches.push(Branch.UNKNOWN);
        }
    }
}
