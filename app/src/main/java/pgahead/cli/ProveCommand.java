package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.output.ProveSection;
import pgahead.output.Snippets;
import pgahead.output.text.Text;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.scratch.CopiedCluster;
import pgahead.postgres.scratch.Installation;
import pgahead.prove.Prove;
import pgahead.prove.result.ProveResult;
import pgahead.prove.scratch.ScratchRequest;
import pgahead.prove.trial.ProofOptions;
import pgahead.result.ResultFile;
import pgahead.tune.SavedTune;
import pgahead.tune.TuneResult;
import pgahead.tune.advice.ServerFacts;
import pgahead.util.BadInputException;
import pgahead.util.Printable;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "prove",
        abbreviateSynopsis = true,
        description = {
            "Time real queries under each candidate's settings, and advise the winner.",
            "With DIR, on a scratch cluster on that disk. With --queries or --log, your own queries, read-only: on a running server (-d) or a stopped copy of one (-D)."
        })
final class ProveCommand extends Subcommand {
    private static final int MAX_CLIENTS = 256;
    private static final double LEAST_SCALE = 0.01;
    private static final double MOST_SCALE = 1000;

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
    private ScratchRequest.Workload workload = ScratchRequest.Workload.MIXED;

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
                    "Judge by this mix of warm and cold times (default: as measured on the server or as tune weighs them, and never slower cold).")
    private @Nullable Double cacheHit;

    @Option(
            names = "--profile",
            paramLabel = "FILE",
            description =
                    "Take the advice and the server's settings from a saved result of tune, without measuring the disk.")
    private @Nullable Path profile;

    @Mixin
    private UsersWorkOptions work = new UsersWorkOptions();

    @Option(
            names = {"-D", "--pgdata"},
            paramLabel = "COPY",
            description =
                    "A stopped copy of the server, which is restarted and evicted for cold runs. $PGDATA is never used.")
    private @Nullable Path copy;

    @Mixin
    private Consent consent = new Consent();

    @Mixin
    private ConnectionOptions connection = new ConnectionOptions();

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = Values.Timeout.class,
            description =
                    "The limit for one statement (default: 30s for your own queries, else a 40th of --time and 5s at least).")
    private @Nullable Duration runTime;

    @Option(names = "--format", paramLabel = "FORMAT", description = AdviceFormat.HELP)
    private AdviceFormat format = AdviceFormat.TEXT;

    @Mixin
    private ResultOptions output = new ResultOptions();

    @Override
    public Integer call() throws IOException {
        output.checkBeforeMeasuring(format);
        ProofOptions options = new ProofOptions(
                Optional.ofNullable(profile)
                        .map(file -> ResultFile.read(file, List.of(TuneResult.COMMAND), SavedTune.class)),
                time,
                Optional.ofNullable(runTime));
        try (ConsoleProgress progress = new ConsoleProgress(err())) {
            Prove prove = new Prove(options, progress, finished -> deliver(finished, progress));
            ProveResult result = !work.isGiven()
                    ? prove.run(onScratch(options))
                    : copy == null ? prove.run(onServer()) : prove.run(onCopy(copy));
            return !result.trusted()
                    ? ExitStatus.UNTRUSTED
                    : result.winner().isPresent() ? ExitStatus.DONE : ExitStatus.FAILED;
        }
    }

    private void deliver(ProveResult result, ConsoleProgress progress) throws IOException {
        progress.finish();
        ProveSection section = new ProveSection(result);
        if (format.isSnippet()) {
            section.warnings().forEach(this::say);
            say(section.headline());
        }
        output.deliver(result, format.render(Snippets.of(result), () -> Text.of(section)));
    }

    private Prove.OnServer onServer() {
        Usage.refuse(
                command,
                "is for a scratch cluster or a copy, and cannot go with a running server",
                ServerOptions.NAMES);
        return new Prove.OnServer(connection.connector(err()), usersWork());
    }

    private Prove.OnCopy onCopy(Path given) throws IOException {
        Usage.refuse(
                command,
                "cannot go with -D, since the copy listens only on a private socket",
                List.of("--host", "--port"));
        Prove.UsersWork usersWork = usersWork();
        Optional<String> database = connection.plainDatabase();
        DataDirectory data = CopiedCluster.check(given);
        return new Prove.OnCopy(
                data,
                server.installationOf(data.version()),
                connection.user(),
                database,
                usersWork,
                () -> consent.require(
                        "pgahead will start and stop PostgreSQL in "
                                + Printable.of(data.path().toString())
                                + " many times, and drop its files from the page cache.\n"
                                + "That writes to the directory, so it must be a copy that you can spare, and not your only backup. Go on?",
                        err()));
    }

    private Prove.UsersWork usersWork() {
        if (directory != null) {
            throw new BadInputException(
                    "your own queries run on an existing server, and take no DIR; name the server with -d, or a stopped copy with -D");
        }
        Usage.refuse(
                command,
                "is for a scratch cluster, and cannot go with --queries or --log",
                List.of("--workload", "--size", "--scale", "--clients"));
        output.protect(work.inputs());
        return work.with(Optional.ofNullable(cacheHit));
    }

    private ScratchRequest onScratch(ProofOptions options) {
        if (connection.isGiven() || copy != null) {
            throw new BadInputException(
                    "on an existing server prove runs only your own queries; name a file of them with --queries, or a server log with --log");
        }
        Usage.refuse(command, "is for your own queries, and needs --queries or --log", UsersWorkOptions.LIMITS);
        Usage.requireRange("--clients", List.of(clients), 1, MAX_CLIENTS);
        if (workload == ScratchRequest.Workload.TPCH) {
            Usage.refuse(command, "does not apply to TPC-H; give --scale", List.of("--size"));
        } else {
            Usage.refuse(command, "applies only to --workload tpch", List.of("--scale"));
        }
        if (!(scale >= LEAST_SCALE && scale <= MOST_SCALE)) {
            throw new BadInputException(
                    "--scale must be from " + LEAST_SCALE + " to " + Units.plain(MOST_SCALE) + ", not " + scale);
        }
        Optional<ServerFacts> profiled = options.saved().map(SavedTune::serverFacts);
        Installation installation = server.installation(profiled.map(ServerFacts::version));
        return new ScratchRequest(
                directory == null ? Path.of(".") : directory,
                installation,
                !server.isGiven()
                        && profiled.filter(facts -> facts.versionAssumed().isEmpty()
                                        && facts.version() == installation.majorVersion())
                                .isEmpty(),
                workload,
                Optional.ofNullable(sizeBytes),
                scale,
                clients,
                Optional.ofNullable(cacheHit));
    }
}
