package pgahead.experiment.sweep;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.DoubleConsumer;
import pgahead.host.Host;
import pgahead.host.Volume;
import pgahead.measure.FreeSpace;
import pgahead.measure.Samples;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.readahead.ScanSettings;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.ScratchTestbed;
import pgahead.postgres.testbed.Testbed;
import pgahead.postgres.workload.ModelTable;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QuerySet;
import pgahead.postgres.workload.Suite;
import pgahead.util.Progress;
import pgahead.util.Units;

/** The published grid on a real server: layouts and fractions, against concurrency and method. */
public final class ServerSweep {
    /** One way of reading. Methods have PostgreSQL's names; workers and combining are 0 where they do not apply. */
    public record Way(String method, int concurrency, int workers, int combineBlocks) {
        private Settings applyTo(Settings defaults, int version) {
            String combine = Units.exactSize((long) combineBlocks * Units.BLOCK_BYTES);
            return defaults.with(Setting.IO_METHOD, method)
                    .with(Setting.EFFECTIVE_IO_CONCURRENCY, concurrency)
                    .with(Setting.readyWorkers(version), Math.max(1, workers))
                    .with(Setting.IO_MAX_WORKERS, Math.max(1, workers))
                    .with(Setting.IO_COMBINE_LIMIT, combine)
                    .with(Setting.IO_MAX_COMBINE_LIMIT, combine);
        }
    }

    public record Request(
            Installation installation, List<Sweep.Row> rows, List<Way> ways, boolean warm, long tableBytes, int runs) {}

    private static final Way NO_PREFETCH = new Way("sync", 0, 0, ScanSettings.DEFAULT_COMBINE_BLOCKS);
    /** A bitmap scan ends by itself, and the user can interrupt it. */
    private static final Duration RUN_TIME = Duration.ofDays(1);

    private record Run(double ms, Volume.Activity device) {}

    private final Request request;
    private final Host host;
    private final Progress progress;
    private final Findings findings;
    private final ModelTable table;
    private final Settings defaults;

    public ServerSweep(Request request, Host host, Progress progress, Findings findings) {
        this.request = request;
        this.host = host;
        this.progress = progress;
        this.findings = findings;
        table = ModelTable.ofBytes("layouts", request.tableBytes());
        defaults = Settings.defaults(request.installation().majorVersion());
    }

    /** Whether this returns or throws, the cells finished so far are in the findings. */
    public void run() throws IOException {
        FreeSpace.in(host.directory()).require(table.neededBytes() + ScratchTestbed.CLUSTER_BYTES);
        ServerProcesses.warningsForFullLoad(host, progress).forEach(findings::warn);
        findings.setFileBytes(table.bytes());
        try (ScratchCluster cluster = ScratchCluster.create(request.installation(), host.directory())) {
            ScratchTestbed testbed =
                    ScratchTestbed.load(cluster, new Layouts(), _ -> progress.update("loading the table", 0));
            List<Way> ways = new ArrayList<>(request.ways());
            List<String> refusals = new ArrayList<>();
            for (String method : ways.stream().map(Way::method).distinct().toList()) {
                testbed.refusal(defaults.with(Setting.IO_METHOD, method)).ifPresent(reason -> {
                    refusals.add("io_method = " + method + " is left out. " + reason + ".");
                    ways.removeIf(way -> way.method().equals(method));
                });
            }
            refusals.forEach(findings::warn);
            if (ways.isEmpty()) {
                throw new IOException(refusals.getLast());
            }
            for (int row = 0; row < request.rows().size(); row++) {
                measure(testbed, row, ways);
            }
            findings.markComplete();
        }
    }

    private void measure(ScratchTestbed testbed, int row, List<Way> ways) throws IOException {
        Sweep.Row shape = request.rows().get(row);
        Query query = table.bitmapScan(shape.pattern(), shape.fraction(), 0);
        Findings.RowTrial<Way, Run> trial = (way, rowShare) -> {
            progress.update(query.name(), (row + rowShare) / request.rows().size());
            return run(
                    testbed, query, way.applyTo(defaults, request.installation().majorVersion()));
        };
        findings.addRow(NO_PREFETCH, ways, request.runs(), trial, (way, runs) -> cell(shape, way, runs, testbed));
        if (testbed.compareRows(query, List.of(), RUN_TIME).rows() == Testbed.Rows.DIFFERENT) {
            throw new IOException(query.name() + " gave different rows from run to run; the disk may be damaging data");
        }
    }

    private Run run(ScratchTestbed testbed, Query query, Settings settings) throws IOException {
        Volume.Activity before = activity();
        double ms = request.warm() ? testbed.pageCachedMs(query, settings) : testbed.coldMs(query, settings, RUN_TIME);
        Volume.Activity after = activity();
        return new Run(ms, new Volume.Activity(after.requests() - before.requests(), after.bytes() - before.bytes()));
    }

    private Volume.Activity activity() {
        return host.volume().activity().orElse(new Volume.Activity(0, 0));
    }

    private Cell cell(Sweep.Row shape, Way way, List<Run> runs, ScratchTestbed testbed) {
        Samples ms = Samples.of(runs, Run::ms);
        Volume.Activity device = runs.stream()
                .sorted(Comparator.comparingDouble(Run::ms))
                .toList()
                .get(runs.size() / 2)
                .device();
        return CellBuilder.builder()
                .pattern(shape.pattern())
                .fraction(shape.fraction())
                .method(way.method())
                .policy(PolicyKind.POSTGRES)
                .variant(Variant.PLAIN)
                .depth(way.concurrency())
                .combine(way.combineBlocks())
                .workers(way.workers())
                .blocks(table.pagesMatching(shape.pattern(), shape.fraction()))
                .requests(device.requests())
                .medianMs(Units.significant(ms.median()))
                .spread(Units.significant(ms.spread()))
                .runs(runs.size())
                .verified(testbed.isVerified())
                .methodUsed(way.method())
                .extentBlocks(table.pages())
                .bytes(device.bytes())
                .build();
    }

    private final class Layouts implements Suite {
        @Override
        public long neededBytes() {
            return table.neededBytes();
        }

        @Override
        public void load(Session session, DoubleConsumer loaded) throws IOException {
            table.load(
                    session,
                    request.rows().stream().map(Sweep.Row::pattern).distinct().toList(),
                    loaded);
        }

        @Override
        public QuerySet queries() {
            return new QuerySet(List.of(), List.of(), List.of());
        }
    }
}
