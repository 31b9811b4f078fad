package pgahead.postgres.log;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.AnyEncoding;

/**
 * Where a log's statements are to run, with what its server knows that helps to read the log. The log may be of another server
 * or of earlier settings, so these count only where they fit.
 *
 * @param name empty if any database's statements will do
 * @param charset its encoding, which its log is in
 * @param recodes whether that is an encoding which Java lacks, and the server converts text to
 * @param backslashesEscape {@code standard_conforming_strings = off}
 * @param logsValues whether it is known to log the values of parameters
 */
public record TargetDatabase(
        Optional<String> name,
        Optional<String> linePrefix,
        Set<String> databases,
        Set<String> roles,
        Charset charset,
        boolean recodes,
        boolean backslashesEscape,
        boolean logsValues) {
    private static final Duration STATEMENT_TIME = Duration.ofSeconds(30);

    public static TargetDatabase named(Optional<String> name) {
        return new TargetDatabase(
                name,
                Optional.empty(),
                name.stream().collect(Collectors.toSet()),
                Set.of(),
                StandardCharsets.UTF_8,
                false,
                false,
                false);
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
                    pg_catalog.getdatabaseencoding() AS encoding,
                    pg_catalog.current_setting('log_parameter_max_length') <> '0' AS logs_values,
                    (SELECT reset_val = 'off' FROM pg_catalog.pg_settings WHERE name = 'standard_conforming_strings') AS escapes""").getFirst();
        Charset charset = AnyEncoding.charset(facts.text("encoding"));
        return new TargetDatabase(
                Optional.of(facts.text("name")),
                Optional.of(facts.text("prefix")),
                names(session, "datname", "pg_database"),
                names(session, "rolname", "pg_roles"),
                charset,
                charset.equals(StandardCharsets.UTF_8)
                        && !List.of("UTF8", "SQL_ASCII").contains(facts.text("encoding")),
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
