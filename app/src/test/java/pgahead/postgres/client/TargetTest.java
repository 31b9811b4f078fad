package pgahead.postgres.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.util.BadInputException;

class TargetTest {
    @TempDir
    Path home;

    private final Map<String, String> environment = new HashMap<>();
    private final List<String> warnings = new ArrayList<>();

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            postgresql://ann:p%40ss+w%3A@db1:6000/my%20db     | db1:6000                | ann | my db | p@ss+w:
            POSTGRES://ann:p@ss@db1/x?application_name=a@b    | db1:5432                | ann | x     | p@ss
            postgresql://[::1]:7/x?user=ann&password=a%26b    | [::1]:7                 | ann | x     | a&b
            postgresql://ann:p@%2Fsock%20dir/caf%C3%A9        | /sock dir/.s.PGSQL.5432 | ann | café  | p
            postgresql:///x?host=/s&port=9&user=u&password=p  | /s/.s.PGSQL.9           | u   | x     | p
            host = db1 USER=u dbname='a \\'b' password=c\\ d  | db1:5432                | u   | a 'b  | c d
            host=a host=b user=u password=p keepalives=1      | b:5432                  | u   | u     | p
            host=db1 hostaddr=127.0.0.2 user=u password=p     | 127.0.0.2:5432          | u   | u     | p
            """)
    void readsEveryForm(String text, String endpoint, String user, String database, String password) {
        Target target = resolve(text);
        assertThat(target.endpoints()).singleElement().hasToString(endpoint);
        assertThat(List.of(target.user(), target.database())).containsExactly(user, database);
        assertThat(target.endpoints().getFirst().password()).contains(password);
    }

    @Test
    void listsHostsInOrder() {
        assertThat(resolve("postgresql://a:1,b,c:3/x").endpoints().toString()).isEqualTo("[a:1, b:5432, c:3]");
        assertThat(resolve("host=a,b port=7").endpoints().toString()).isEqualTo("[a:7, b:7]");
    }

    @Test
    void theStringBeatsFlagsWhichBeatAServiceWhichBeatsTheEnvironment() throws IOException {
        Files.writeString(
                home.resolve(".pg_service.conf"),
                "\uFEFF# mine\r\n[other]\r\nport=1\r\n\r\n[app]\r\n host = s\r\nPORT=2\r\nport=3\r\nuser=s\r\n[last]\r\ndbname=no\r\n");
        environment.putAll(Map.of(
                "HOME",
                home.toString(),
                "PGSERVICE",
                "app",
                "PGHOST",
                "e",
                "PGPORT",
                "4",
                "PGUSER",
                "e",
                "PGDATABASE",
                "e"));
        Target target = Target.resolve(
                "host=string", Map.of(Keyword.HOST, "flag", Keyword.USER, "flag"), environment, warnings::add);
        assertThat(target.endpoints().toString()).isEqualTo("[string:2]");
        assertThat(List.of(target.user(), target.database())).containsExactly("flag", "e");
    }

    @Test
    void findsPasswordsByHostWithEscapesAndWildcards() throws IOException {
        Path file = Files.writeString(
                home.resolve(".pgpass"),
                "# a:*:*:*:comment\r\n\r\na:*:\\*:u:star\r\na:5432:d\\:b:u:p\\:w\\\\d\r\nlocalhost:*:*:u:local\r\n*:*:*:u:any\r\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
        assertThat(resolve("host=a,b,/tmp,/else dbname=d:b user=u").endpoints().stream()
                        .map(endpoint -> endpoint.password().orElseThrow()))
                .containsExactly("p:w\\d", "any", "local", "any");
        assertThat(warnings).isEmpty();

        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r-----"));
        assertThat(resolve("host=a user=u").endpoints().getFirst().password()).isEmpty();
        assertThat(warnings).singleElement().asString().contains("0600");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            password=top secret                    | without '='
            password=top secret=1                  | unknown parameter
            password='secret                       | never closed
            postgresql://u:secret%zz@h/d           | percent-escape
            postgresql://u:secret/x@h/d            | port
            postgre://u:secret@h/d                 | must begin with
            postgresql://h/d?password=a&secret     | without '='
            hots=a                                 | 'hots'
            host=a,b,c port=1,2                    | same length
            service=absent                         | 'absent'
            sslcertmode=require | cannot honour sslcertmode
            """)
    void namesTheFaultAndNeverThePassword(String text, String words) {
        assertThatThrownBy(() -> resolve(text))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(words)
                .hasMessageNotContaining("secret");
    }

    @Property(seed = "4", tries = 300)
    void anyPasswordSurvivesQuotingAndEscaping(@ForAll("passwords") String password) {
        String quoted = "password='" + password.replace("\\", "\\\\").replace("'", "\\'") + "' user=u";
        String escaped = "postgresql://u:"
                + HexFormat.of().withPrefix("%").formatHex(password.getBytes(StandardCharsets.UTF_8)) + "@h";
        assertThat(List.of(quoted, escaped))
                .allSatisfy(text -> assertThat(ConnectionString.parse(text))
                        .containsEntry(Keyword.PASSWORD, password)
                        .containsEntry(Keyword.USER, "u"));
    }

    @Property(seed = "4", tries = 2000)
    void anyStringIsReadOrRefused(@ForAll("passwords") String text, @ForAll boolean url) {
        assertThat(catchThrowable(() -> ConnectionString.parse((url ? "postgres://" : "") + text)))
                .satisfiesAnyOf(
                        none -> assertThat(none).isNull(),
                        refusal -> assertThat(refusal).isInstanceOf(BadInputException.class));
    }

    @Provide
    Arbitrary<String> passwords() {
        return Arbitraries.strings()
                .withChars("aé2 '\\=%@:/?&+,[]\n")
                .ofMinLength(1)
                .ofMaxLength(12);
    }

    private Target resolve(String text) {
        environment.putAll(Map.of("HOME", home.toString(), "PGSYSCONFDIR", home.toString()));
        return Target.resolve(text, Map.of(), environment, warnings::add);
    }
}
