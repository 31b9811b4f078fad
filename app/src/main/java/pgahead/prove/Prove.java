package pgahead.prove;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import pgahead.host.Host;
import pgahead.host.Machine;
import pgahead.host.SystemFiles;
import pgahead.index.Index;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.ServerIdentity;
import pgahead.postgres.scratch.CopiedCluster;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.settings.SettingValues;
import pgahead.postgres.settings.Versions;
import pgahead.postgres.testbed.CopyTestbed;
import pgahead.postgres.testbed.GuardedSession;
import pgahead.postgres.testbed.LiveTestbed;
import pgahead.postgres.testbed.Prefetching;
import pgahead.postgres.testbed.ScriptQueries;
import pgahead.postgres.testbed.UsersServer;
import pgahead.postgres.workload.UserQueries;
import pgahead.prefetch.budget.Pacer;
import pgahead.prove.result.ProveResult;
import pgahead.prove.result.ProveResultBuilder;
import pgahead.prove.scratch.ScratchProof;
import pgahead.prove.scratch.ScratchRequest;
import pgahead.prove.scratch.ScratchSetup;
import pgahead.prove.trial.Budget;
import pgahead.prove.trial.LeastTime;
import pgahead.prove.trial.ProofOptions;
import pgahead.prove.trial.QueryRunner;
import pgahead.prove.trial.Starting;
import pgahead.prove.users.UsersProof;
import pgahead.stream.engine.Clock;
import pgahead.tune.CacheHit;
import pgahead.tune.SavedTune;
import pgahead.tune.Tune;
import pgahead.tune.advice.ServerFacts;
import pgahead.util.BadInputException;
import pgahead.util.Interruption;
import pgahead.util.Io;
import pgahead.util.Progress;
import pgahead.util.Receiver;
import pgahead.util.Units;
import pgahead.util.UntrustedException;

/** The entry to {@code prove}: times queries under each candidate's settings, on a scratch cluster, a running server or a stopped copy of one. */
public final class Prove {
    /** The user's own queries, what they may do, and the share of them that is to count as warm. */
    public record UsersWork(UserQueries.Sources sources, GuardedSession.Limits limits, Optional<Double> cacheHit) {}

    public record OnServer(Connector connector, UsersWork work) {}

    /** {@code consent} is asked once all that can be refused has been, and throws if it is not given. */
    public record OnCopy(
            DataDirectory copy,
            Installation installation,
            Optional<String> role,
            Optional<String> database,
            UsersWork work,
            Io.Action consent) {}

    /** Where the user's queries run. A copy has no server and no address. */
    private record Place(
            Machine machine,
            Optional<ServerIdentity> server,
            Optional<String> address,
            BooleanSupplier wasCold,
            List<String> warnings) {}

    /** The user's queries, and a server that can run them. The budget began with the command. */
    private record Ready(
            Starting starting,
            Optional<CacheHit> cacheHit,
            UserQueries queries,
            UsersServer server,
            GuardedSession session,
            Pacer pacer,
            Duration budget) {}

    /** A shorter proof needs the few seconds of sampling for its runs. */
    private static final Duration TIME_TO_SAMPLE_IN = Duration.ofSeconds(15);

    private static final double SHARE_FOR_READING = 0.4;
    private static final double LEAST_READING_SECONDS = 4;
    private static final Duration USERS_STATEMENT_TIME = Duration.ofSeconds(30);

    private final ProofOptions options;
    private final Progress progress;
    private final Receiver<ProveResult> receiver;
    private long startNanos = System.nanoTime();

    public Prove(ProofOptions options, Progress progress, Receiver<ProveResult> receiver) {
        this.options = options;
        this.progress = progress;
        this.receiver = receiver;
    }

