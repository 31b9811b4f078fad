package pgahead.benchmarks;

import static pgahead.util.Units.format;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import pgahead.benchmarks.ReplayRun.Help;
import pgahead.measure.Samples;
import pgahead.measure.Turns;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "wal", description = "Replay of pgbench's WAL, cold, with and without pgahead wal follow.")
final class Recovery implements Callable<Integer> {
    enum Mode {
        CRASH,
        STANDBY,
        APPLY,
        ARCHIVE,
        PGBACKREST
    }

    private record Contender(String name, String settings, Help help) {}

    private static final String TUNED = "maintenance_io_concurrency = 256\nwal_decode_buffer_size = 16MB\n";

    @Parameters(paramLabel = "DIR", description = "Where the recovering server keeps its files.")
    private Path directory = Path.of("");

    @Option(names = "--mode", split = ",", description = "crash (default), standby, apply, archive, pgbackrest.")
    private List<Mode> modes = List.of(Mode.CRASH);

    @Option(names = "--pg-version", split = ",", description = "Default: 14,18,19.")
    private List<Integer> versions = List.of(14, 18, 19);

    @Option(names = "--full-page-writes", split = ",", description = "Default: off,on.")
    private List<String> fullPageWrites = List.of("off", "on");

    @Option(
            names = "--pressure",
            split = ",",
            description = "Whether the data files get only --cache-mb of the page cache. Default: off,on.")
    private List<String> pressures = List.of("off", "on");

    @Option(
            names = "--cache-mb",
            description = "Under pressure; the oldest pages are evicted. Default: 64, an eighth of the data.")
    private int cacheMb = 64;

    @Option(names = "--contenders", split = ",", description = "Default: alone,sidecar. Also: tuned, instead, warm.")
    private List<String> names = List.of("alone", "sidecar");

    @Option(names = "--segment-mb", description = "Default: 16. The WAL is always 20 segments.")
    private int segmentMb = 16;

    @Option(names = "--scale", description = "pgbench's; default: 35, which is 512 MB.")
    private int scale = 35;

    @Option(names = "--rounds", description = "Default: 3.")
    private int rounds = 3;

    @Option(names = "--once-above", description = "Do not repeat a run of more seconds than this. Default: 20.")
    private double onceAboveSeconds = 20;

    @Option(
            names = "--wal-dir",
            description = "Where the primary runs, and the recorded WAL is kept for later runs. Default: /var/tmp.")
    private Path walDirectory = Path.of("/var/tmp");

    @Override
    public Integer call() throws IOException, InterruptedException {
        for (String images : fullPageWrites) {
            for (int version : versions) {
                Installation installation =
                        Installation.choose(Optional.empty(), Optional.of(version), System.getenv());
                RecordedWal wal = RecordedWal.make(installation, images.equals("on"), segmentMb, scale, walDirectory);
                try (ScratchCluster cluster = ScratchCluster.create(installation, directory)) {
                    for (Mode mode : modes) {
                        compare(mode, wal, cluster);
                    }
                }
            }
        }
        return 0;
    }

