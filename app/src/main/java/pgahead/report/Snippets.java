package pgahead.report;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import pgahead.common.Units;
import pgahead.postgres.settings.Setting;
import pgahead.tune.advice.Advice;
import pgahead.tune.profile.Machine;

/**
 * Advice as text to paste. Settings left at their default are included, since the server that gets them may not be at
 * its defaults. What a format cannot hold follows as comments.
 */
public final class Snippets {
    private Snippets() {}

    public static String conf(List<Advice> advice, Machine machine) {
        return render(advice, machine, "", next -> next.name() + " = " + next.value());
    }

    /** For {@code patronictl edit-config}. */
    public static String patroni(List<Advice> advice, Machine machine) {
        return render(
                advice,
                machine,
                "postgresql:\n  parameters:\n",
                next -> "    " + next.name() + ": \"" + next.value() + "\"");
    }

    /** For CloudNativePG's Cluster, which takes only strings. */
    public static String cloudNativePg(List<Advice> advice, Machine machine) {
        return render(
                advice,
                machine,
                "spec:\n  postgresql:\n    parameters:\n",
                next -> "      " + next.name() + ": \"" + next.value() + "\"");
    }

    /** For a managed service's parameter group, which takes no units. */
    public static String parameterGroup(List<Advice> advice, Machine machine) {
        return render(
                advice,
                machine,
                "",
                next -> next.name() + "="
                        + Setting.named(next.name())
                                .filter(setting -> setting.unitBytes() > 0)
                                .map(size -> String.valueOf(Units.parseBytes(next.value()) / size.unitBytes()))
                                .orElse(next.value()));
    }

    public static String sql(List<Advice> advice, Machine machine) {
        if (advice.isEmpty()) {
            return "";
        }
        return serverLines(advice, "--", next -> "ALTER SYSTEM SET " + next.name() + " = '" + next.value() + "';")
                + tablespaceStatements(advice, "") + "SELECT pg_reload_conf();\n"
                + kernelComments(advice, machine, "--");
    }

    static List<String> kernelCommands(List<Advice> advice, Machine machine) {
        return advice.stream()
                .filter(next -> next.scope() == Advice.Scope.KERNEL && next.changes())
                .map(next -> "echo " + next.value() + " | sudo tee '"
                        + machine.readAheadFile().orElseThrow() + "'")
                .toList();
    }

    private static String render(List<Advice> advice, Machine machine, String header, Function<Advice, String> line) {
        return advice.isEmpty()
                ? ""
                : header
                        + serverLines(advice, "#", line)
                        + tablespaceStatements(advice, "# In SQL: ")
                        + kernelComments(advice, machine, "#");
    }

    private static String serverLines(List<Advice> advice, String comment, Function<Advice, String> line) {
        return advice.stream()
                .filter(next -> next.scope() == Advice.Scope.SERVER)
                .map(next -> line.apply(next)
                        + (next.restart() && next.changes() ? "  " + comment + " needs a restart\n" : "\n"))
                .collect(Collectors.joining());
    }

    private static String tablespaceStatements(List<Advice> advice, String lead) {
        return advice.stream()
                .flatMap(next -> next.tablespace().stream()
                        .map(name -> lead + "ALTER TABLESPACE \""
                                + Text.printable(name).replace("\"", "\"\"") + "\" SET (" + next.name() + " = "
                                + next.value() + ");\n"))
                .collect(Collectors.joining());
    }

    private static String kernelComments(List<Advice> advice, Machine machine, String comment) {
        return kernelCommands(advice, machine).stream()
                .map(command -> comment + " In a shell, and again at each boot: " + command + "\n")
                .collect(Collectors.joining());
    }
}
