package pgahead.report;

import java.util.List;
import java.util.function.Function;
import pgahead.advice.Advice;
import pgahead.result.TuneResult;

/**
 * Advice as text to paste. Settings left at their default are included, since the server that gets them may not be at
 * its defaults.
 */
public final class Snippets {
    private Snippets() {}

    public static String conf(TuneResult result) {
        return render(result, "#", advice -> advice.name() + " = " + advice.value(), "");
    }

    public static String sql(TuneResult result) {
        return render(
                result,
                "--",
                advice -> "ALTER SYSTEM SET " + advice.name() + " = '" + advice.value() + "';",
                "SELECT pg_reload_conf();\n");
    }

    static List<String> kernelCommands(TuneResult result) {
        return result.advice().stream()
                .filter(advice -> advice.scope() == Advice.Scope.KERNEL && advice.changes())
                .map(advice -> "echo " + advice.value() + " | sudo tee '"
                        + result.machine().readAheadFile().orElseThrow() + "'")
                .toList();
    }

    private static String render(TuneResult result, String comment, Function<Advice, String> statement, String ending) {
        if (result.advice().isEmpty()) {
            return "";
        }
        StringBuilder out = new StringBuilder();
        for (Advice advice : result.advice()) {
            if (advice.scope() == Advice.Scope.SERVER) {
                out.append(statement.apply(advice));
                out.append(advice.restart() && advice.changes() ? "  " + comment + " needs a restart\n" : "\n");
            }
        }
        out.append(ending);
        kernelCommands(result)
                .forEach(command -> out.append(comment + " In a shell, and again at each boot: " + command + "\n"));
        return out.toString();
    }
}
