package pgahead.report;

import java.util.List;
import java.util.function.Function;
import pgahead.advice.Advice;
import pgahead.profile.Machine;

/**
 * Advice as text to paste. Settings left at their default are included, since the server that gets them may not be at
 * its defaults.
 */
public final class Snippets {
    private Snippets() {}

    public static String conf(List<Advice> advice, Machine machine) {
        return render(advice, machine, "#", next -> next.name() + " = " + next.value(), "");
    }

    public static String sql(List<Advice> advice, Machine machine) {
        return render(
                advice,
                machine,
                "--",
                next -> "ALTER SYSTEM SET " + next.name() + " = '" + next.value() + "';",
                "SELECT pg_reload_conf();\n");
    }

    static List<String> kernelCommands(List<Advice> advice, Machine machine) {
        return advice.stream()
                .filter(next -> next.scope() == Advice.Scope.KERNEL && next.changes())
                .map(next -> "echo " + next.value() + " | sudo tee '"
                        + machine.readAheadFile().orElseThrow() + "'")
                .toList();
    }

    private static String render(
            List<Advice> advice, Machine machine, String comment, Function<Advice, String> statement, String ending) {
        if (advice.isEmpty()) {
            return "";
        }
        StringBuilder out = new StringBuilder();
        for (Advice next : advice) {
            if (next.scope() == Advice.Scope.SERVER) {
                out.append(statement.apply(next));
                out.append(next.restart() && next.changes() ? "  " + comment + " needs a restart\n" : "\n");
            }
        }
        out.append(ending);
        kernelCommands(advice, machine)
                .forEach(command -> out.append(comment + " In a shell, and again at each boot: " + command + "\n"));
        return out.toString();
    }
}
