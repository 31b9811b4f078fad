package pgahead.output;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.host.Machine;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.Setting;
import pgahead.prove.result.ProveResult;
import pgahead.tune.TuneResult;
import pgahead.util.Printable;
import pgahead.util.Units;

/**
 * Advice as text to paste. Only changes take effect. What a format cannot hold follows as comments, and so do the defaults
 * that are right where no server was seen, since the one that gets the snippet may not have them.
 *
 * @param versionAssumed if so, a setting that another version lacks is a comment too, since it would stop that one from starting
 * @param cautions sentences for the top, such as that the version was assumed
 */
public record Snippets(
        int version,
        boolean versionAssumed,
        boolean currentIsDefault,
        List<String> cautions,
        List<Advice> advice,
        Machine machine) {
    /** For a server whose version is known. */
    public Snippets(
            int version, boolean currentIsDefault, List<String> cautions, List<Advice> advice, Machine machine) {
        this(version, false, currentIsDefault, cautions, advice, machine);
    }

    public static Snippets of(TuneResult result) {
        return new Snippets(
                result.pgVersion(),
                result.facts().versionAssumed().isPresent(),
                result.currentIsDefault(),
                result.cautions(),
                result.advice(),
                result.machine());
    }

    public static Snippets of(ProveResult result) {
        return new Snippets(
                result.setup().pgVersion(),
                result.versionAssumed(),
                result.currentIsDefault(),
                List.of(),
                result.advice(),
                result.machine());
    }

    /** For a page that has said the rest already. */
    Snippets onlyServerChanges() {
        return new Snippets(
                version,
                versionAssumed,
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
        Function<Advice, String> line = next -> "ALTER SYSTEM SET " + next.name() + " = '" + next.value() + "';";
        String lines = serverLines("--", line) + linesForThisVersionOnly("--", line);
        return framed("--", lines + (lines.isEmpty() ? "" : "SELECT pg_reload_conf();\n") + tablespaceStatements(""));
    }

    /** A YAML key with nothing under it would delete the settings that are there, so the header needs a line to follow. */
    private String render(String header, Function<Advice, String> line) {
        String lines = serverLines("#", line);
        return framed(
                "#",
                (lines.isEmpty() ? "" : header)
                        + lines
                        + linesForThisVersionOnly("#", line)
                        + tablespaceStatements("# In SQL: "));
    }

    /** The changes that are left as comments, because the version was assumed. */
    List<Advice> forThisVersionOnly() {
        return serverChanges()
                .filter(next -> versionAssumed
                        && next.setting().filter(Setting::existsInAnyVersion).isEmpty())
                .toList();
    }

    private String framed(String comment, String body) {
        if (advice.isEmpty()) {
            return "";
        }
        StringBuilder out = new StringBuilder(
                comment + " From pgahead, for PostgreSQL " + version + (versionAssumed ? "." : " only.")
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

    private Stream<Advice> serverChanges() {
        return advice.stream().filter(next -> next.scope() == Advice.Scope.SERVER && next.changes());
    }

    private String serverLines(String comment, Function<Advice, String> line) {
        return serverChanges()
                .filter(next -> !forThisVersionOnly().contains(next))
                .map(next -> line.apply(next) + ending(comment, next))
                .collect(Collectors.joining());
    }

    private String linesForThisVersionOnly(String comment, Function<Advice, String> line) {
        return forThisVersionOnly().isEmpty()
                ? ""
                : comment + " Uncomment these only on PostgreSQL " + version
                        + ": a setting that a server lacks stops it from starting.\n"
                        + forThisVersionOnly().stream()
                                .map(next -> comment + line.apply(next) + ending(comment, next))
                                .collect(Collectors.joining());
    }

    private static String ending(String comment, Advice change) {
        return change.restart() ? "  " + comment + " needs a restart\n" : "\n";
    }

    private String tablespaceStatements(String lead) {
        return advice.stream()
                .filter(Advice::changes)
                .flatMap(next -> next.tablespace().stream()
                        .map(name -> lead + "ALTER TABLESPACE " + quoted(name) + " SET (" + next.name() + " = "
                                + next.value() + ");\n"))
                .collect(Collectors.joining());
    }

    static String quoted(String name) {
        return '"' + Printable.of(name).replace("\"", "\"\"") + '"';
    }
}
