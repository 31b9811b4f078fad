package pgahead.cli;

import java.util.List;
import java.util.function.Supplier;
import pgahead.report.Snippets;
import pgahead.tune.advice.Advice;
import pgahead.tune.profile.Machine;

/** How a command that advises prints its result. */
enum AdviceFormat {
    TEXT,
    CONF,
    SQL,
    PATRONI,
    CNPG,
    PARAMETERS,
    JSON;

    static final String HELP = "text (default), json, or only what to paste: conf, sql, patroni, cnpg or parameters.";

    boolean isSnippet() {
        return this != TEXT && this != JSON;
    }

    String render(List<Advice> advice, Machine machine, Supplier<String> text) {
        return switch (this) {
            case TEXT, JSON -> text.get();
            case CONF -> Snippets.conf(advice, machine);
            case SQL -> Snippets.sql(advice, machine);
            case PATRONI -> Snippets.patroni(advice, machine);
            case CNPG -> Snippets.cloudNativePg(advice, machine);
            case PARAMETERS -> Snippets.parameterGroup(advice, machine);
        };
    }
}
