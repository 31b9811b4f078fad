package pgahead.postgres.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.log.TargetDatabase;
import pgahead.util.BadInputException;

/** Only the statements of the database that is proved are run, whatever the prefix. */
class LoggedDatabaseTest {
    private static final TargetDatabase SHOP = TargetDatabase.named(Optional.of("shop"));

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "%m [%p] %q%u@%d ",
                "%t:%r:%u@%d:[%p]:",
                "%t [%p]: [%l-1] user=%u,db=%d,app=%a,client=%h ",
                "%t [%p]: [%l-1] db=%d,user=%u ",
                "%m [%p] %q[user=%u,db=%d,app=%a] ",
                "%m [%p] %u@%d/%a ",
                "%m %u@%r/%d ",
                "%m {%u@%d} ",
                "%m database: %d, user: %u ",
                "%m [%p] [%d] ",
                "%m [%p] %u %d %a ",
                "%m|%d|%u|%p|",
                "Jan  5 07:00:00 db postgres[%p]: [5-1] %u@%d "
            })
    void findsTheDatabaseOfAnotherServersPrefix(String prefix) throws IOException {
        UserQueries read = read(
                SHOP,
                line(prefix, "app", "staging", "theirs"),
                line(prefix, "app", "shop", "ours"),
                line(prefix, "app", "shop_old", "theirs"));

        assertThat(read.queries()).extracting(Query::name).containsExactly("max of ours");
        assertThat(read.notes()).singleElement().asString().contains("skipped: 2 ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"%m [%p] %u %d ", "%m [%p] %d %u %a ", "%m %d@%u ", "%t [%u] [%d] %r "})
    void tellsARoleFromADatabaseOfItsNameByTheServersPrefix(String prefix) throws IOException {
        UserQueries read = read(
                onServer(prefix), line(prefix, "shop", "staging", "theirs"), line(prefix, "staging", "shop", "ours"));

        assertThat(read.queries()).extracting(Query::name).containsExactly("max of ours");
        assertThat(read.queries().getFirst().use().orElseThrow().roles()).containsExactly("staging");
        assertThat(read.notes()).singleElement().asString().contains("1 of other databases (staging)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"%m [%p] %u@%d ", "%m [%d] ", "%m %u %d "})
    void namesTheOtherDatabaseOfALogThatHasNothingElse(String prefix) {
        assertThatThrownBy(() -> read(onServer("%m [%p] "), line(prefix, "app", "staging", "theirs")))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("other databases (staging)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "%m [%p] ", "%m [%p] %u@%h ", "%m [%u] ", "%m [%a] %u "})
    void saysSoIfThePrefixNamesNone(String prefix) throws IOException {
        UserQueries read = read(onServer(prefix), line(prefix, "app", "shop", "ours"));

        assertThat(read.queries()).hasSize(1);
        assertThat(read.notes()).singleElement().asString().contains("names no database", "of shop", "db=%d");
    }

    @Test
    void takesARoleWithAnAtSign() throws IOException {
        UserQueries read = read(SHOP, line("%t:%r:%u@%d:[%p]:", "ann@example.com", "shop", "ours"));
        assertThat(read.queries().getFirst().use().orElseThrow().roles()).containsExactly("ann@example.com");
    }

    private static TargetDatabase onServer(String prefix) {
        return new TargetDatabase(
                Optional.of("shop"),
                Optional.of(prefix),
                Set.of("shop", "staging"),
                Set.of("app", "shop"),
                StandardCharsets.UTF_8,
                false,
                false,
                true);
    }

    private static String line(String prefix, String role, String database, String table) {
        return prefix.replace("%m", "2026-01-05 07:00:00.000 UTC")
                        .replace("%t", "2026-01-05 07:00:00 +01")
                        .replace("%p", "71")
                        .replace("%l", "3")
                        .replace("%q", "")
                        .replace("%r", "10.0.0.8(50412)")
                        .replace("%h", "10.0.0.8")
                        .replace("%a", "psql")
                        .replace("%u", role)
                        .replace("%d", database)
                + "LOG:  duration: 2.000 ms  statement: SELECT max(note) FROM " + table + "\n";
    }

    private UserQueries read(TargetDatabase target, String... lines) throws IOException {
        Path log = Files.writeString(directory.resolve("server.log"), String.join("", lines));
        return UserQueries.read(
                new UserQueries.Sources(List.of(), List.of(log), false),
                target,
                new UserQueries.Reading(ScriptServer.NONE, _ -> true, _ -> {}));
    }
}
