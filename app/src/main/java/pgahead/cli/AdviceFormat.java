package pgahead.cli;

import java.util.function.Supplier;
import pgahead.output.Snippets;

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

    String render(Snippets snippets, Supplier<String> text) {
        return switch (this) {
            case TEXT, JSON -> text.get();
            case CONF -> snippets.conf();
            case SQL -> snippets.sql();
            case PATRONI -> snippets.patroni();
            case CNPG -> snippets.cloudNativePg();
            case PARAMETERS -> snippets.parameterGroup();
        };
    }
}