    private void compare(Mode mode, RecordedWal wal, ScratchCluster cluster) throws IOException, InterruptedException {
        try (ScratchCluster primary = ScratchCluster.create(wal.installation(), walDirectory)) {
            if (mode == Mode.STANDBY || mode == Mode.APPLY) {
                startPrimary(primary, mode, wal, cluster);
            }
            WalArchive archive = mode == Mode.ARCHIVE || mode == Mode.PGBACKREST
                    ? new WalArchive(wal, primary, cluster, mode == Mode.PGBACKREST)
                    : null;
            for (String pressure : pressures) {
                List<Contender> contenders = contenders(wal, pressure.equals("on"));
                Map<Contender, List<ReplayRun.Outcome>> outcomes = new LinkedHashMap<>();
                for (int round = 0; round < rounds; round++) {
                    for (Contender contender : Turns.inRound(contenders, round)) {
                        List<ReplayRun.Outcome> own = outcomes.computeIfAbsent(contender, _ -> new ArrayList<>());
                        ReplayRun run = new ReplayRun(
                                cluster,
                                wal,
                                contender.settings(),
                                contender.help(),
                                pressure.equals("on") ? OptionalLong.of(cacheMb * Units.MB) : OptionalLong.empty());
                        if (mode == Mode.APPLY
                                || own.isEmpty()
                                || own.getFirst().main() <= onceAboveSeconds) {
                            own.add(
                                    switch (mode) {
                                        case CRASH -> run.crashRecovery();
                                        case STANDBY -> run.catchUp(ReplayRun.streamingFrom(primary), true);
                                        case ARCHIVE ->
                                            run.catchUp(
                                                    Objects.requireNonNull(archive)
                                                            .copying(),
                                                    false);
                                        case PGBACKREST ->
                                            run.catchUp(
                                                    Objects.requireNonNull(archive)
                                                            .throughPgBackRest(),
                                                    false);
                                        case APPLY -> run.remoteApply(primary);
                                    });
                        }
                    }
                }
                outcomes.forEach((contender, own) -> print(
                        format(
                                "%-7s %d images %-3s pressure %-3s %-7s",
                                mode,
                                cluster.majorVersion(),
                                wal.fullPageWrites() ? "on" : "off",
                                pressure,
                                contender.name()),
                        mode,
                        own));
            }
            if (mode == Mode.APPLY && !wal.fullPageWrites() && cluster.majorVersion() == versions.getLast()) {
                System.out.println(format(
                        "idle: %.2f%% of a core",
                        100 * new ReplayRun(cluster, wal, "", Help.SIDECAR, OptionalLong.empty()).idleShare(primary)));
            }
        }
    }

    private List<Contender> contenders(RecordedWal wal, boolean pressure) {
        List<Contender> contenders = new ArrayList<>(
                List.of(new Contender("alone", "", Help.NONE), new Contender("sidecar", "", Help.SIDECAR)));
        if (wal.installation().majorVersion() >= 15) {
            contenders.add(new Contender("tuned", TUNED, Help.NONE));
            // With images, the server's own prefetching reads blocks that an image is about to replace.
            if (wal.fullPageWrites()) {
                contenders.add(new Contender("instead", "recovery_prefetch = off\n", Help.SIDECAR));
            }
        }
        if (!pressure) {
            contenders.add(new Contender("warm", "", Help.WARM_CACHE));
        }
        return contenders.stream()
                .filter(contender -> names.contains(contender.name()))
                .toList();
    }

    private static void startPrimary(ScratchCluster primary, Mode mode, RecordedWal wal, ScratchCluster standby)
            throws IOException {
        primary.copyFrom(mode == Mode.STANDBY ? wal.crashed() : wal.before());
        if (mode == Mode.APPLY) {
            standby.copyFrom(wal.before());
        }
        primary.start(wal.primarySettings()
                + "shared_buffers = 1GB\nsynchronous_commit = local\nsynchronous_standby_names = '*'\n");
    }

    private static void print(String label, Mode mode, List<ReplayRun.Outcome> outcomes) {
        Samples main = Samples.of(outcomes.stream().map(ReplayRun.Outcome::main).toList());
        System.out.println(format(
                "%s %s %8.2f (%.2f-%.2f, %d runs)  ready %6.2f s  %,7.0f reads  %3.0f MB  %s",
                label,
                mode == Mode.APPLY ? "TPS" : mode == Mode.CRASH ? "redo s" : "caught up s",
                main.median(),
                main.quantile(0),
                main.quantile(1),
                main.count(),
                Samples.of(outcomes.stream()
                                .map(ReplayRun.Outcome::readySeconds)
                                .toList())
                        .median(),
                Samples.of(outcomes.stream()
                                .map(outcome -> (double) outcome.deviceReads())
                                .toList())
                        .median(),
                outcomes.stream()
                        .mapToDouble(ReplayRun.Outcome::residentMb)
                        .max()
                        .orElse(0),
                outcomes.getLast().sidecarSaid().replaceFirst(".*blocks: ", "")));
    }
}
