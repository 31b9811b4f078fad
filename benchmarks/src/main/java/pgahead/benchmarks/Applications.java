package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import pgahead.measure.Samples;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
        name = "application",
        description = "An application's queries and its whole load, with and without index follow.")
final class Applications implements Callable<Integer> {
    private enum Piece {
        COLD,
        HALF_CACHED,
        TURNS,
        MIX,
        /** What watch says that the follower would remove from the mix, and what it then does. */
        FORECAST
    }

    private static final int CONNECTIONS = 200;
    private static final Duration WATCH_START = Duration.ofSeconds(2);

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
            Application application =
                    new Application(cluster, version, Files.readString(folder.resolve("schema.sql")), settings);
            Scripts scripts = new Scripts(folder, cluster);
            Followed followed = new Followed(application, rounds);
            System.out.println("PostgreSQL " + version + ". " + Followed.LEGEND);
            for (String script : chosen(Piece.COLD, cold, scripts)) {
                followed.compare(script + ", cold", () -> {}, round -> once(application, scripts, script, round));
            }
            for (String script : chosen(Piece.HALF_CACHED, halfCached, scripts)) {
                followed.compare(
                        script + ", half cached",
                        () -> Evictor.cacheRandomHalf(application.data()),
                        round -> once(application, scripts, script, round));
            }
            for (String script : chosen(Piece.TURNS, turns, scripts)) {
                followed.compare(
                        script + ", in turns", () -> {}, round -> inTurns(application, scripts, script, round));
            }
            for (int count : clients) {
                Followed.Run load = round -> {
                    try (Evictor _ = Evictor.every(EVICTION_INTERVAL, application.data())) {
                        return 1e3
                                / scripts.runMix(
                                        mix.isEmpty() ? scripts.ownMix() : mix, count, transactions / count, round + 1);
                    }
                };
                double ratio = parts.contains(Piece.MIX) || parts.contains(Piece.FORECAST)
                        ? followed.compare("mix, " + count + " clients", () -> {}, load)
                        : 1;
                if (parts.contains(Piece.FORECAST)) {
                    forecast(application, load, ratio);
                }
            }
        }
        return 0;
    }

    private static void forecast(Application application, Followed.Run load, double speedup) throws Exception {
        application.restartCold();
        try (Watcher watcher = new Watcher(application.cluster, true, List.of("--time", "1h"))) {
            Thread.sleep(WATCH_START);
            load.take(0);
            JsonNode result = watcher.stop();
            System.out.println("    watch foretold "
                    + Units.percent(result.get("followable_share").asDouble())
                    + " of the read wait, and the follower removed "
                    + Units.percent(
                            (1 - 1 / speedup) / result.get("read_wait_share").asDouble()));
        }
    }

    private List<String> chosen(Piece piece, List<String> named, Scripts scripts) throws IOException {
        return !parts.contains(piece) ? List.of() : named.isEmpty() ? scripts.names() : named;
    }

    private static double once(Application application, Scripts scripts, String script, int round) throws IOException {
        try (Session session = application.cluster.connect()) {
            return scripts.run(script, session, new SplittableRandom(round));
        }
    }

    /** Returns the mean. Each connection has run the script once before, as in a pool. */
    private double inTurns(Application application, Scripts scripts, String script, int round) throws IOException {
        List<Session> sessions = new ArrayList<>();
        try (Evictor _ = Evictor.every(EVICTION_INTERVAL, application.data())) {
            while (sessions.size() < CONNECTIONS) {
                sessions.add(application.cluster.connect());
                scripts.run(script, sessions.getLast(), new SplittableRandom(-1));
            }
            SplittableRandom random = new SplittableRandom(round);
            Samples times = new Samples();

            for (int turn = 0; turn < queries; turn++) {
                times.add(scripts.run(script, sessions.get(turn % CONNECTIONS), random));
            }
            return times.mean();
        } finally {
            sessions.forEach(Session::close);
        }
    }
}
