package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import pgahead.host.Volume;
import pgahead.measure.Samples;
import pgahead.measure.Turns;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.util.Io;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "application",
        description = "An application's queries and its whole load, with and without index follow.")
final class Applications implements Callable<Integer> {
    private enum Piece {
        COLD,
        HALF_CACHED,
        TURNS,
        MIX
    }

    /** Returns the milliseconds for a query or transaction. */
    @FunctionalInterface
    private interface Run {
        double take(int round) throws Exception;
    }

    private static final int CONNECTIONS = 200;

    /** Stands for a shortage of memory. */
    private static final Duration EVICTION_INTERVAL = Duration.ofSeconds(3);

    @Parameters(index = "0", paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--from", required = true, description = "A folder like those in benchmarks/applications.")
    private Path folder = Path.of(".");

    @Option(names = "--pg-version", description = "Default: 18.")
    private int version = 18;

    @Option(names = "--set", description = "A line of postgresql.conf. May be repeated.")
    private List<String> settings = new ArrayList<>();

    @Option(names = "--parts", split = ",", description = "Some of ${COMPLETION-CANDIDATES} (default: cold,mix).")
    private Set<Piece> parts = EnumSet.of(Piece.COLD, Piece.MIX);

    @Option(names = "--cold", split = ",", description = "The scripts to run cold (default: all).")
    private List<String> cold = new ArrayList<>();

    @Option(
            names = "--half-cached",
            split = ",",
            description = "Those to run with a random half of the pages cached (default: all).")
    private List<String> halfCached = new ArrayList<>();

    @Option(names = "--turns", split = ",", description = "Those to run on 200 connections in turn (default: all).")
    private List<String> turns = new ArrayList<>();

    @Option(
            names = "--mix",
            split = ",",
            description = "Scripts as NAME@WEIGHT (default: as in the folder's file mix).")
    private List<String> mix = new ArrayList<>();

    @Option(names = "--clients", split = ",", description = "Of the mix (default: 2).")
    private List<Integer> clients = List.of(2);

    @Option(names = "--transactions", description = "Of the mix, by all clients together (default: 400).")
    private int transactions = 400;

    @Option(names = "--queries", description = "Of each run in turns (default: 100).")
    private int queries = 100;

    @Option(names = "--rounds", description = "Default: 3.")
    private int rounds = 3;

    @Override
    public Integer call() throws Exception {
        try (ScratchCluster cluster = ScratchCluster.create(
                Installation.choose(Optional.empty(), Optional.of(version), System.getenv()), directory)) {
            Application application = new Application(cluster, version, folder, settings);
            System.out.println("PostgreSQL " + version
                    + ". In ms, alone and followed; then the device's reads and bytes, followed over alone");
            for (String script : chosen(Piece.COLD, cold, application)) {
                compare(script + ", cold", application, () -> {}, round -> once(application, script, round));
            }
            for (String script : chosen(Piece.HALF_CACHED, halfCached, application)) {
                compare(
                        script + ", half cached",
                        application,
                        () -> Evictor.cacheRandomHalf(application.data()),
                        round -> once(application, script, round));
            }
            for (String script : chosen(Piece.TURNS, turns, application)) {
                compare(script + ", in turns", application, () -> {}, round -> inTurns(application, script, round));
            }
            for (int count : parts.contains(Piece.MIX) ? clients : List.<Integer>of()) {
                List<String> weighted = mix.isEmpty() ? application.ownMix() : mix;
                compare("mix, " + count + " clients", application, () -> {}, round -> {
                    try (Evictor _ = Evictor.every(EVICTION_INTERVAL, application.data())) {
                        return 1e3 / application.runMix(weighted, count, transactions / count, round + 1);
                    }
                });
            }
        }
        return 0;
    }

    private List<String> chosen(Piece piece, List<String> named, Application application) throws IOException {
        return !parts.contains(piece) ? List.of() : named.isEmpty() ? application.scripts() : named;
    }

    /** The server and the follower are new for each run, and both sides of a round draw the same values. */
    private void compare(String title, Application application, Io.Action prepare, Run run) throws Exception {
        List<Samples> times = List.of(new Samples(), new Samples());
        Volume.Counters[] reads = {Volume.Counters.NONE, Volume.Counters.NONE};
        Samples followerPercent = new Samples();
        List<String> lastWords = new ArrayList<>();
        Turns.take(List.of(0, 1), rounds, (followed, _) -> {
            application.restartCold();
            prepare.run();
            try (Sidecar sidecar = followed == 1 ? Sidecar.forIndexes(application.cluster) : null) {
                // A follower is still starting when it says that it watches.
                Thread.sleep(500);
                Duration before = sidecar == null ? Duration.ZERO : sidecar.processorTime();
                Volume.Counters device = application.device();
                long startNanos = System.nanoTime();
                times.get(followed).add(run.take(times.get(followed).count()));
                long nanos = System.nanoTime() - startNanos;
                Thread.sleep(50);
                reads[followed] = reads[followed].plus(application.device().minus(device));
                if (sidecar != null) {
                    followerPercent.add(100.0
                            * (double) sidecar.processorTime().minus(before).toNanos()
                            / (double) nanos);
                    lastWords.add(sidecar.stop());
                }
            }
        });
        System.out.println(Units.format(
                "%-22s %26s %26s  %-14s reads %.2f, bytes %.2f, follower %.0f%% of a core%n    %s",
                title,
                IndexScans.range(times.getFirst()),
                IndexScans.range(times.getLast()),
                Contestants.relative(times.getFirst().mean() / times.getLast().mean()),
                (double) reads[1].reads() / (double) reads[0].reads(),
                (double) reads[1].readBytes() / (double) reads[0].readBytes(),
                followerPercent.median(),
                lastWords.getLast()));
    }

    private static double once(Application application, String script, int round) throws IOException {
        try (Session session = application.cluster.connect()) {
            return application.run(script, session, new SplittableRandom(round));
        }
    }

    /** Returns the mean. Each connection has run the script once before, as in a pool. */
    private double inTurns(Application application, String script, int round) throws IOException {
        List<Session> sessions = new ArrayList<>();
        try (Evictor _ = Evictor.every(EVICTION_INTERVAL, application.data())) {
            while (sessions.size() < CONNECTIONS) {
                sessions.add(application.cluster.connect());
                application.run(script, sessions.getLast(), new SplittableRandom(-1));
            }
            SplittableRandom random = new SplittableRandom(round);
            Samples times = new Samples();

            for (int turn = 0; turn < queries; turn++) {
                times.add(application.run(script, sessions.get(turn % CONNECTIONS), random));
            }
            return times.mean();
        } finally {
            sessions.forEach(Session::close);
        }
    }
}
