package pgahead.replay.archive;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RestoreCommandTest {
    @TempDir
    Path root;

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            quoteCharacter = '`',
            value = {
                "cp /mnt/wal/%f %p # mnt/wal",
                "gunzip </mnt/wal/%f.gz >%p # mnt/wal",
                "/bin/cp \"/my wal/%f\" \"%p\" # my wal",
                "cp /my\\ wal/%f %p # my wal",
                "test -f ../wal/%f.zst && zstd -dq ../wal/%f.zst -o %p # srv/wal",
                "cat archive/%f.lz4 | lz4 -d > %p # srv/data/archive",
                "bash -c 'dd if=${HOME}/wal/%f of=%p' # home/wal",
                "cp ~/wal/%f %p # home/wal",
                "pgbackrest --stanza=a archive-get %f \"%p\" # var/spool/pgbackrest/archive/a/in",
                "/usr/bin/pgbackrest --stanza a --spool-path=/spool archive-get %f %p # spool/archive/a/in",
                "PGBACKREST_STANZA=b pgbackrest archive-get %f %p # var/spool/pgbackrest/archive/b/in",
                "wal-g wal-fetch %f %p # srv/data/pg_wal/.wal-g/prefetch",
                "WALG_PREFETCH_DIR=/fast wal-g wal-fetch %f %p # fast/.wal-g/prefetch",
                "barman-wal-restore --parallel 4 host db %f %p # var/tmp/walrestore",
                "barman-wal-restore --spool-dir /spool host db %f %p # spool",
                "/controller/manager wal-restore --log-destination /controller/log/postgres.json %f %p # controller/wal-restore-spool",
                "scp host:/wal/%f %p #",
                "aws s3 cp s3://bucket/wal/%f %p #",
                "cp $UNSET/%f %p #",
                "/usr/local/bin/restore.sh %f %p #"
            })
    void findsWhereComingWalLies(String command, String directory) {
        assertThat(directories(command)).isEqualTo(directory == null ? List.of() : List.of(root.resolve(directory)));
    }

    @Test
    void takesTheSpoolFromTheToolsOwnFilesAsPeopleSaveThem() throws IOException {
        write(
                "etc/pgbackrest/pgbackrest.conf",
                "\uFEFF[global]\r\nrepo1-s3-key-secret=hush\r\n\r\nspool-path = /all\r\n[b]\r\nspool-path=/only-b\r\n");
        write("etc/pgbackrest/conf.d/c.conf", "[c:archive-get]\n# spool-path=/old\nspool-path=/only-c");
        write("env/WALG_PREFETCH_DIR", "/from-envdir\n");
        write("home/.walg.json", "{\"AWS_SECRET_ACCESS_KEY\": \"hush\", \"WALG_PREFETCH_DIR\": \"/from-json\"}");
        write("walg.yaml", "# WALG_PREFETCH_DIR: /old\r\nWALG_PREFETCH_DIR: /from-yaml\r\n");
        assertThat(Stream.of(
                                "pgbackrest --stanza=a archive-get %f %p",
                                "pgbackrest --stanza=b archive-get %f %p",
                                "pgbackrest --stanza=c archive-get %f %p",
                                "/usr/bin/envdir /env wal-g wal-fetch %f %p",
                                "wal-g wal-fetch %f %p",
                                "wal-g --config /walg.yaml wal-fetch %f %p")
                        .map(command -> root.relativize(directories(command).getFirst())
                                .getName(0)
                                .toString()))
                .containsExactly("all", "only-b", "only-c", "from-envdir", "from-json", "from-yaml");
    }

    private List<Path> directories(String command) {
        RestoreCommand.Surroundings where = new RestoreCommand.Surroundings(
                root.resolve("srv/data"),
                name -> Optional.of("/home").filter(_ -> name.equals("HOME")),
                path -> Path.of(root + path.toString()));
        return new RestoreCommand(command, where)
                .namedSources().stream().map(WalSource::directory).toList();
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text);
    }
}
