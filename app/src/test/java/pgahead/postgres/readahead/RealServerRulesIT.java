package pgahead.postgres.readahead;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.testkit.SimulatedDisk;
import pgahead.testkit.SimulatedDisk.Call;

/** Traces real servers, and requires the policies to make the same system calls in the same order. */
@ParameterizedClass(name = "PostgreSQL {0}")
@ValueSource(ints = {13, 16, 17, 18, 19})
class RealServerRulesIT {
    private static final int TABLE_BLOCKS = 3000;
    private static final int ROWS_PER_BLOCK = 27;
    /** Few process slots make the pin share large enough not to bind, while the table still needs a ring. */
    private static final String SETTINGS = """
            shared_buffers = 80MB
            max_connections = 5
            max_wal_senders = 0
            max_worker_processes = 0
            autovacuum = off
            fsync = off
            jit = off
            max_parallel_workers_per_gather = 0
            """;

    private static final int PIN_SHARE_OF_18 = 10_240 / (5 + 16 + 40);
    private static final Pattern READ = Pattern.compile("pread(?:64|v)\\(.*, (\\d+)\\) += (\\d+)");
    private static final Pattern ADVICE = Pattern.compile("fadvise64\\(\\d+, (\\d+), (\\d+),");

    private static ScratchCluster cluster;
    private static Path table;

    private final int version;

    RealServerRulesIT(int version) {
        this.version = version;
    }

    @BeforeParameterizedClassInvocation
    static void loadTable(int version) throws IOException {
        cluster = Servers.cluster(version);
        cluster.start(SETTINGS);
        table = cluster.dataDirectory()
                .resolve(Servers.sql(
                        cluster,
                        "create table t (page int, id int, padding text)",
                        "insert into t select i / " + ROWS_PER_BLOCK + ", i, repeat('x', 256)"
                                + " from generate_series(0, " + (TABLE_BLOCKS * ROWS_PER_BLOCK - 1) + ") i",
                        "create index on t (page)",
                        "create index on t (id)",
                        "vacuum (freeze, analyze) t",
                        "select pg_relation_filepath('t')"));
        assertThat(Files.size(table)).isEqualTo(TABLE_BLOCKS * 8192L);
        cluster.stop();
    }

    @AfterParameterizedClassInvocation
    static void removeCluster() throws IOException {
        if (cluster != null) {
            cluster.close();
        }
    }

    @ParameterizedTest(name = "concurrency {0}, {1} held")
    @CsvSource({"0, 0", "1, 0", "2, 0.2", "4, 0", "8, 0.5", "64, 0.1"})
    void bitmapScan(int concurrency, double heldShare) throws IOException {
        List<Long> blocks = runsAndJumps(concurrency, concurrency > 8 ? 2 : 40);
        Set<Long> held = sample(blocks, heldShare);
        ScanSettings settings = new ScanSettings(concurrency, 16, PIN_SHARE_OF_18, false, ROWS_PER_BLOCK);
        assertThat(trace("sync", concurrency, held, bitmapQuery(blocks)))
                .isEqualTo(predict(Rules.of(version, false), settings, ReadMethod.FADVISE, blocks, held));
    }

    @ParameterizedTest(name = "concurrency {0}, {1} held")
    @CsvSource({"1, 0", "4, 0.1", "4, 0.7"})
    void sequentialScan(int concurrency, double heldShare) throws IOException {
        List<Long> blocks = LongStream.range(0, TABLE_BLOCKS).boxed().toList();
        Set<Long> held = sample(blocks, heldShare);
        ScanSettings settings = new ScanSettings(concurrency, 16, PIN_SHARE_OF_18, true, ROWS_PER_BLOCK);
        assertThat(trace("sync", concurrency, held, "select sum(length(padding)) from t"))
                .isEqualTo(predict(Rules.of(version, true), settings, ReadMethod.FADVISE, blocks, held));
    }