    public ProveResult run(ScratchRequest request) throws IOException {
        Host host = Host.inspect(request.directory(), SystemFiles.REAL);
        ScratchSetup scratch = new ScratchSetup(request, options, host, progress);
        try (ScratchCluster cluster = scratch.createCluster()) {
            ScratchSetup.Prepared prepared = scratch.prepare(cluster);
            try (Interruption interruption = new Interruption()) {
                ScratchProof proof = new ScratchProof(
                        prepared.starting(),
                        prepared.queries(),
                        new QueryRunner(
                                prepared.testbed(),
                                prepared.runTime(),
                                new Budget(prepared.time(), Clock.SYSTEM),
                                Pacer.unhindered(),
                                progress.within(scratch::shareUsed),
                                interruption));
                Optional<IOException> failure = interruption.attempt(proof::run);
                ProveResultBuilder result = proof.result(prepared.testbed().isVerified())
                        .warnings(prepared.warnings().stream().distinct().toList())
                        .versionAssumed(request.versionAssumed())
                        .machine(host.machine())
                        .server(options.saved().flatMap(SavedTune::server));
                result.setup(new ProveResult.Setup(
                        cluster.majorVersion(),
                        Optional.empty(),
                        request.workload().toString(),
                        Optional.of(prepared.testbed().dataBytes()),
                        request.clients(),
                        request.cacheHit(),
                        seconds(),
                        proof.score(),
                        Optional.empty()));
                return handOver(result.build(), failure);
            }
        }
    }

    @SuppressWarnings("try")
    public ProveResult run(OnServer request) throws IOException {
        UsersWork work = request.work();
        UserQueries queries = read(work, request.connector());
        Duration budget = LeastTime.onServer(options.time(), queries.queries().size(), progress);
        try (Session session = request.connector().open()) {
            LiveServer live = new LiveServer(session);
            Versions.requireKnown(live.version(), session.address());
            try (GuardedSession guarded = new GuardedSession(request.connector()::open, live, work.limits());
                    Prefetching follower = followerOf(live).orElse(null)) {
                LiveTestbed testbed =
                        new LiveTestbed(guarded, queries.queries(), Optional.ofNullable(follower), statementTime());
                Optional<CacheHit> measured = Optional.empty();
                if (testbed.hasColdRuns() && work.cacheHit().isEmpty() && budget.compareTo(TIME_TO_SAMPLE_IN) >= 0) {
                    progress.update("sampling what the server waits for", 0);
                    measured = Tune.cacheHitOf(live, options.saved().map(SavedTune::storage));
                }
                Place place = new Place(
                        Host.withoutDisk(),
                        Optional.of(live.identity()),
                        Optional.of(session.address()),
                        () -> true,
                        List.of());
                Starting starting = startingFrom(live, work);
                Pacer pacer = new Pacer(Pacer.gaugeOf(live, guarded::open), Clock.SYSTEM);
                // The guarded session has a connection of its own, and a pool may have only one to give.
                session.close();
                return prove(new Ready(starting, measured, queries, testbed, guarded, pacer, budget), place, work);
            }
        }
    }

    public ProveResult run(OnCopy request) throws IOException {
        UsersWork work = request.work();

        if (!work.sources().needsServer()) {
            UserQueries.check(work.sources());
        }
        Host host = Host.inspect(request.copy().path(), SystemFiles.REAL);
        host.volume().memoryKind().ifPresent(memory -> {
            throw new UntrustedException("the copy is on " + memory
                    + ", which is memory and not a disk; put it on a disk like the server's");
        });
        try (CopiedCluster cluster = new CopiedCluster(request.copy(), request.installation())) {
            request.consent().run();
            progress.update("starting the copy", 0);
            cluster.start(Map.of());
            // Neither the wait for an answer nor the copy's recovery is the proof's time.
            startNanos = System.nanoTime();
            Connector connector = cluster.connector(request.role(), request.database());
            if (request.database().isEmpty()) {
                progress.note("using the copy's largest database, " + connector.database() + "; -d names another");
            }
            // A log is read by the copy's prefix, encoding and database, which only its server can tell.
            UserQueries queries = read(work, connector);
            Duration budget = LeastTime.onCopy(options.time(), queries.queries().size(), progress);
            try (Session session = connector.open()) {
                LiveServer live = new LiveServer(session);
                try (GuardedSession guarded = new GuardedSession(connector::open, live, work.limits());
                        Prefetching follower = Index.onDemand(cluster.data())) {
                    CopyTestbed testbed = new CopyTestbed(cluster, guarded, follower, statementTime());
                    Place place = new Place(
                            host.machine(),
                            Optional.empty(),
                            Optional.empty(),
                            testbed::isVerified,
                            cluster.warnings());
                    return prove(
                            new Ready(
                                    startingFrom(live, work),
                                    Optional.empty(),
                                    queries,
                                    testbed,
                                    guarded,
                                    Pacer.unhindered(),
                                    budget),
                            place,
                            work);
                }
            }
        }
    }

