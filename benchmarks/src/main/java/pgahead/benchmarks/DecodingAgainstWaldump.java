package pgahead.benchmarks;

import static pgahead.util.Units.format;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.util.Units;
import pgahead.wal.Lsn;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "wal-decode",
        description = "pgahead wal inspect against pg_waldump --stats, on cached WAL, start-up included.")
final class DecodingAgainstWaldump implements Callable<Integer> {
    @Option(names = "--rounds", description = "Default: 15.")
    private int rounds = 15;

    @Option(names = "--gigabytes", description = "Of WAL. Default: 1.")
    private int gigabytes = 1;

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of("");

    @Override
    public Integer call() throws Exception {
        Installation installation = Installation.choose(Optional.empty(), Optional.empty(), System.getenv());
        try (ScratchCluster cluster = ScratchCluster.create(installation, directory)) {
            cluster.start(
                    "fsync = off\nfull_page_writes = off\nmax_wal_size = 20GB\ncheckpoint_timeout = 1d\nshared_buffers = 1GB\nautovacuum = off\n");
            String start;
            String end;
            try (Session session = cluster.connect()) {
                session.execute("CREATE TABLE t (id int PRIMARY KEY, n int)");
                start = session.value("SELECT pg_current_wal_insert_lsn()");
                // Short records, as in most OLTP: they cost a decoder the most for each byte.
                for (int batch = 0;
                        Long.parseLong(session.value("SELECT pg_current_wal_insert_lsn() - '" + start + "'"))
                                < gigabytes * Units.GB;
                        batch++) {
                    session.execute(format(
                            "INSERT INTO t SELECT g, 0 FROM generate_series(%d, %d) g",
                            batch * 50_000, batch * 50_000 + 49_999));
                    session.execute("UPDATE t SET n = 1 WHERE id >= " + batch * 50_000);
                }
                end = session.value("SELECT pg_current_wal_flush_lsn()");
            }
            cluster.kill();
            String wal = cluster.dataDirectory().resolve("pg_wal").toString();
            List<String> ours = List.of(JsonProgram.launcher(), "wal", "inspect", wal, "--start", start, "--end", end);
            String early = Lsn.format(Lsn.parse(start) + 64 * Units.KB);
            List<String> starting =
                    List.of(JsonProgram.launcher(), "wal", "inspect", wal, "--start", start, "--end", early);
            List<String> theirs = List.of(
                    installation.program("pg_waldump").toString(), "--stats", "-p", wal, "-s", start, "-e", end);
            new ProcessBuilder("sync", "-f", wal).start().waitFor();
            Bench.millisOf(theirs);
            List<Double> millis = Bench.race(
                    rounds,
                    List.of(() -> Bench.millisOf(ours), () -> Bench.millisOf(theirs), () -> Bench.millisOf(starting)));
            System.out.println(format(
                    "pgahead %.0f ms, pg_waldump %d %.0f ms: %.2fx as fast; pgahead on the first 64 kB alone %.0f ms",
                    millis.get(0),
                    installation.majorVersion(),
                    millis.get(1),
                    millis.get(1) / millis.get(0),
                    millis.get(2)));
        }
        return 0;
    }
}