    /** 17's stream gives advice only in ANALYZE, and 18's workers make their calls in any order. */
    @Test
    void whatOnlyThisVersionDoes() throws IOException {
        if (version == 17) {
            List<Call> calls = trace(
                    "sync",
                    4,
                    Set.of(),
                    "set maintenance_io_concurrency = 3; set default_statistics_target = 4; analyze t");
            List<Long> sampled = calls.stream()
                    .filter(call -> call.name().equals("read"))
                    .flatMap(call -> LongStream.range(call.firstBlock(), call.firstBlock() + call.blocks())
                            .boxed())
                    .toList();
            assertThat(sampled).hasSize(1200);
            ScanSettings settings = new ScanSettings(3, 16, PIN_SHARE_OF_18, false, ROWS_PER_BLOCK);
            assertThat(calls).isEqualTo(predict(Rules.PG17, settings, ReadMethod.FADVISE, sampled, Set.of()));
        } else if (version == 18) {
            List<Long> blocks = runsAndJumps(7, 40);
            Set<Long> held = sample(blocks, 0.2);
            ScanSettings settings = new ScanSettings(6, 16, PIN_SHARE_OF_18, false, ROWS_PER_BLOCK);
            assertThat(trace("worker", 6, held, bitmapQuery(blocks)))
                    .containsExactlyInAnyOrderElementsOf(
                            predict(Rules.PG18, settings, ReadMethod.WORKER, blocks, held));
        } else if (version == 19) {
            // Stretches of hits that are shorter and longer than the wait before the distance shrinks.
            List<Long> blocks = runsAndJumps(7, 40);
            Set<Long> held = blocks.stream()
                    .filter(block -> block % 600 > 350 || block % 100 > 70)
                    .collect(Collectors.toSet());
            ScanSettings settings = new ScanSettings(2, 16, PIN_SHARE_OF_18, false, ROWS_PER_BLOCK);
            assertThat(trace("sync", 2, held, bitmapQuery(blocks)))
                    .isEqualTo(predict(Rules.PG19, settings, ReadMethod.FADVISE, blocks, held));
        } else {
            // One row a block, so that the ramp is not hidden by what the rows add to it.
            List<Long> blocks = runsAndJumps(9, 3);
            ScanSettings settings = new ScanSettings(200, 16, PIN_SHARE_OF_18, false, 1);
            String query = bitmapQuery(
                            blocks.stream().map(block -> block * ROWS_PER_BLOCK).toList())
                    .replace("page =", "id =");
            assertThat(trace("sync", 200, Set.of(), query))
                    .isEqualTo(predict(Rules.PG16, settings, ReadMethod.FADVISE, blocks, Set.of()));
        }
    }

    private List<Call> trace(String ioMethod, int concurrency, Set<Long> held, String query) throws IOException {
        Path directory = cluster.socketDirectory();
        Path log = directory.resolve("trace");
        cluster.start(
                SETTINGS + "effective_io_concurrency = " + concurrency
                        + (version >= 18 ? "\nio_method = " + ioMethod : ""),
                List.of(
                        "strace",
                        "-ff",
                        "--seccomp-bpf",
                        "-ttt",
                        "-s0",
                        "-e",
                        "trace=pread64,preadv,fadvise64",
                        "-P",
                        table.toString(),
                        "-o",
                        log.toString()));
        String fetchHeld =
                held.stream().map(block -> "\"(" + block + ",1)\"").collect(Collectors.joining(",", "'{", "}'"));
        Servers.sql(
                cluster,
                "set enable_seqscan = off",
                "select count(*) from t where ctid = any (" + fetchHeld + "::tid[])");
        Servers.sql(cluster, query);
        cluster.stop();

        List<String> lines = new ArrayList<>();
        try (var files = Files.newDirectoryStream(directory, "trace.*")) {
            for (Path file : files) {
                lines.addAll(Files.readAllLines(file));
                Files.delete(file);
            }
        }
        lines.sort(Comparator.comparing(line -> line.substring(0, line.indexOf(' '))));
        List<Call> calls = new ArrayList<>();
        for (String line : lines) {
            Matcher read = READ.matcher(line);
            Matcher advice = ADVICE.matcher(line);
            Matcher call = read.find() ? read : advice.find() ? advice : null;
            if (call != null) {
                calls.add(new Call(
                        call.equals(read) ? "read" : "advise",
                        Long.parseLong(call.group(1)) / 8192,
                        Long.parseLong(call.group(2)) / 8192));
            }
        }
        assertThat(calls).hasSizeGreaterThan(held.size() + 50);
        return calls.subList(held.size(), calls.size());
    }

    private static List<Call> predict(
            Rules rules, ScanSettings settings, ReadMethod method, List<Long> blocks, Set<Long> held)
            throws IOException {
        SimulatedDisk disk = new SimulatedDisk(new SimulatedDisk.Model(100, 8, 0, 500, 0), TABLE_BLOCKS, 1);
        Iterator<Long> remaining = blocks.iterator();
        BlockSource source = request -> {
            if (!remaining.hasNext()) {
                return false;
            }
            long block = remaining.next();
            request.block(block);
            if (held.contains(block)) {
                request.held(MemorySegment.NULL);
            }
            return true;
        };
        try (ReadStream stream = disk.stream(source, rules.newPolicy(settings), method)) {
            for (long block : blocks) {
                assertThat(stream.next() && stream.block() == block).isTrue();
            }
        }
        return disk.calls();
    }

    private static String bitmapQuery(List<Long> blocks) {
        return "set enable_seqscan = off; set enable_indexscan = off; select sum(length(padding)) from t where page = any ('"
                + blocks.stream().map(String::valueOf).collect(Collectors.joining(",", "{", "}")) + "')";
    }

    private static List<Long> runsAndJumps(long seed, int longestRun) {
        Random random = new Random(seed);
        List<Long> blocks = new ArrayList<>();
        for (long block = 3; block < TABLE_BLOCKS - longestRun; block += 1 + random.nextInt(12)) {
            for (int left = random.nextBoolean() ? 1 : 1 + random.nextInt(longestRun); left > 0; left--) {
                blocks.add(block++);
            }
        }
        return blocks;
    }

    private static Set<Long> sample(List<Long> blocks, double share) {
        Random random = new Random(blocks.size());
        return blocks.stream().filter(_ -> random.nextDouble() < share).collect(Collectors.toSet());
    }
}
