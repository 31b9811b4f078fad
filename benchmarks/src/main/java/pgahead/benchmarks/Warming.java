package pgahead.benchmarks;

import static pgahead.util.Units.format;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.linux.LinuxFile;
import pgahead.linux.Residency;
import pgahead.measure.Samples;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockReader;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadStream;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "warm", description = "pgahead warm against the disk's limits, fio, vmtouch and pg_prewarm.")
final class Warming implements Callable<Integer> {
    private static final double SCATTERED_SHARE = 0.25;
    private static final int SNAPSHOT_TRIES = 10;
    private static final int SPARSE_FILES = 1024;

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of("");

    @Option(names = "--rounds", description = "Default: 5.")
    private int rounds = 5;

    @Option(names = "--gigabytes", description = "The table's size. Default: 4.")
    private int gigabytes = 4;

    @Option(names = "--part", split = ",", description = "Default: whole,scattered,sparse.")
    private List<String> parts = List.of("whole", "scattered", "sparse");

    @Override
    public Integer call() throws Exception {
        try (ScratchCluster cluster = ScratchCluster.create(
                Installation.choose(Optional.empty(), Optional.empty(), System.getenv()), directory)) {
            cluster.start("fsync = off\nautovacuum = off\nwal_level = minimal\nmax_wal_senders = 0\n");
            Table table = new Table(cluster, (long) gigabytes * Units.GB / Units.BLOCK_BYTES);
            Fio fio = new Fio(table.files.getFirst(), () -> Evictor.evictAll(table.files.getFirst()));
            double iops = fio.iops(64, Duration.ofSeconds(2));
            for (String part : parts) {
                switch (part) {
                    case "whole" -> whole(table, fio);
                    case "scattered" -> scattered(table, iops, fio.peakBytesPerSecond());
                    case "sparse" -> sparse(table);
                    default -> throw new IOException("there is no part named " + part);
                }
            }
        }
        return 0;
    }

    private void whole(Table table, Fio fio) throws Exception {
        List<String> vmtouch = Stream.concat(
                        Stream.of("vmtouch", "-tq", "-m", "2G"),
                        table.files.stream().map(Path::toString))
                .toList();
        Samples loading = new Samples();
        List<Double> millis = Bench.race(
                rounds,
                List.of(
                        table.cold(() -> {
                            JsonProgram run = table.warm("load", "--relation", table.locator);
                            loading.add(run.output().get("seconds").asDouble());
                            return 1000 * run.seconds();
                        }),
                        table.cold(() -> Bench.millisOf(vmtouch)),
                        table.cold(table::prewarmMillis),
                        () -> 1000 * table.bytes() / fio.peakBytesPerSecond()));
        System.out.println(format(
                "whole, MB/s: pgahead %.0f (%.0f without starting), vmtouch %.0f, pg_prewarm %.0f, fio %.0f",
                table.bytes() / 1e3 / millis.get(0),
                table.bytes() / 1e6 / loading.median(),
                table.bytes() / 1e3 / millis.get(1),
                table.bytes() / 1e3 / millis.get(2),
                table.bytes() / 1e3 / millis.get(3)));
    }

    private void scattered(Table table, double iops, double bytesPerSecond) throws Exception {
        BitSet wanted = new BitSet();
        SplittableRandom random = new SplittableRandom(1);
        IntStream.range(0, table.blocks)
                .filter(_ -> random.nextDouble() < SCATTERED_SHARE)
                .forEach(wanted::set);
        Path snapshot = snapshotOf(wanted, table);
        Samples resident = new Samples();
        double millis = Bench.race(rounds, List.of(table.cold(() -> {
                    double seconds = table.warm("load", snapshot.toString()).seconds();
                    resident.add(table.residentShare(wanted));
                    return 1000 * seconds;
                })))
                .getFirst();
        double allowed = IntStream.rangeClosed(0, 32)
                .mapToDouble(gap -> leastSeconds(wanted, gap, iops, bytesPerSecond))
                .min()
                .orElseThrow();
        System.out.println(format(
                "scattered: %.2f s, where %.0f IOPS and %.0f MB/s allow %.2f s: %.2f; %.2f%% resident (least %.2f%%); snapshot %,d bytes",
                millis / 1000,
                iops,
                bytesPerSecond / 1e6,
                allowed,
                millis / 1000 / allowed,
                100 * resident.median(),
                100 * resident.quantile(0),
                Files.size(snapshot)));
    }

    /** Some virtual machines reclaim idle page cache at any time, so the first try may lack blocks. */
    private static Path snapshotOf(BitSet wanted, Table table) throws Exception {
        Path snapshot = table.cluster.socketDirectory().resolve("snapshot");
        table.cold(() -> table.cache(wanted)).millis();
        for (int tries = 0; tries < SNAPSHOT_TRIES; tries++) {
            table.warm("save", snapshot.toString());
            if (table.residentShare(wanted) == 1) {
                return snapshot;
            }
            table.cache(wanted);
        }
        throw new IOException("the blocks would not stay cached until they were saved");
    }

