package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgahead.common.Progress;
import pgahead.config.DataDirectory;
import pgahead.host.Host;
import pgahead.host.SystemFiles;
import pgahead.postgres.Installation;
import pgahead.postgres.settings.Versions;
import pgahead.report.TuneText;
import pgahead.result.ResultFile;
import pgahead.result.TuneResult;
import pgahead.result.TuneResult.Measurement;
import pgahead.server.LiveServer;
import pgahead.sql.Connector;
import pgahead.sql.Session;
import pgahead.tune.LiveAdvice;
import pgahead.tune.ServerDisks;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.probe.DataFileProbe;
import pgahead.tune.probe.Probe;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "tune",
        abbreviateSynopsis = true,
        description = {
            "Measure a disk and advise PostgreSQL's I/O settings. Needs no database or root.",
            "With -d, measure a running server's own disks, and advise from what is in force there."
        })
final class TuneCommand extends Subcommand {
    private static final List<String> FOR_SERVER = List.of("--read-only", "--sql-only", "--table");

    @Parameters(
            arity = "0..1",
            paramLabel = "DIR",
            description = "A writable directory on the data disk (default: the current one, or the server's).")
    private @Nullable Path directory;

    @Option(
            names = "--pg-version",
            paramLabel = "N",
            converter = Values.MajorVersion.class,
            description = "The version to advise for, 13 to 18 (default: the profile's, the newest installed, or 18).")
    private @Nullable Integer version;

    @Option(
            names = "--cache-hit",
            paramLabel = "SHARE",
            converter = Values.Share.class,
            description =
                    "The share of reads that memory serves, such as 0.9 (default: the server's, or suit both cold and warm).")
    private @Nullable Double cacheHit;

    @Option(
            names = "--standby",
            description = "Also advise the settings for replay (default: if the server is a standby).")
    private boolean standby;

    @Mixin
    private ProbeOptions probe = new ProbeOptions();

    @Option(names = "--profile", paramLabel = "FILE", description = "Advise from a saved result, without measuring.")
    private @Nullable Path profile;

    @Mixin
    private ConnectionOptions connection = new ConnectionOptions();

    @Option(
            names = {"-D", "--pgdata"},
            paramLabel = "PGDATA",
            description = "A stopped server's data or configuration directory.")
    private @Nullable Path dataDirectory;

    @Option(
            names = "--read-only",
            description = "With -d or -D: read the server's data files directly, and write nothing.")
    private boolean readOnly;

    @Option(names = "--sql-only", description = "With -d: measure through SQL even on the server's host.")
    private boolean sqlOnly;

    @Option(
            names = "--table",
            paramLabel = "NAME",
            description = "The table to read through SQL (default: the largest that the role may).")
    private @Nullable String table;

    @Option(names = "--format", paramLabel = "FORMAT", description = AdviceFormat.HELP)
    private AdviceFormat format = AdviceFormat.TEXT;

    @Mixin
    private ResultOptions output = new ResultOptions();

    @Override
    public Integer call() throws IOException {
        output.checkBeforeMeasuring(format);
        Optional<Measurement> saved = Optional.ofNullable(profile).map(this::load);
        TuneResult result;
        try (ConsoleProgress progress = new ConsoleProgress(err())) {
            result = connection.isGiven()
                    ? forRunningServer(saved, progress)
                    : dataDirectory != null
                            ? forStoppedServer(dataDirectory, saved, progress)
                            : forDirectory(saved, progress);
        }
        boolean trusted = result.storage().trusted();
        if (format.isSnippet() || (output.json && !trusted)) {
            result.notesAndWarnings().forEach(this::say);
        }
        if (!trusted) {
            say("no advice, since the measurement cannot be trusted");
        }
        output.deliver(result, format.render(result.advice(), result.machine(), () -> TuneText.render(result)));
        return trusted ? ExitStatus.DONE : ExitStatus.UNTRUSTED;
    }

    private TuneResult forDirectory(Optional<Measurement> saved, Progress progress) throws IOException {
        Usage.refuse(command, "needs a server; name one with -d", FOR_SERVER);
        int wanted = version != null
                ? version
                : saved.map(measured -> Math.min(measured.storage().scanVersion(), Versions.NEWEST))
                        .orElseGet(TuneCommand::newestInstalled);
        return TuneResult.advise(
                saved.isPresent() ? saved.get() : measure(Path.of("."), wanted, progress),
                new ServerFacts(wanted, cacheHit()).asStandbyIf(standby));
    }

    private TuneResult forStoppedServer(Path given, Optional<Measurement> saved, Progress progress) throws IOException {
        Usage.refuse(command, "cannot go with -D", List.of("--pg-version", "--sql-only", "--table"));
        DataDirectory data = DataDirectory.at(given);
        Versions.requireKnown(data.version(), data.path().toString());
        ServerFacts facts = new ServerFacts(
                data.version(), cacheHit(), data.settings(), Map.of(), false, standby || data.recoversFromElsewhere());
        TuneResult result = TuneResult.advise(
                saved.isPresent() ? saved.get() : measure(data.path(), data.version(), progress), facts);
        return result.forServer(
                result.advice(),
                List.of("Current values are from the files" + (data.isRunning() ? ", though the server is running" : "")
                        + ". Tablespaces, the command line and overrides by database or role are seen only with -d."),
                Optional.empty());
    }

    private TuneResult forRunningServer(Optional<Measurement> saved, Progress progress) throws IOException {
        Usage.refuse(command, "cannot go with -d, since the server tells it", List.of("--pg-version", "-D"));
        Connector connector = connection.connector(err());
        Measurement measured;
        try (Session session = connector.open()) {
            LiveServer server = new LiveServer(session);
            server.requireMonitoring();
            measured = saved.isPresent()
                    ? saved.get()
                    : new ServerDisks(
                                    server,
                                    probe.request(Math.min(server.version(), Versions.NEWEST)),
                                    new ServerDisks.Options(
                                            Optional.ofNullable(directory),
                                            readOnly,
                                            sqlOnly || table != null,
                                            Optional.ofNullable(table)),
                                    progress)
                            .measure(connector);
        }
        // The first session may have been idle for long enough to be closed.
        try (Session session = connector.open()) {
            return LiveAdvice.of(measured, new LiveServer(session), cacheHit(), standby);
        }
    }

    private Measurement measure(Path usualDirectory, int forVersion, Progress progress) throws IOException {
        Host host = Host.inspect(directory == null ? usualDirectory : directory, SystemFiles.REAL);
        Probe.Outcome outcome = readOnly
                ? DataFileProbe.run(probe.request(forVersion), host, progress)
                : Probe.run(probe.request(forVersion), host, progress);
        return new Measurement(
                host.machine(), outcome.warnings(), outcome.profile(), Optional.empty(), Optional.empty());
    }

    private Measurement load(Path file) {
        if (directory != null
                || Stream.concat(ProbeOptions.NAMES.stream(), FOR_SERVER.stream())
                        .anyMatch(option -> Usage.isGiven(command, option))) {
            say("--profile measures nothing, so DIR and the options for measuring are ignored");
        }
        ResultFile.Saved saved = ResultFile.open(file, List.of(TuneResult.COMMAND));
        output.inherit(saved.as(ResultFile.Envelope.class).run());
        return saved.as(Measurement.class);
    }

    private OptionalDouble cacheHit() {
        return cacheHit == null ? OptionalDouble.empty() : OptionalDouble.of(cacheHit);
    }

    private static int newestInstalled() {
        List<Installation> installed = Installation.findAll(System.getenv());
        return installed.isEmpty() ? Versions.NEWEST : installed.getLast().majorVersion();
    }
}
