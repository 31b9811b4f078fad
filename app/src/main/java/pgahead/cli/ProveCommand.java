package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgahead.common.BadInputException;
import pgahead.common.Units;
import pgahead.common.UntrustedException;
import pgahead.host.Host;
import pgahead.host.SystemFiles;
import pgahead.postgres.ScratchCluster;
import pgahead.postgres.settings.Versions;
import pgahead.prove.LeastTime;
import pgahead.prove.Proof;
import pgahead.prove.ScratchProof;
import pgahead.report.ProveText;
import pgahead.report.Snippets;
import pgahead.result.ProveResult;
import pgahead.result.ResultFile;
import pgahead.server.LiveServer;
import pgahead.sql.Session;
import pgahead.stream.engine.Clock;
import pgahead.testbed.LiveTestbed;
import pgahead.tune.SavedTune;
import pgahead.tune.Tune;
import pgahead.tune.TuneResult;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.ServerIdentity;
import pgahead.tune.profile.StorageProfile;
import pgahead.workload.QueryFile;
import pgahead.workload.QuerySet;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "prove",
        abbreviateSynopsis = true,
        description = {
            "Time real queries under each candidate's settings, and advise the winner.",
            "With DIR, on a scratch cluster on that disk. With --queries, your own queries on a running server, read-only."
        })
final class ProveCommand extends Subcommand {
    private static final int MAX_CLIENTS = 256;
    private static final double LEAST_SCALE = 0.01;
    private static final double MOST_SCALE = 1000;
    private static final Duration LIVE_RUN_TIME = Duration.ofSeconds(30);

    @Parameters(
            arity = "0..1",
            paramLabel = "DIR",
            description = "A writable directory on the data disk (default: the current one).")
    private @Nullable Path directory;

    @Mixin
    private ServerOptions server = new ServerOptions();

    @Option(
            names = "--time",
            paramLabel = "TIME",
            converter = Values.RunTime.class,
            description = "How long to run (default: 5min).")
    private Duration time = Duration.ofMinutes(5);

