package pgahead.postgres.log;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;

/**
 * Where a log's statements are to run, with what its server knows that helps to read the log. The log may be of another server
 * or of earlier settings, so these count only where they fit.
 *
 * @param name empty if any database's statements will do
 * @param recodes whether the server converts text from UTF-8 to an encoding of its own
 * @param backslashesEscape {@code standard_conforming_strings = off}
 * @param logsValues whether it is known to log the values of parameters
 */
public record TargetDatabase(
        Optional<String> name,
        Optional<String> linePrefix,
        Set<String> databases,
        Set<String> roles,
        boolean recodes,
        boolean backslashesEscape,
        boolean logsValues) {
    private static final Duration STATEMENT_TIME = Duration.ofSeconds(30);

    public static TargetDatabase named(Optional<String> name) {
        return new TargetDatabase(
                name, Optional.empty(), name.stream().collect(Collectors.toSet()), Set.of(), false, false, false);
    }

    /** Behind a pooler, the name that was connected to may be an alias. */
    public static TargetDatabase of(Connector connector) throws IOException {
        try (Session session = connector.open()) {
            return session.rolledBack(true, STATEMENT_TIME, () -> of(session));
        }
    }

    private static TargetDatabase of(Session session) throws IOException {
        Row facts = session.rows("""
                SELECT pg_catalog.current_database() AS name, pg_catalog.current_setting('log_line_prefix') AS prefix,
                    pg_catalog.getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII') AS recodes,
                    pg_catalog.current_setting('log_parameter_max_length') <> '0' AS logs_values,
                    (SELECT reset_val = 'off' FROM pg_catalog.pg_settings WHERE name = 'standard_conforming_strings') AS escapes""").getFirst();
        return new TargetDatabase(
                Optional.of(facts.text("name")),
                Optional.of(facts.text("prefix")),
                names(session, "datname", "pg_database"),
                names(session, "rolname", "pg_roles"),
                facts.is("recodes"),
                facts.is("escapes"),
                facts.is("logs_values"));
    }

    /** These are shared by databases of all encodings, so only names in ASCII are sure to convert. */
    private static Set<String> names(Session session, String column, String catalog) throws IOException {
        return session
                .rows("SELECT %1$s AS name FROM pg_catalog.%2$s WHERE %1$s ~ '^[ -~]+$'".formatted(column, catalog))
                .stream()
                .map(row -> row.text("name"))
                .collect(Collectors.toSet());
    }
}
