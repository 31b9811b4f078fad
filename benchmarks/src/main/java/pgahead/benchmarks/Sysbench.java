package pgahead.benchmarks;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.workload.QuerySet;
import pgahead.postgres.workload.Suite;

/** The sysbench program's oltp_read_only on a scratch cluster, with every row equally likely to be asked for. */
record Sysbench(ScratchCluster cluster, int rowsPerTable) implements Suite {
    static final int CLIENTS = 16;

    private static final int TABLES = 4;
    private static final long BYTES_PER_ROW = 300;
    private static final Pattern RATE = Pattern.compile("transactions: +\\d+ +\\(([\\d.]+) per sec");

    @Override
    public long neededBytes() {
        return BYTES_PER_ROW * TABLES * rowsPerTable;
    }

    @Override
    public void load(Session session, DoubleConsumer progress) throws IOException {
        run("--threads=2", "prepare");
        session.execute("VACUUM (FREEZE, ANALYZE)");
    }

    /** The program sends its own. */
    @Override
    public QuerySet queries() {
        return new QuerySet(List.of(), List.of(), List.of());
    }

    double transactionsPerSecond(int seconds) throws IOException {
        String report = run("--threads=" + CLIENTS, "--time=" + seconds, "--rand-type=uniform", "run");
        Matcher rate = RATE.matcher(report);
        if (!rate.find()) {
            throw new IOException("sysbench gave no rate of transactions: " + report);
        }
        return Double.parseDouble(rate.group(1));
    }

    void cacheFiles() throws IOException {
        Evictor.cacheAll(cluster.dataDirectory().resolve("base"));
    }

    private String run(String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                "sysbench",
                "oltp_read_only",
                "--db-driver=pgsql",
                "--pgsql-host=" + cluster.socketDirectory(),
                "--pgsql-user=" + ScratchCluster.USER,
                "--pgsql-db=postgres",
                "--tables=" + TABLES,
                "--table-size=" + rowsPerTable));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        try (InputStream output = process.getInputStream()) {
            String report = new String(output.readAllBytes(), StandardCharsets.UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IOException(command + " failed: " + report);
            }
            return report;
        }
    }
}
