package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.linux.Linux;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.scratch.CopiedCluster;
import pgahead.postgres.scratch.Originals;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.ServerAccount;
import pgahead.postgres.scratch.Servers;
import pgahead.testkit.Needs;
import tools.jackson.databind.JsonNode;

/** Real backups and copies of a server with a tablespace: each is refused or runs, and after each the original is as it was. */
class ProveCopyIT {
    private static final String ROWS = "SELECT count(*) || ' ' || count(DISTINCT n) FROM t";

    private static ScratchCluster original;
    private static Path space;
    private static Path work;
    private static Path queries;
    private static String tablespaceOid;
    private static Map<Path, String> before;

    /** The backups are taken while it runs, and it changes after them, so that replaying one over it would show. */
    @BeforeAll
    static void backUpAndStop() throws Exception {
        original = ScratchCluster.create(
                Servers.installation(18), Servers.PARENT, ServerAccount.NOBODY, List.of("--wal-segsize=1"));
        space = Originals.directoryBeside(original, "space");
        work = Originals.directoryBeside(original, "work");
        queries = Files.writeString(work.resolve("q.sql"), ROWS + ";\nTABLE numbered;\nTABLE program;\n");
        original.start("fsync = off\nautovacuum = off\nshared_preload_libraries = '\"$libdir/autoinc\"'\n");
        Servers.sql(
                original,
                "CREATE TABLESPACE space LOCATION '" + space + "'",
                "CREATE TABLE t TABLESPACE space AS SELECT generate_series(1, 10000) AS n",
                "CREATE EXTENSION autoinc",
                "CREATE TABLE numbered (n int)",
                "CREATE TRIGGER numbering BEFORE INSERT ON numbered FOR EACH ROW EXECUTE FUNCTION autoinc(n, s)",
                "CREATE EXTENSION file_fdw",
                "CREATE SERVER files FOREIGN DATA WRAPPER file_fdw",
                "CREATE FOREIGN TABLE program (n int) SERVER files OPTIONS (program 'echo 1')");
        tablespaceOid = Servers.sql(original, "SELECT oid FROM pg_tablespace WHERE spcname = 'space'");
        shell("""
                backup() { pg_basebackup -d "$CONN" -c fast --no-sync --no-manifest "$@"; }
                cp ../settings.conf .
                backup -Ft -D tar
                backup -R -D standby -T "$(realpath ../space)=$PWD/standby/space"
                mkdir later
                psql -q "$CONN" -c "CREATE TABLESPACE later LOCATION '$PWD/later'" -c "DROP TABLESPACE later"
                cp -aL "$PGDATA" creates-tablespace
                psql -q "$CONN" -c "UPDATE t SET n = -n" -c CHECKPOINT
                cp -aL "$PGDATA" from-running
                cp -al "$PGDATA" linked-to-running""");
        original.stop();
        before = Originals.fingerprint(original.dataDirectory(), space);
    }

    @AfterEach
    void theOriginalIsAsItWas() throws IOException {
        shell("rm -rf copy NEW");
        assertThat(Originals.fingerprint(original.dataDirectory(), space)).isEqualTo(before);
    }

    @AfterAll
    static void remove() throws IOException {
        original.close();
    }

