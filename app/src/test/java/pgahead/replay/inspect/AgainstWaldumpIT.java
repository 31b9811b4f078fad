package pgahead.replay.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.ControlFile;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.ServerAccount;
import pgahead.postgres.scratch.Servers;
import pgahead.wal.BlockReference;
import pgahead.wal.Lsn;
import pgahead.wal.SegmentName;
import pgahead.wal.WalReader;
import pgahead.wal.WalRecord;

/** Real servers write the WAL, and their own pg_waldump says what is in it. */
class AgainstWaldumpIT {
    private static final Pattern RECORD =
            Pattern.compile("len \\(rec/tot\\): +\\d+/ *(\\d+), tx: +(\\d+), lsn: (\\S+),");
    private static final Pattern BLOCK =
            Pattern.compile("blkref #\\d+: rel (\\S+)(?: fork (\\w+))? blk (\\d+)( FPW(?! for))?");
    private static final String SETTINGS = "fsync = off\nautovacuum = off\nwal_level = logical\nwal_log_hints = on\n";

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"13, 1", "14, 2", "15, 16", "16, 1", "17, 4", "18, 32", "19, 8"})
    void matchesRecordForRecordAndBlockForBlock(int version, int segmentMb) throws Exception {
        try (ScratchCluster cluster = create(version, segmentMb)) {
            cluster.start(SETTINGS + "wal_keep_size = 1GB\n");
            String start = Servers.sql(cluster, "SELECT pg_current_wal_insert_lsn()");
            Path wal = cluster.dataDirectory().resolve("pg_wal");
            List<String> tailed = new ArrayList<>();
            try (WalReader tail =
                            WalReader.builder(wal).startAt(Lsn.parse(start)).open();
                    Session session = cluster.connect()) {
                for (String statement : workload(version)) {
                    session.execute(statement);
                    tailed.addAll(decode(tail));
                }
                cluster.stop();
                tailed.addAll(decode(tail));
            }
            String dump = waldump(cluster, wal, "-s", start);
            assertThat(dump).contains("SWITCH", " fork vm ", " fork init ", " fork fsm ", "FPW for WAL verification");
            assertSame(tailed, parse(dump));
            assertInitialisedPagesMatch(wal, dump);
            assertControlFileMatches(cluster);

            Path archive = Files.createDirectory(directory.resolve("archive"));
            archive(wal, archive);
            try (WalReader reader =
                    WalReader.builder(archive).startAt(Lsn.parse(start)).open()) {
                assertSame(decode(reader), tailed);
                assertThat(List.of(reader.version(), reader.segmentBytes())).containsExactly(version, segmentMb << 20);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {13, 14, 15, 16, 17, 18, 19})
    void passesAnOverwrittenContinuationAndATimelineSwitchAndStopsAtRecycledSegments(int version) throws Exception {
        try (ScratchCluster cluster = create(version, 1)) {
            cluster.start(SETTINGS);
            Servers.sql(
                    cluster,
                    "SELECT pg_logical_emit_message(true, 'old', repeat('x', 8000000))",
                    "CHECKPOINT",
                    "SELECT pg_switch_wal()",
                    "CHECKPOINT");
            String kept = SETTINGS + "wal_keep_size = 1GB\n";
            cluster.start(kept);
            Path wal = cluster.dataDirectory().resolve("pg_wal");
            String start = Servers.sql(cluster, "SELECT pg_current_wal_insert_lsn()");
            String lost = Servers.sql(
                    cluster, "SELECT pg_walfile_name(pg_logical_emit_message(true, 'torn', repeat('x', 1200000)))");
            cluster.kill();
            Files.delete(wal.resolve(lost));
            cluster.start(kept);
            Servers.sql(cluster, "CREATE TABLE t AS SELECT generate_series(1, 20000)");
            cluster.stop();
            List<String> expected = new ArrayList<>(parse(waldump(cluster, wal, "-s", start)));
            assertThat(waldump(cluster, wal, "-s", start)).contains("OVERWRITE_CONTRECORD");

            try (WalReader reader =
                    WalReader.builder(wal).startAt(Lsn.parse(start)).open()) {
                List<String> found = decode(reader);
                Files.writeString(cluster.dataDirectory().resolve("standby.signal"), "");
                cluster.start(kept);
                Servers.sql(cluster, "SELECT pg_promote()", "UPDATE t SET generate_series = 0");
                cluster.stop();
                found.addAll(decode(reader));
                String branch =
                        Files.readString(wal.resolve("00000002.history")).split("\t", -1)[1];
                expected.addAll(parse(waldump(cluster, wal, "-t", "2", "-s", branch)));
                assertSame(found, expected);
                long newestLsn = reader.newestPageLsn().orElseThrow();
                assertThat(newestLsn)
                        .isLessThanOrEqualTo(reader.end().orElseThrow().faultLsn());
                try (Stream<Path> files = Files.list(wal)) {
                    assertThat(files.flatMap(
                                    file -> SegmentName.parse(file.getFileName().toString()).stream()))
                            .as("recycled segments")
                            .anyMatch(name -> name.startLsn(1 << 20) > newestLsn);
                }
            }
            try (WalReader reader =
                    WalReader.builder(wal).startAt(Lsn.parse(start)).open()) {
                assertSame(decode(reader), expected);
            }
        }
    }

    private static List<String> workload(int version) {
        List<String> statements = new ArrayList<>(List.of(
                "SET allow_in_place_tablespaces = on",
                "CREATE TABLESPACE space LOCATION ''",
                "CREATE TABLE t (id int PRIMARY KEY, n int, words text[], box box) TABLESPACE space",
                "INSERT INTO t SELECT g, g, ARRAY[g::text], box(point(g, g)) FROM generate_series(1, 3000) g",
                "CREATE INDEX ON t USING gin (words); CREATE INDEX ON t USING gist (box); CREATE INDEX ON t USING hash (n)",
                "CREATE INDEX ON t USING brin (n); CREATE UNLOGGED TABLE u (id serial PRIMARY KEY); CREATE ROLE shared",
                "BEGIN; SAVEPOINT s; UPDATE t SET n = 0 WHERE id % 5 = 0; COMMIT",
                "SELECT pg_switch_wal()",
                "SELECT pg_logical_emit_message(true, 'long', repeat('x', 2500000))",
                "SELECT pg_replication_origin_create('o'), pg_replication_origin_session_setup('o')"));
        for (String compression : version < 15 ? List.of("off", "on") : List.of("off", "pglz", "lz4", "zstd")) {
            statements.addAll(List.of(
                    "SELECT set_config(name, '" + compression
                            + "', false) FROM pg_settings WHERE name = 'wal_compression' AND (enumvals IS NULL OR '"
                            + compression + "' = ANY (enumvals))",
                    "CHECKPOINT",
                    "UPDATE t SET n = n + 1 WHERE id % 50 = 0"));
        }
        statements.addAll(List.of(
                "DELETE FROM t WHERE id > 1000",
                "VACUUM t",
                "SET wal_consistency_checking = 'all'",
                "UPDATE t SET n = 7 WHERE id < 20",
                "TRUNCATE t"));
        return statements;
    }

    private static ScratchCluster create(int version, int segmentMb) throws IOException {
        return ScratchCluster.create(
                Servers.installation(version),
                Servers.PARENT,
                ServerAccount.NOBODY,
                List.of("--wal-segsize=" + segmentMb));
    }

    /** It ends with an error at the end of any log, so its status says nothing. */
    private static String waldump(ScratchCluster cluster, Path wal, String... options) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                Servers.installation(cluster.majorVersion())
                        .program("pg_waldump")
                        .toString(),
                "-p",
                wal.toString()));
        command.addAll(List.of(options));
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        return new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    }

    private static List<String> parse(String dump) {
        List<String> lines = new ArrayList<>();
        for (String entry : dump.split("(?m)^rmgr: ", -1)) {
            Matcher record = RECORD.matcher(entry);
            if (record.find()) {
                lines.add(record.group(3) + " " + record.group(1) + " " + record.group(2)
                        + BLOCK.matcher(entry)
                                .results()
                                .map(block ->
                                        " " + block.group(1) + " " + Objects.requireNonNullElse(block.group(2), "main")
                                                + " " + block.group(3) + (block.group(4) == null ? "" : " image"))
                                .collect(Collectors.joining()));
            }
        }
        return lines;
    }

    private static List<String> decode(WalReader reader) throws IOException {
        List<String> lines = new ArrayList<>();
        while (reader.next()) {
            WalRecord record = reader.record();
            StringBuilder line = new StringBuilder(
                    Lsn.format(record.lsn()) + " " + record.totalBytes() + " " + record.transactionId());
            for (int index = 0; index < record.blockCount(); index++) {
                BlockReference block = record.block(index);
                line.append(" " + block.tablespace() + "/" + block.database() + "/" + block.fileNumber() + " "
                        + RelationFile.forkName(block.fork()) + " " + block.block()
                        + (block.replay() == BlockReference.Replay.IMAGE ? " image" : ""));
            }
            lines.add(line.toString());
        }
        return lines;
    }

    private static void assertSame(List<String> found, List<String> expected) {
        for (int index = 0; index < Math.min(found.size(), expected.size()); index++) {
            assertThat(found.get(index)).isEqualTo(expected.get(index));
        }
        assertThat(found.size()).isEqualTo(expected.size()).isGreaterThan(1000);
    }

    /** pg_waldump shows the flag only in the names of heap records. */
    private static void assertInitialisedPagesMatch(Path wal, String dump) throws IOException {
        Map<Long, Boolean> initialises = Pattern.compile("rmgr: Heap .* lsn: (\\S+),.* desc: INSERT(\\+INIT)?(?!.*FPW)")
                .matcher(dump)
                .results()
                .collect(Collectors.toMap(insert -> Lsn.parse(insert.group(1)), insert -> insert.group(2) != null));
        assertThat(initialises).containsValues(true, false);
        try (WalReader reader = WalReader.builder(wal).open()) {
            while (reader.next()) {
                Boolean expected = initialises.remove(reader.record().lsn());
                if (expected != null) {
                    assertThat(reader.record().block(0).replay())
                            .isEqualTo(expected ? BlockReference.Replay.INIT : BlockReference.Replay.READ);
                }
            }
        }
        assertThat(initialises).isEmpty();
    }

    private static void assertControlFileMatches(ScratchCluster cluster) throws IOException {
        DataDirectory data = DataDirectory.at(cluster.dataDirectory());
        ControlFile control = data.control();
        assertThat(control.state()).isEqualTo(ControlFile.State.SHUT_DOWN);
        assertThat(cluster.run("pg_controldata", List.of(data.path().toString()))
                        .replaceAll(": +", ": ")
                        .replaceAll("/0+", "/"))
                .contains(
                        "REDO location: 0/"
                                + Long.toHexString(control.redoLsn()).toUpperCase(Locale.ROOT),
                        "Catalog version number: " + control.catalogVersion(),
                        "Bytes per WAL segment: " + control.segmentBytes(),
                        "Blocks per segment of large relation: " + control.blocksPerFile());
        Set<Long> tablespaces = new HashSet<>();
        ClusterFiles.of(data).forEach(file -> tablespaces.add(file.tablespace()));
        assertThat(tablespaces).hasSize(3);
    }

    /** As gzip and pg_receivewal name their files. */
    private static void archive(Path wal, Path archive) throws IOException {
        try (Stream<Path> files = Files.list(wal)) {
            List<Path> segments = files.filter(Files::isRegularFile).sorted().toList();
            for (Path segment : segments.subList(0, segments.size() - 1)) {
                try (OutputStream zipped =
                        new GZIPOutputStream(Files.newOutputStream(archive.resolve(segment.getFileName() + ".gz")))) {
                    Files.copy(segment, zipped);
                }
            }
            Files.copy(segments.getLast(), archive.resolve(segments.getLast().getFileName() + ".partial"));
        }
    }
}
