package pgahead.postgres.datadir;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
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
import pgahead.postgres.client.Session;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.settings.InForce;
import pgahead.tune.Tune;
import pgahead.util.BadInputException;

class DataDirectoryIT {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"1906, control version 1906", "1201, control version 1201"})
    void refusesAnUnknownControlFileByName(int version, String words) throws IOException {
        Files.writeString(directory.resolve("PG_VERSION"), "19\n");
        Files.write(
                Files.createDirectory(directory.resolve("global")).resolve("pg_control"),
                ByteBuffer.allocate(8192)
                        .order(ByteOrder.nativeOrder())
                        .putInt(8, version)
                        .array());
        assertThatThrownBy(() -> DataDirectory.at(directory).control())
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(words);
    }

    @ParameterizedTest
    @CsvSource({"18, io_workers", "19, io_min_workers"})
    void readsWhatTheServerReads(int version, String workers) throws IOException {
        try (ScratchCluster cluster = Servers.cluster(version)) {
            Path data = cluster.dataDirectory();
            Files.createDirectory(data.resolve("conf.d"));
            Files.writeString(
                    data.resolve("conf.d/10 é.conf"),
                    "Random_Page_Cost 2.50\r\n" + workers + " = 4\r\ninclude '../it''s.conf'\r\n");
            Files.writeString(data.resolve("conf.d/9.conf"), "\n  " + workers + "=010   # octal\nio_method = 'SYNC'");
            Files.writeString(data.resolve("conf.d/.hidden.conf"), "nonsense here and there");
            Files.writeString(
                    data.resolve("it's.conf"),
                    "effective_cache_size = '1.5 GB'\nio_combine_limit = 0x8\neffective_io_concurrency = 1\n");
            Files.writeString(data.resolve("postgresql.auto.conf"), "effective_io_concurrency = '\\067'\n");
            cluster.start("include_if_exists = 'absent'\ninclude_dir 'data/conf.d'\n");

            Map<String, InForce> fromFiles = DataDirectory.at(data).settings();
            assertThat(fromFiles)
                    .containsKeys(
                            "random_page_cost",
                            workers,
                            "io_method",
                            "effective_cache_size",
                            "io_combine_limit",
                            "effective_io_concurrency",
                            "shared_buffers");
            try (Session session = cluster.connect()) {
                assertThat(Tune.factsOf(new LiveServer(session)).settings()).containsAllEntriesOf(fromFiles);
            }
            assertThat(DataDirectory.at(data).isRunning()).isTrue();
            cluster.stop();
            assertThat(DataDirectory.at(data).isRunning()).isFalse();
        }
    }

    @Test
    void findsBothHalvesOfASplitLayoutFromEither() throws IOException {
        Path data = Files.createDirectory(directory.resolve("data"));
        Path config = Files.writeString(
                Files.createDirectory(directory.resolve("etc")).resolve("postgresql.conf"),
                "\uFEFFdata_directory = '" + data + "'\r\nrandom_page_cost = 2\r\n");
        Files.writeString(data.resolve("PG_VERSION"), "15\n");
        Files.writeString(
                data.resolve("postmaster.opts"),
                "/bin/postgres \"-D\" \"" + data + "\" \"-c\" \"config_file=" + config + "\"\n");
        for (Path given : List.of(data, config.getParent())) {
            assertThat(DataDirectory.at(given).path()).isEqualTo(data.toRealPath());
            assertThat(DataDirectory.at(given).settings())
                    .containsExactly(entry("random_page_cost", new InForce("2", config + ":2")));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            primary_conninfo = password secret | postgresql.conf:2 is not of the form
            a = 'secret                        | postgresql.conf:2 is not of the form
            include 'postgresql.conf'          | 10 deep
            include 'absent'                   | no such file
            random_page_cost = fast            | postgresql.conf:2: 'fast'
            effective_cache_size = 5s          | postgresql.conf:2: '5s'
            """)
    void namesTheFaultyLine(String line, String words) throws IOException {
        Files.writeString(directory.resolve("PG_VERSION"), "18\n");
        Files.writeString(directory.resolve("postgresql.conf"), "# first\n" + line);
        assertThatThrownBy(() -> DataDirectory.at(directory).settings())
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(words)
                .hasMessageNotContaining("secret");
    }

    @Property(seed = "5", tries = 500)
    void anyValueSurvivesBeingWritten(@ForAll("values") String value) {
        ConfigLine line = new ConfigLine("name", value);
        assertThat(ConfigLine.parse(line.text())).contains(line);
    }

    @Provide
    Arbitrary<String> values() {
        return Arbitraries.strings().withChars("an7é '\\#=$\n").ofMaxLength(10);
    }
}
