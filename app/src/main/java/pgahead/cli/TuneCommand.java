package pgahead.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgahead.advice.ServerFacts;
import pgahead.host.Host;
import pgahead.host.SystemFiles;
import pgahead.postgres.Installation;
import pgahead.probe.Probe;
import pgahead.report.Text;
import pgahead.report.TuneText;
import pgahead.result.ResultFile;
import pgahead.result.TuneResult;
import pgahead.result.TuneResult.Measurement;
import pgahead.scratch.LoadLimit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "tune", description = "Measure a disk and advise PostgreSQL's I/O settings. Needs no database or root.")
final class TuneCommand implements Callable<Integer> {
    @Parameters(
            arity = "0..1",
            paramLabel = "DIR",
            description = "A writable directory on the data disk (default: the current one).")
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
            description = "The share of reads that memory serves, such as 0.9 (default: suit both cold and warm).")
    private @Nullable Double cacheHit;

    @Option(
            names = "--time",
            paramLabel = "TIME",
            converter = Values.RunTime.class,
            description = "How long to run (default: 45s).")
    private Duration time = Duration.ofSeconds(45);

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = Values.FileSize.class,
            description = "The scratch file's size (default: 1GB, or less on a slow or nearly full disk).")
    private @Nullable Long sizeBytes;

    @Option(
            names = "--max-iops",
            paramLabel = "N",
            converter = Values.Iops.class,
            description = "Cap the requests a second.")
    private long maxIops = LoadLimit.NONE;

    @Option(
            names = "--max-throughput",
            paramLabel = "SIZE",
            converter = Values.Throughput.class,
            description = "Cap the bytes a second, such as 50MB.")
    private long maxBytesPerSecond = LoadLimit.NONE;

    @Option(names = "--profile", paramLabel = "FILE", description = "Advise from a saved result, without measuring.")
    private @Nullable Path profile;

    @Option(names = "--format", paramLabel = "FORMAT", description = AdviceFormat.HELP)
    private AdviceFormat format = AdviceFormat.TEXT;

    @Mixin
    private ResultOptions output = new ResultOptions();

    @Spec
    private CommandSpec command = CommandSpec.create();

    @Override
    public Integer call() throws IOException {

        output.checkBeforeMeasuring(format);
        PrintWriter err = command.commandLine().getErr();
        Measurement measured = profile == null ? measure(err) : load(profile);
        TuneResult result = TuneResult.advise(
                measured,
                new ServerFacts(
                        version != null
                                ? version
                                : Math.min(measured.storage().scanVersion(), Installation.NEWEST_VERSION),
                        cacheHit == null ? OptionalDouble.empty() : OptionalDouble.of(cacheHit)));
        String text = format.render(result.advice(), result.machine(), () -> TuneText.render(result));
        boolean trusted = result.storage().trusted();
        if (format.isSnippet() || (output.json && !trusted)) {
            result.notesAndWarnings().forEach(note -> err.println("pgahead: " + Text.printable(note)));
        }
        if (!trusted) {
            err.println("pgahead: no advice, since the measurement cannot be trusted");
        }
        output.deliver(result, text, command.commandLine().getOut());
        return trusted ? ExitStatus.DONE : ExitStatus.UNTRUSTED;
    }

    private Measurement measure(PrintWriter err) throws IOException {
        Host host = Host.inspect(directory == null ? Path.of(".") : directory, SystemFiles.REAL);
        Probe.Request request = new Probe.Request(
                version != null ? version : newestInstalled(),
                time,
                sizeBytes == null ? OptionalLong.empty() : OptionalLong.of(sizeBytes),
                new LoadLimit(maxIops, maxBytesPerSecond));
        try (ConsoleProgress progress = new ConsoleProgress(err)) {
            Probe.Outcome outcome = Probe.run(request, host, progress);
            return new Measurement(host.machine(), outcome.warnings(), outcome.profile());
        }
    }

    private Measurement load(Path file) {
        boolean measuringOption = Stream.of("--time", "--size", "--max-iops", "--max-throughput")
                .anyMatch(option -> Usage.isGiven(command, option));
        if (directory != null || measuringOption) {
            command.commandLine()
                    .getErr()
                    .println("pgahead: --profile measures nothing, so DIR and the options for measuring are ignored");
        }
        return ResultFile.read(file, TuneResult.COMMAND, Measurement.class);
    }

    private static int newestInstalled() {
        List<Installation> installed = Installation.findAll(System.getenv());
        return installed.isEmpty()
                ? Installation.NEWEST_VERSION
                : installed.getLast().majorVersion();
    }
}
