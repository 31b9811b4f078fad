package pgahead.postgres.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.postgres.scratch.NetworkServer;
import pgahead.postgres.scratch.Servers;
import pgahead.util.BadInputException;

/** psql and pgahead side by side: both get the same session, or both are turned away. */
class AgainstPsqlIT {
    private static final String SESSION =
            "SELECT current_user || ' ' || ('2026-01-02 03:04'::timestamptz AT TIME ZONE 'UTC') || ' ' || current_setting('TimeZone')"
                    + " || ' ' || extract(month FROM '01/02/2026'::date) || ' ' || current_setting('extra_float_digits') || ' ' || current_setting('work_mem')"
                    + " || ' ' || coalesce((SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()), 'plain')";
    private static final String REFUSED = "refused";

    @TempDir
    static Path home;

    private static NetworkServer server;

    @BeforeAll
    static void start() throws Exception {
        server = new NetworkServer(Servers.installation(18), home);
        Process openssl = new ProcessBuilder(
                        "sh", "-ec", """
                umask 077
                openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=authority -out ca.crt -keyout ca.key
                sign() { openssl req -new -key $1.key -subj /CN=localhost | openssl x509 -req -CA ca.crt -CAkey ca.key -CAcreateserial -out $1.crt; }
                openssl genpkey -algorithm RSA -out rsa.key
                openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out ec.key
                openssl genpkey -algorithm ed25519 -out ed.key
                for name in rsa ec ed server; do sign $name; done
                openssl rsa -in rsa.key -traditional -out pkcs1.key
                openssl rsa -in rsa.key -traditional -aes128 -passout pass:secret -out pkcs1-aes.key
                openssl ec -in ec.key -out sec1.key
                openssl pkey -in ec.key -aes256 -passout pass:secret -out ec-aes.key
                openssl pkey -in rsa.key -outform DER -out rsa.der
                cp rsa.key open.key; chmod 644 open.key
                printf '[ca]\\ndefault_ca=a\\n[a]\\ndatabase=index\\ndefault_md=sha256\\ndefault_crl_days=9\\n' >ca.conf; : >index
                ca="openssl ca -config ca.conf -cert ca.crt -keyfile ca.key"
                $ca -gencrl -out none.crl; $ca -revoke server.crt; $ca -gencrl -out revoked.crl
                cat server.crt >"$0/server.crt"; install -m 644 ca.crt "$0/ca.crt"
                """, server.cluster.dataDirectory().toString())
                .directory(home.toFile())
                .redirectErrorStream(true)
                .start();
        String said = new String(openssl.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(openssl.waitFor()).as(said).isZero();
        server.restart(
                "ssl_ca_file = 'ca.crt'\ntimezone = 'America/New_York'\ndatestyle = 'ISO, DMY'\nextra_float_digits = 0\n",
                "");
        server.sql("CREATE DATABASE german", "ALTER DATABASE german SET timezone = 'Europe/Berlin'");
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
    }

    /** In the parameters, @ stands for the directory of the keys. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            true  | ""                                                                | TZ=Asia/Tokyo
            true  | ""                                                                | PGTZ=Asia/Tokyo
            true  | ""                                                                | PGDATESTYLE=ISO,MDY
            true  | dbname=german sslmode=disable                                     | A=b
            true  | options='-c timezone=UTC -c work_mem=5MB'                         | A=b
            true  | ssl_max_protocol_version=TLSv1.2                                  | A=b
            true  | ""                                                                | PGREQUIRESSL=1
            true  | user=localhost sslcert=@rsa.crt sslkey=@rsa.key                   | A=b
            true  | user=localhost sslcert=@rsa.crt sslkey=@pkcs1.key                 | A=b
            true  | user=localhost sslcert=@rsa.crt sslkey=@rsa.der                   | A=b
            true  | user=localhost sslcert=@rsa.crt sslkey=@pkcs1-aes.key sslpassword=secret | A=b
            true  | user=localhost sslcert=@ec.crt sslkey=@ec.key                     | A=b
            true  | user=localhost sslcert=@ec.crt sslkey=@sec1.key                   | A=b
            true  | user=localhost sslcert=@ec.crt sslkey=@ec-aes.key sslpassword=secret | A=b
            true  | user=localhost sslcert=@ed.crt sslkey=@ed.key                     | A=b
            false | user=localhost sslcert=@ec.crt sslkey=@ec-aes.key sslpassword=wrong sslmode=require | A=b
            false | user=localhost sslcert=@rsa.crt sslkey=@open.key sslmode=require  | A=b
            false | user=localhost sslcert=@rsa.crt sslkey=@rsa.key sslmode=require   | PGSSLCERTMODE=disable
            true  | sslmode=verify-full sslrootcert=@ca.crt hostaddr=127.0.0.1        | A=b
            false | sslmode=verify-full sslrootcert=@ca.crt host=127.0.0.1            | A=b
            false | sslmode=require sslrootcert=@rsa.crt                              | A=b
            true  | sslmode=verify-ca sslrootcert=@ca.crt sslcrl=@none.crl            | A=b
            false | sslmode=verify-ca sslrootcert=@ca.crt sslcrl=@revoked.crl         | A=b
            true  | sslrootcert=system                                                | SSL_CERT_FILE=@ca.crt
            false | sslrootcert=system                                                | A=b
            false | require_auth=md5                                                  | A=b
            true  | require_auth=scram-sha-256 channel_binding=require                | A=b
            """)
    void agree(boolean connects, String parameters, String variable) throws Exception {
        String connection = "host=localhost user='ann e' dbname=postgres port=" + server.port + " "
                + parameters.replace("@", home + "/");
        String[] assignment = variable.replace("@", home + "/").split("=", 2);
        Map<String, String> environment =
                Map.of("HOME", home.toString(), "PGPASSWORD", NetworkServer.PASSWORD, assignment[0], assignment[1]);

        String ofPsql = psql(connection, environment);

        assertThat(!ofPsql.equals(REFUSED)).isEqualTo(connects);
        assertThat(pgahead(connection, environment)).isEqualTo(ofPsql);
    }

    private static String psql(String connection, Map<String, String> environment) throws Exception {
        ProcessBuilder builder = new ProcessBuilder(
                        Servers.installation(18).program("psql").toString(), "-XAtw", "-d", connection, "-c", SESSION)
                .redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment().clear();
        builder.environment().putAll(environment);
        Process process = builder.start();
        String out = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip();
        return process.waitFor() == 0 ? out : REFUSED;
    }

    private static String pgahead(String connection, Map<String, String> environment) throws IOException {
        Session session;
        try {
            session = new Connector(
                            Target.resolve(connection, Map.of(), environment, _ -> {}), Connector.PasswordPrompt.NONE)
                    .open();
        } catch (IOException | BadInputException refused) {
            return REFUSED;
        }
        try (session) {
            return session.value(SESSION);
        }
    }
}
