package pgahead.report;

import static pgahead.common.Units.format;

import java.util.List;
import java.util.Optional;
import pgahead.tune.advice.Advice;
import pgahead.tune.profile.Machine;

/** The table of settings that every advising command prints. */
final class AdviceText {
    private static final String ROW = "%-26s  %-7s  %-7s  %-7s  ";

    private AdviceText() {}

    static String table(int version, List<Advice> advice, Machine machine) {
        StringBuilder out =
                new StringBuilder(format(ROW + "Reason\n", "PostgreSQL " + version, "Current", "Advised", "Restart"));
        Optional<String> tablespace = Optional.empty();
        for (Advice row : advice) {
            if (!row.tablespace().equals(tablespace)) {
                tablespace = row.tablespace();
                out.append(Text.printable("Tablespace " + tablespace.orElse("")))
                        .append('\n');
            }
            String restart = row.changes() || tablespace.isPresent() ? (row.restart() ? "yes" : "no") : "-";
            out.append(Text.hanging(
                    format(ROW, row.name(), row.current(), row.value(), restart),
                    row.reason()
                            + (row.changes()
                                            && row.scope() != Advice.Scope.KERNEL
                                            && !row.source().equals("default")
                                    ? " Now from " + row.source() + "."
                                    : "")));
        }
        Snippets.kernelCommands(advice, machine)
                .forEach(command -> out.append("Run, and again at each boot: " + command + "\n"));
        return out.toString();
    }
}
