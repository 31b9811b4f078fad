package pgahead.warm;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.live.Catalog;
import pgahead.util.InputFiles;
import pgahead.util.Units;
import pgahead.wal.Fork;

/** The blocks in a server's own cache. The page cache may have dropped them just because they were never read again. */
record SharedBuffers(Optional<String> source, Map<RelationFile, BitSet> blocks) {
    private static final Duration STATEMENT_TIME = Duration.ofMinutes(5);

    /**
     * The server holds a row for each buffer, of about 90 bytes, and writes them all to a temporary file once they pass
     * {@code work_mem}. It takes only what it needs of this limit, which is enough for 80 GB of shared buffers.
     */
    private static final Map<String, String> MEMORY = Map.of("work_mem", "1GB", "hash_mem_multiplier", "1");

    private static final String DUMP = "autoprewarm.blocks";
    private static final Pattern DUMP_LINE = Pattern.compile("(\\d{1,10},){3}[0-3],\\d{1,10}");
    private static final SharedBuffers UNKNOWN = new SharedBuffers(Optional.empty(), Map.of());
    private static final List<Fork> FORKS = List.of(Fork.values());

    /** From {@code pg_buffercache} if that can be read, and otherwise from autoprewarm's last dump. */
    static SharedBuffers read(ClusterFiles cluster, Optional<Session> session, Consumer<String> warnings)
            throws IOException {
        SharedBuffers ofServer =
                session.isPresent() ? ofServer(session.get(), cluster.blocksPerFile(), warnings) : UNKNOWN;
        if (ofServer.source().isPresent()) {
            return ofServer;
        }
        Map<RelationFile, BitSet> blocks = new HashMap<>();
        Path dump = cluster.dataDirectory().resolve(DUMP);
        return Files.isRegularFile(dump) && readDump(dump, cluster, blocks, warnings)
                ? new SharedBuffers(Optional.of(DUMP), blocks)
                : UNKNOWN;
    }

    /** Has no source if {@code pg_buffercache} cannot be read. */
    static SharedBuffers ofServer(Session session, int blocksPerFile, Consumer<String> warnings) throws IOException {
        Map<RelationFile, BitSet> blocks = new HashMap<>();
        Optional<String> schema = Catalog.schemaOf("pg_buffercache", session);
        if (schema.isEmpty()) {
            return UNKNOWN;
        }
        List<Row> rows;
        try {
            // A row for each buffer would take gigabytes on a large server, so they come as words of a bitmap.
            rows = session.rolledBack(true, STATEMENT_TIME, () -> {
                session.setLocal(MEMORY);
                return session.rows(Units.format("""
                    SELECT tablespace, database, file, fork, pg_catalog.string_agg(word || ' ' || bits, ' ') AS words
                    FROM (SELECT reltablespace, reldatabase, relfilenode, relforknumber, relblocknumber / 64,
                                 pg_catalog.bit_or(1::bigint << (relblocknumber %% 64)::int)
                          FROM %s.pg_buffercache WHERE relfilenode IS NOT NULL GROUP BY 1, 2, 3, 4, 5)
                         words (tablespace, database, file, fork, word, bits)
                    GROUP BY 1, 2, 3, 4, word / 2048""", schema.get()));
            });
        } catch (SqlFailure refused) {
            refused.throwIfConnectionLost();
            warnings.accept("pg_buffercache could not be read: " + refused.getMessage() + "." + remedyFor(refused));
            return UNKNOWN;
        }
        for (Row row : rows) {
            RelationFile relation = new RelationFile(
                    row.whole("tablespace"),
                    row.whole("database"),
                    row.whole("file"),
                    FORKS.get((int) row.whole("fork")),
                    0);
            String[] pairs = row.text("words").split(" ", -1);
            for (int index = 0; index < pairs.length; index += 2) {
                long first = Long.SIZE * Long.parseLong(pairs[index]);
                for (long bits = Long.parseLong(pairs[index + 1]); bits != 0; bits &= bits - 1) {
                    add(blocks, blocksPerFile, relation, first + Long.numberOfTrailingZeros(bits));
                }
            }
        }
        return new SharedBuffers(Optional.of("pg_buffercache"), blocks);
    }

    private static String remedyFor(SqlFailure refusal) {
        if (refusal.isTempFileLimit()) {
            return " With this many shared buffers it needs a temporary file; raise temp_file_limit for this role to 2% of shared_buffers.";
        }
        return refusal.isPermissionDenied() ? " A role with pg_monitor may." : "";
    }

    private static boolean readDump(
            Path dump, ClusterFiles cluster, Map<RelationFile, BitSet> blocks, Consumer<String> warnings) {
        try (BufferedReader lines = InputFiles.open(dump)) {
            int number = 0;
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                number++;
                if (DUMP_LINE.matcher(line.strip()).matches()) {
                    // Unlike the WAL, this file puts the database first.
                    long[] numbers = Stream.of(line.strip().split(",", -1))
                            .mapToLong(Long::parseLong)
                            .toArray();
                    RelationFile relation =
                            new RelationFile(numbers[1], numbers[0], numbers[2], FORKS.get((int) numbers[3]), 0);
                    add(blocks, cluster.blocksPerFile(), relation, numbers[4]);
                } else if (!line.strip().matches("(<<\\d+>>)?")) {
                    warnings.accept(dump + ":" + number + " is not five numbers, so shared buffers are left out.");
                    return false;
                }
            }
            return true;
        } catch (IOException failure) {
            warnings.accept("Shared buffers are left out: " + InputFiles.describe(failure) + ".");
            return false;
        }
    }

    private static void add(Map<RelationFile, BitSet> blocks, int blocksPerFile, RelationFile fork, long block) {
        RelationFile file = fork.with(fork.fork(), (int) (block / blocksPerFile));
        blocks.computeIfAbsent(file, _ -> new BitSet()).set((int) (block % blocksPerFile));
    }
}