    @Test
    void aTarBackupIsProvedOnceItsTablespaceIsUnpackedAsTheRefusalSays() throws Exception {
        shell("mkdir -m 700 copy; tar xf tar/base.tar -C copy");
        Launcher.Ended mapped = prove("copy");
        mapped.assertRefused("tablespace_map puts tablespace " + tablespaceOid + " in " + space);
        String directory = mapped.err().replaceFirst("(?s).*\\.tar into (\\S+),.*", "$1");
        String line = mapped.err().replaceFirst("(?s).*of the map to: ", "").strip();
        shell("mkdir -p %1$s; tar xf tar/%2$s.tar -C %1$s; echo '%3$s' >copy/tablespace_map"
                .formatted(directory, tablespaceOid, line));
        prove("copy").assertRefused("Unpack the backup's pg_wal.tar there");
        shell("tar xf tar/pg_wal.tar -C copy/pg_wal; touch copy/recovery.signal");
        prove("copy").assertRefused("has a recovery.signal");
        shell("rm copy/recovery.signal");

        Launcher.Ended proved = prove("copy");

        assertThat(proved.status()).as(proved.err()).isZero();
        JsonNode result = proved.json();
        assertThat(ProveIT.strings(result.get("queries"), "name")).containsExactly("line 1");
        assertThat(result.get("left_out").toString())
                .contains("numbered, whose rows and plans may depend on the library autoinc", "foreign table program");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            cp -al $PGDATA copy                                                      | is a hard link
            cp -al linked-to-running copy                                            | is a hard link
            cp -aL $PGDATA copy; ln -f $PGDATA/base/1/1259 copy/base/1/1259          | base/1/1259 is a hard link
            cp -a $PGDATA copy                                                       | leads out of the copy
            cp -aL $PGDATA copy; rm -r copy/pg_wal; ln -s $PGDATA/pg_wal copy        | pg_wal leads out
            cp -aL $PGDATA copy; ln -sf $PGDATA/base/1/1259 copy/base/1/1259         | base/1/1259 leads out
            cp -aL $PGDATA copy; ln -sf $PGDATA/absent copy/postmaster.opts          | does not exist here
            cp -aL $PGDATA copy; ln -s $PGDATA copy/log; ln -sf ../log/pg_xact/0000 copy/pg_xact | 0000 leads out
            cp -a from-running copy                                                  | Leave it as it is
            cp -a creates-tablespace copy; rm copy/postmaster.pid                    | has a CREATE TABLESPACE
            """)
    void refusesBeforeTheFirstWrite(String script, String cause) throws Exception {
        shell(script);
        Map<Path, String> copy = Originals.fingerprint(work.resolve("copy"));

        Launcher.Ended refused = prove("copy");

        refused.assertRefused(cause);
        assertThat(refused.err()).doesNotContain("rm " + work);
        assertThat(Originals.fingerprint(work.resolve("copy"))).isEqualTo(copy);
    }

    @ParameterizedTest
    @CsvSource({"'', copy", "/pg_wal, copy/pg_wal"})
    void refusesABindMountOfTheOriginal(String source, String point) throws Exception {
        Needs.that(Linux.userId() == 0, "root, for a bind mount");
        shell("cp -aL $PGDATA copy");
        List<String> mounting = List.of(
                "unshare",
                "--mount",
                "sh",
                "-c",
                "mount --bind \"$0\" \"$1\" && shift && exec \"$@\"",
                original.dataDirectory() + source,
                work.resolve(point).toString());

        new Launcher(mounting, arguments("copy")).await().assertRefused("by a bind mount");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            cp -aL $PGDATA copy; ln copy/PG_VERSION copy/twin; ln -sf $PGDATA/postgresql.conf copy
            cp -a standby copy; ln -sfn ../space copy/pg_tblspc/*
            cp -aL standby copy
            cp -a from-running copy; rm copy/postmaster.pid
            """)
    void aTrueCopyRunsWhateverItsConfigurationNames(String script) throws Exception {
        shell(script + "\n" + """
                cat >>copy/postgresql.auto.conf <<END
                hba_file = '$PGDATA/pg_hba.conf'
                external_pid_file = '$PGDATA/external.pid'
                logging_collector = on
                log_directory = '$PGDATA/log'
                unix_socket_directories = '$PGDATA'
                session_preload_libraries = absent
                ssl = on
                ssl_passphrase_command = 'touch $PGDATA/ran'
                restore_command = 'touch $PGDATA/ran; false'
                archive_cleanup_command = 'touch $PGDATA/ran'
                END
                [ -L copy/postgresql.conf ] || echo "data_directory = '$PGDATA'" >>copy/postgresql.conf""");
        DataDirectory data = CopiedCluster.check(work.resolve("copy"));

        try (CopiedCluster copy = new CopiedCluster(data, Servers.installation(18))) {
            copy.start(Map.of());
            try (Session session = copy.connector(Optional.of(ScratchCluster.USER), Optional.of("postgres"))
                    .open()) {
                assertThat(session.value(ROWS)).isEqualTo("10000 10000");
            }
        }
    }

    private static void shell(String script) throws IOException {
        Originals.shell(original, work, script);
    }

    private static Launcher.Ended prove(String copy) {
        return Launcher.call(arguments(copy));
    }

    private static Object[] arguments(String copy) {
        return new Object[] {
            "prove",
            "-D",
            work.resolve(copy),
            "-U",
            "pgahead",
            "-d",
            "postgres",
            "--queries",
            queries,
            "--time",
            "2s",
            "--yes",
            "--json"
        };
    }
}