    /** For the best of all plans that read through the gaps up to one length. */
    private static double leastSeconds(BitSet wanted, int gap, double iops, double bytesPerSecond) {
        long requests = 0;
        long blocks = 0;
        int last = -gap - 2;
        for (int block = wanted.nextSetBit(0); block >= 0; block = wanted.nextSetBit(block + 1)) {
            boolean joins = block - last <= gap + 1;
            requests += joins ? 0 : 1;
            blocks += joins ? block - last : 1;
            last = block;
        }
        return Math.max((double) requests / iops, (double) blocks * Units.BLOCK_BYTES / bytesPerSecond);
    }

    private static void sparse(Table table) throws Exception {
        for (int segment = 0; segment < SPARSE_FILES; segment++) {
            try (RandomAccessFile file = new RandomAccessFile(
                    table.files
                            .getFirst()
                            .resolveSibling("999999" + (segment == 0 ? "" : "." + segment))
                            .toFile(),
                    "rw")) {
                file.setLength(Units.GB);
            }
        }
        JsonProgram status = table.warm("status");
        JsonProgram save = table.warm(
                "save", table.cluster.socketDirectory().resolve("snapshot").toString());
        System.out.println(format(
                "1 TB of sparse files: status %.1f s and %.0f MB, save %.1f s and %.0f MB",
                status.seconds(), status.peakResidentMb(), save.seconds(), save.peakResidentMb()));
    }

    private static final class Table {
        private static final int BLOCKS_PER_FILE = 131_072;

        final ScratchCluster cluster;
        final int blocks;
        final String locator;
        final List<Path> files;

        Table(ScratchCluster cluster, long blocks) throws IOException {
            this.cluster = cluster;
            this.blocks = (int) blocks;
            try (Session session = cluster.connect()) {
                session.execute("CREATE EXTENSION pg_prewarm");
                session.execute(
                        "CREATE TABLE t WITH (fillfactor = 10) AS SELECT repeat('x', 700) FROM generate_series(1, "
                                + blocks + ")");
                session.execute("CHECKPOINT");
                String path = session.value("SELECT pg_relation_filepath('t')");
                locator = path.replace("base", "1663");
                files = IntStream.range(0, this.blocks / BLOCKS_PER_FILE)
                        .mapToObj(
                                segment -> cluster.dataDirectory().resolve(path + (segment == 0 ? "" : "." + segment)))
                        .toList();
            }
        }

        double bytes() {
            return (double) blocks * Units.BLOCK_BYTES;
        }

        Bench.Contestant cold(Bench.Contestant contestant) {
            return () -> {
                for (Path file : files) {
                    Evictor.evictAll(file);
                }
                return contestant.millis();
            };
        }

        JsonProgram warm(String... arguments) throws IOException, InterruptedException {
            return JsonProgram.pgahead(Stream.of(
                            Stream.of("warm"),
                            Stream.of(arguments),
                            Stream.of("-D", cluster.dataDirectory().toString()))
                    .flatMap(words -> words)
                    .toArray(String[]::new));
        }

        /** In the mode that fills the page cache and waits for it. */
        double prewarmMillis() throws IOException {
            try (Session session = cluster.connect()) {
                long startNanos = System.nanoTime();
                session.execute("SELECT pg_prewarm('t', 'read')");
                return (System.nanoTime() - startNanos) / 1e6;
            }
        }

        /** Exactly these blocks; returns how many. */
        int cache(BitSet wanted) throws IOException {
            int count = 0;
            try (BlockReader reader = BlockReader.builder().fixed(64, 32, 0).build();
                    BlockFile file = reader.open(files, BLOCKS_PER_FILE);
                    ReadStream stream = reader.prefetch(file, BlockSource.of(wanted))) {
                while (stream.next()) {
                    count++;
                }
            }
            return count;
        }

        double residentShare(BitSet wanted) throws IOException {
            long resident = 0;
            for (int segment = 0; segment < files.size(); segment++) {
                try (LinuxFile file = LinuxFile.openForReading(files.get(segment), false);
                        Residency residency = file.residency(Units.GB)) {
                    BitSet cached = new BitSet();
                    residency.markCached(Units.BLOCK_BYTES, 0, BLOCKS_PER_FILE, cached);
                    cached.and(wanted.get(segment * BLOCKS_PER_FILE, (segment + 1) * BLOCKS_PER_FILE));
                    resident += cached.cardinality();
                }
            }
            return (double) resident / wanted.cardinality();
        }
    }
}
