package pgahead.output;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import pgahead.host.Machine;
import pgahead.postgres.settings.Advice;
import pgahead.prove.ProveResult;
import pgahead.tune.TuneResult;
import pgahead.util.Printable;
import pgahead.util.Units;

/**
 * Advice as text to paste. Only changes take effect. What a format cannot hold follows as comments, and so do the defaults
 * that are right where no server was seen, since the one that gets the snippet may not have them.
 *
 * @param cautions sentences for the top, such as that the version was assumed
 */
public record Snippets(
        int version, boolean currentIsDefault, List<String> cautions, List<Advice> advice, Machine machine) {
    public static Snippets of(TuneResult result) {
        return new Snippets(
                result.pgVersion(), result.currentIsDefault(), result.cautions(), result.advice(), result.machine());
    }

    public static Snippets of(ProveResult result) {
        return new Snippets(
                result.setup().pgVersion(),
                result.currentIsDefault().orElse(result.server().isEmpty()),
                List.of(),
                result.advice(),
                result.machine());
    }

    /** For a page that has said the rest already. */
    Snippets onlyServerChanges() {
        return new Snippets(
                version,
                false,
                List.of(),
                advice.stream()
                        .filter(next -> next.changes() && next.scope() != Advice.Scope.KERNEL)
                        .toList(),
                machine);
    }

    public String conf() {
        return render("", next -> next.name() + " = " + next.value());
    }

    /** For {@code patronictl edit-config}. */
    public String patroni() {
        return render("postgresql:\n  parameters:\n", next -> "    " + next.name() + ": \"" + next.value() + "\"");
    }

    /** For CloudNativePG's Cluster, which takes only strings. */
    public String cloudNativePg() {
        return render(
                "spec:\n  postgresql:\n    parameters:\n",
                next -> "      " + next.name() + ": \"" + next.value() + "\"");
    }

    /** For a managed service's parameter group, which takes no units. */
    public String parameterGroup() {
        return render(
                "",
                next -> next.name() + "="
                        + next.setting()
                                .filter(setting -> setting.unitBytes() > 0)
                                .map(size -> String.valueOf(Units.parseBytes(next.value()) / size.unitBytes()))
                                .orElse(next.value()));
    }

    public String sql() {
        String lines = serverLines("--", next -> "ALTER SYSTEM SET " + next.name() + " = '" + next.value() + "';");
        return framed("--", lines + (lines.isEmpty() ? "" : "SELECT pg_reload_conf();\n") + tablespaceStatements(""));
    }

    /** A YAML key with nothing under it would delete the settings that are there, so the header needs a line to follow. */
    private String render(String header, Function<Advice, String> line) {
        String lines = serverLines("#", line);
        return framed("#", (lines.isEmpty() ? "" : header) + lines + tablespaceStatements("# In SQL: "));
    }

    private String framed(String comment, String body) {
        if (advice.isEmpty()) {
            return "";
        }
        StringBuilder out = new StringBuilder(comment + " From pgahead, for PostgreSQL " + version + " only."
                + (body.isEmpty() ? " No setting of the server needs changing.\n" : "\n"));
        cautions.forEach(caution -> out.append(comment + " " + Printable.of(caution) + "\n"));
        out.append(body);
        advice.stream()
                .filter(next -> next.scope() == Advice.Scope.KERNEL && next.changes())
                .forEach(next -> out.append(comment + " Also raise read_ahead_kb.\n"
                        + new ReadAheadCommands(next.value(), machine).asComments(comment)));
        List<Advice> defaults = advice.stream()
                .filter(next ->
                        currentIsDefault && next.scope() == Advice.Scope.SERVER && next.outcome() == Advice.Kind.KEEP)
                .toList();
        if (!defaults.isEmpty()) {
            out.append(comment
                    + " These defaults suit the disk. If the server has other values, pgahead tune -d judges those.\n");
            defaults.forEach(next -> out.append(comment + "   " + next.name() + " = " + next.value() + "\n"));
        }
        return out.toString();
    }

    private String serverLines(String comment, Function<Advice, String> line) {
        return advice.stream()
                .filter(next -> next.scope() == Advice.Scope.SERVER && next.changes())
                .map(next -> line.apply(next) + (next.restart() ? "  " + comment + " needs a restart\n" : "\n"))
                .collect(Collectors.joining());
    }

    private String tablespaceStatements(String lead) {
        return advice.stream()
                .filter(Advice::changes)
                .flatMap(next -> next.tablespace().stream()
                        .map(name -> lead + "ALTER TABLESPACE \""
                                + Printable.of(name).replace("\"", "\"\"") + "\" SET (" + next.name() + " = "
                                + next.value() + ");\n"))
                .collect(Collectors.joining());
    }
}