    @Option(
            names = "--workload",
            paramLabel = "NAME",
            description = "mixed (default); layouts, which adds every layout at every fraction; or tpch.")
    private ScratchProof.WorkloadKind workload = ScratchProof.WorkloadKind.MIXED;

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = Values.TableSize.class,
            description = "Of the larger built-in table (default: 64MB to 1GB, as fits in --time).")
    private @Nullable Long sizeBytes;

    @Option(names = "--scale", paramLabel = "N", description = "TPC-H's scale factor; 1 is about 2 GB (default: 0.1).")
    private double scale = 0.1;

    @Option(
            names = "--clients",
            paramLabel = "N",
            description = "Also run some queries from this many clients at once.")
    private int clients = 1;

    @Option(
            names = "--cache-hit",
            paramLabel = "SHARE",
            converter = Values.Share.class,
            description =
                    "Judge by this mix of warm and cold times (default: as tune weighs them, and never slower cold).")
    private @Nullable Double cacheHit;

    @Option(
            names = "--profile",
            paramLabel = "FILE",
            description =
                    "Take the advice and the server's settings from a saved result of tune, without measuring the disk.")
    private @Nullable Path profile;

    @Option(
            names = "--queries",
            paramLabel = "FILE",
            description = "Time the queries in this file on a running server.")
    private @Nullable Path queryFile;

    @Mixin
    private ConnectionOptions connection = new ConnectionOptions();

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = Values.Timeout.class,
            description =
                    "The limit for one statement (default: 30s with --queries, else a 40th of --time and 5s at least).")
    private @Nullable Duration runTime;

    @Option(names = "--format", paramLabel = "FORMAT", description = AdviceFormat.HELP)
    private AdviceFormat format = AdviceFormat.TEXT;

    @Mixin
    private ResultOptions output = new ResultOptions();

    private final long startNanos = System.nanoTime();

    @Override
    public Integer call() throws IOException {
        output.checkBeforeMeasuring(format);
        Optional<SavedTune> saved = Optional.ofNullable(profile)
                .map(file -> ResultFile.read(file, List.of(TuneResult.COMMAND), SavedTune.class));
        if (saved.filter(measured -> !measured.storage().trusted()).isPresent()) {
            throw new UntrustedException(profile + " holds a measurement that cannot be trusted; measure again");
        }
        try (ConsoleProgress progress = new ConsoleProgress(err())) {
            return queryFile == null ? proveOnScratch(saved, progress) : proveOnServer(queryFile, saved, progress);
        }
    }

    private int proveOnScratch(Optional<SavedTune> saved, ConsoleProgress progress) throws IOException {
        checkScratchOptions();
        Host host = Host.inspect(directory == null ? Path.of(".") : directory, SystemFiles.REAL);
        ScratchProof scratch = new ScratchProof(
                new ScratchProof.Request(
                        server.installation(
                                saved.map(tuned -> tuned.serverFacts().version())),
                        workload,
                        Optional.ofNullable(sizeBytes),
                        scale,
                        clients,
                        Optional.ofNullable(cacheHit),
                        saved,
                        time,
                        Optional.ofNullable(runTime)),
                host,
                progress);
        try (ScratchCluster cluster = scratch.createCluster()) {
            ScratchProof.Prepared prepared = scratch.prepare(cluster);
            try (Interruption interruption = new Interruption()) {
                Proof proof = new Proof(
                        prepared.request(),
                        prepared.testbed(),
                        Clock.SYSTEM,
                        progress.within(scratch::shareUsed),
                        interruption);
                return finish(proof, interruption, progress, () -> {
                    Proof.Outcome outcome = proof.outcome(prepared.testbed().isVerified());
                    return ProveResult.of(
                            outcome,
                            new ProveResult.Setup(
                                    cluster.majorVersion(),
                                    Optional.empty(),
                                    workload.toString(),
                                    Optional.of(prepared.dataBytes()),
                                    clients,
                                    Optional.ofNullable(cacheHit),
                                    seconds(),
                                    Optional.of(new ProveResult.Score(outcome.warmShare()))),
                            prepared.request().server(),
                            saved.flatMap(SavedTune::server),
                            host.machine(),
                            prepared.request().storage(),
                            prepared.warnings(),
                            List.of());
                });
            }
        }
    }

    private int proveOnServer(Path file, Optional<SavedTune> saved, ConsoleProgress progress) throws IOException {
        if (directory != null) {
            throw new BadInputException(
                    "--queries runs on an existing server, and takes no DIR; name the server with -d");
        }
        Usage.refuse(
                command,
                "is for a scratch cluster, and cannot go with --queries",
                Stream.concat(
                                ServerOptions.NAMES.stream(),
                                Stream.of("--workload", "--size", "--scale", "--clients", "--cache-hit"))
                        .toList());
        QueryFile script = QueryFile.read(file);
        script.leftOut().forEach(statement -> progress.note(statement.name() + " is left out: " + statement.reason()));
        BadInputException nothingToRun = new BadInputException(file + " has no query that could be run");
        if (script.queries().isEmpty()) {
            throw nothingToRun;
        }
        Duration budget = LeastTime.onServer(time, script.queries().size(), progress);
        try (Session session = connection.connector(err()).open();
                Interruption interruption = new Interruption(session::abandon)) {
            LiveTestbed testbed = new LiveTestbed(session);
            LiveServer live = new LiveServer(session);
            Versions.requireKnown(live.version(), session.address());
            ServerFacts facts = live.facts().build();
            Optional<ServerIdentity> identity = Optional.of(live.identity());
            Optional<StorageProfile> storage = saved.map(SavedTune::storage);

            Duration left = LeastTime.leftOnServer(
                    budget,
                    Duration.ofNanos(System.nanoTime() - startNanos),
                    script.queries().size(),
                    progress);
            Proof proof = new Proof(
                    new Proof.Request(
                            facts,
                            storage,
                            saved.map(tuned -> Tune.adviceOn(facts, tuned)).orElse(List.of()),
                            new QuerySet(script.queries(), script.queries(), List.of()),
                            new Proof.Limits(left, runTime == null ? LIVE_RUN_TIME : runTime)),
                    testbed,
                    Clock.SYSTEM,
                    progress,
                    interruption);
            return finish(proof, interruption, progress, () -> {
                Proof.Outcome outcome = proof.outcome(true);
                if (outcome.leftOut().size() == script.queries().size()) {
                    throw nothingToRun;
                }
                return ProveResult.of(
                        outcome,
                        new ProveResult.Setup(
                                facts.version(),
                                Optional.of(session.address()),
                                file.toString(),
                                Optional.empty(),
                                1,
                                Optional.empty(),
                                seconds(),
                                Optional.of(new ProveResult.Score(outcome.warmShare()))),
                        facts,
                        identity,
                        Host.withoutDisk(),
                        storage,
                        List.of(),
                        script.leftOut());
            });
        }
    }

    /** Hands over what has finished before it lets a failure end the command. */
    private int finish(Proof proof, Interruption interruption, ConsoleProgress progress, Supplier<ProveResult> results)
            throws IOException {
        Optional<IOException> failure = interruption.attempt(proof::run);
        progress.finish();
        ProveResult result = results.get();
        if (format.isSnippet()) {
            result.warnings().forEach(this::say);
            say(result.verdict());
        }
        output.deliver(result, format.render(Snippets.of(result), () -> ProveText.render(result)));
        if (failure.isPresent()) {
            throw failure.get();
        }
        return !result.trusted()
                ? ExitStatus.UNTRUSTED
                : result.winner().isPresent() ? ExitStatus.DONE : ExitStatus.FAILED;
    }

    private void checkScratchOptions() {
        if (connection.isGiven()) {
            throw new BadInputException(
                    "on an existing server prove runs only your own queries; name a file of them with --queries");
        }
        Usage.requireRange("--clients", List.of(clients), 1, MAX_CLIENTS);
        if (workload == ScratchProof.WorkloadKind.TPCH) {
            Usage.refuse(command, "does not apply to TPC-H; give --scale", List.of("--size"));
        } else {
            Usage.refuse(command, "applies only to --workload tpch", List.of("--scale"));
        }
        if (!(scale >= LEAST_SCALE && scale <= MOST_SCALE)) {
            throw new BadInputException(
                    "--scale must be from " + LEAST_SCALE + " to " + Units.plain(MOST_SCALE) + ", not " + scale);
        }
    }

    private double seconds() {
        return Units.significant((System.nanoTime() - startNanos) / 1e9);
    }
}