    private UserQueries read(UsersWork work, Connector connector) throws IOException {
        double mostSeconds = Math.max(
                LEAST_READING_SECONDS,
                SHARE_FOR_READING * (double) options.time().toSeconds());
        try (ScriptQueries scripts = new ScriptQueries(connector, work.limits())) {
            return UserQueries.read(
                    work.sources(),
                    connector,
                    new UserQueries.Reading(
                            scripts,
                            share -> {
                                if (seconds() >= LEAST_READING_SECONDS / 2) {
                                    progress.update("reading the log", share);
                                }
                                return seconds() < mostSeconds;
                            },
                            progress::note));
        }
    }

    /** On the server's host, as its user, unless one runs already. */
    private static Optional<Prefetching> followerOf(LiveServer live) throws IOException {
        Optional<Path> data = live.process()
                .filter(ServerProcess::showsReads)
                .flatMap(process -> process.pathOutside(Path.of(live.raw("data_directory"))));
        return data.isEmpty()
                        || SettingValues.isDirectForData(live.raw("debug_io_direct"))
                        || ServerProcesses.hasFollower("index", data.get(), SystemFiles.REAL)
                ? Optional.empty()
                : Optional.of(Index.onDemand(DataDirectory.at(data.get())));
    }

    private Starting startingFrom(LiveServer live, UsersWork work) throws IOException {
        ServerFacts facts = Tune.factsOf(live)
                .withCacheState(
                        work.cacheHit(),
                        options.saved().flatMap(tuned -> tuned.serverFacts().diskWait()));
        return new Starting(
                facts,
                options.saved().map(SavedTune::storage),
                options.saved().map(tuned -> Tune.adviceOn(facts, tuned)).orElse(List.of()));
    }

    private ProveResult prove(Ready ready, Place place, UsersWork work) throws IOException {
        UserQueries queries = ready.queries();
        Duration time = LeastTime.leftOnServer(
                ready.budget(),
                Duration.ofNanos(System.nanoTime() - startNanos),
                queries.queries().size(),
                progress);
        double allSeconds = seconds() + (double) time.toMillis() / 1e3;
        try (Interruption interruption = new Interruption(ready.session()::abandon)) {
            UsersProof proof = new UsersProof(
                    ready.starting(),
                    ready.cacheHit(),
                    queries.queries(),
                    ready.server(),
                    new QueryRunner(
                            ready.server(),
                            statementTime(),
                            new Budget(time, Clock.SYSTEM),
                            ready.pacer(),
                            progress.within(() -> Math.min(1, seconds() / allSeconds)),
                            interruption));
            Optional<IOException> failure = interruption.attempt(proof::run);
            ProveResultBuilder result = proof.result(place.wasCold().getAsBoolean())
                    .warnings(Stream.of(
                                    queries.notes(),
                                    ready.session().warning().stream().toList(),
                                    warningsOf(ready.pacer(), time),
                                    place.warnings())
                            .flatMap(List::stream)
                            .toList())
                    .machine(place.machine())
                    .server(place.server());
            result.leftOut(Stream.concat(queries.leftOut().stream(), result.leftOut().stream())
                    .toList());
            if (result.leftOut().size()
                    == queries.leftOut().size() + queries.queries().size()) {
                throw new BadInputException(work.sources() + " has no query that could be run");
            }
            result.setup(new ProveResult.Setup(
                    ready.starting().server().version(),
                    place.address(),
                    work.sources().toString(),
                    Optional.empty(),
                    1,
                    work.cacheHit(),
                    seconds(),
                    proof.score(),
                    Optional.of(place.machine().directory())
                            .filter(_ -> place.address().isEmpty())));
            return handOver(result.build(), failure);
        }
    }

    private static List<String> warningsOf(Pacer pacer, Duration time) {
        return pacer.rested().multipliedBy(10).compareTo(time) < 0
                ? List.of()
                : List.of(
                        "Others needed the disk, so the proof rested between runs for "
                                + Units.duration((double) pacer.rested().toMillis())
                                + ". The times leave that out, but are those of a busy disk. A longer --time or a quieter hour gives more runs.");
    }

    private Duration statementTime() {
        return options.statementTime().orElse(USERS_STATEMENT_TIME);
    }

    /** What has finished is handed over before a failure ends the command. */
    private ProveResult handOver(ProveResult result, Optional<IOException> failure) throws IOException {
        receiver.receive(result);
        if (failure.isPresent()) {
            throw failure.get();
        }
        return result;
    }

    private double seconds() {
        return Units.significant((System.nanoTime() - startNanos) / 1e9);
    }
}
