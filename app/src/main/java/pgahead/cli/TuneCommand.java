package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgahead.output.Snippets;
import pgahead.output.TuneSection;
import pgahead.output.json.Provenance;
import pgahead.output.text.Text;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.Versions;
import pgahead.result.ResultFile;
import pgahead.tune.SavedTune;
import pgahead.tune.Tune;
import pgahead.tune.TuneResult;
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
    private static final List<String> FOR_MEASURING = List.of("--time", "--size", "--max-iops", "--max-throughput");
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
            description = "The version to advise for, " + Versions.RANGE
                    + " (default: the profile's, the newest installed, or " + Versions.NEWEST + ").")
    private @Nullable Integer version;

    @Option(
            names = "--cache-hit",
            paramLabel = "SHARE",
            converter = Values.Share.class,
            description =
                    "The share of reads that memory serves, such as 0.9 (default: measured on the server, or else 0.95).")
    private @Nullable Double cacheHit;

    @Option(
            names = "--standby",
            description = "Also advise the settings for replay (default: if the server is a standby).")
    private boolean standby;

    @Option(
            names = "--time",
            paramLabel = "TIME",
            converter = Values.RunTime.class,
            description = "How long to measure each disk (default: 30s).")
    private Duration time = Duration.ofSeconds(30);

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = Values.FileSize.class,
            description = "The scratch file's size (default: 1GB, or less on a slow or nearly full disk).")
    private @Nullable Long sizeBytes;

    @Mixin
    private RateOptions rate = new RateOptions();

    @Option(
            names = "--profile",
            paramLabel = "FILE",
            description = "Advise from a saved result and the server's facts in it, without measuring.")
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
        Tune.Request request = new Tune.Request(
                target(),
                Optional.ofNullable(profile).map(this::load),
                new Tune.Measuring(
                        time,
                        Values.given(sizeBytes),
                        rate.limit(),
                        Optional.ofNullable(directory),
                        readOnly,
                        sqlOnly || table != null,
                        Optional.ofNullable(table)),
                Optional.ofNullable(cacheHit),
                standby);
        TuneResult result;
        try (ConsoleProgress progress = new ConsoleProgress(err())) {
            result = Tune.run(request, progress);
        }
        boolean trusted = result.outcome() != Advice.Kind.NOT_MEASURED;
        if (format.isSnippet() || (output.json && !trusted)) {
            result.notesAndWarnings().forEach(this::say);
        }
        if (!trusted) {
            say("no advice, since the measurement cannot be trusted");
        }
        output.deliver(result, format.render(Snippets.of(result), () -> Text.of(new TuneSection(result))));
        return trusted ? ExitStatus.DONE : ExitStatus.UNTRUSTED;
    }

    private Tune.Target target() {
        if (connection.isGiven()) {
            Usage.refuse(command, "cannot go with -d, since the server tells it", List.of("--pg-version", "-D"));
            return new Tune.RunningServer(connection.connector(err()));
        }
        if (dataDirectory != null) {
            Usage.refuse(command, "cannot go with -D", List.of("--pg-version", "--sql-only", "--table"));
            return new Tune.StoppedServer(dataDirectory);
        }
        Usage.refuse(command, "needs a server; name one with -d", FOR_SERVER);
        return new Tune.NoServer(Optional.ofNullable(version));
    }

    private SavedTune load(Path file) {
        if (directory != null
                || Stream.concat(FOR_MEASURING.stream(), FOR_SERVER.stream())
                        .anyMatch(option -> Usage.isGiven(command, option))) {
            say("--profile measures nothing, so DIR and the options for measuring are ignored");
        }
        ResultFile.Saved saved = ResultFile.open(file, List.of(TuneResult.COMMAND));
        output.inherit(saved.as(Provenance.Envelope.class).run());
        return saved.as(SavedTune.class);
    }
}
