package pgahead.cli;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.output.WatchSection;
import pgahead.output.text.Text;
import pgahead.result.ResultFile;
import pgahead.tune.SavedTune;
import pgahead.tune.TuneResult;
import pgahead.util.HeapUpkeep;
import pgahead.util.Interruption;
import pgahead.watch.Watch;
import pgahead.watch.WatchResult;
import pgahead.watch.disk.DiskLimit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "watch",
        abbreviateSynopsis = true,
        description = {
            "Find out whether a running server waits for reads, in which queries, and what to do first.",
            "It needs only pg_monitor, and installs and sets nothing. Ctrl-C ends it early, with the summary."
        })
final class WatchCommand extends Subcommand {
    private static final Duration USUAL_TIME = Duration.ofMinutes(1);

    @Mixin
    private ConnectionOptions connection = new ConnectionOptions();

    @Option(
            names = "--time",
            paramLabel = "TIME",
            converter = Values.RunTime.class,
            description = "How long to watch (default: 60s; with --metrics, until stopped).")
    private @Nullable Duration time;

    @Option(
            names = "--profile",
            paramLabel = "FILE",
            description = "A saved result of tune for this server's disk, in place of the next two.")
    private @Nullable Path profile;

    @Option(
            names = "--disk-iops",
            paramLabel = "N",
            converter = Values.Iops.class,
            description = "The IOPS that the volume is allowed, to tell whether it is at that limit.")
    private @Nullable Long diskIops;

    @Option(
            names = "--disk-throughput",
            paramLabel = "SIZE",
            converter = Values.Throughput.class,
            description = "The same for its bytes a second, such as 125MB.")
    private @Nullable Long diskBytesPerSecond;

    @Option(
            names = "--detail",
            description = "Also print each query's text and how it reads, and the I/O workers' figures.")
    private boolean detail;

    @Option(
            names = "--metrics",
            paramLabel = "[HOST:]PORT",
            converter = Values.Address.class,
            description = "Serve Prometheus metrics there; on loopback unless HOST is given.")
    private @Nullable InetSocketAddress metricsAddress;

    @Mixin
    private ResultOptions output = new ResultOptions();

    @Override
    public Integer call() throws IOException {
        output.checkBeforeMeasuring();
        if (metricsAddress != null) {
            HeapUpkeep.start();
        }
        output.protect(profile == null ? List.of() : List.of(profile));
        Watch.Request request = new Watch.Request(
                connection.connector(err()),
                Optional.ofNullable(time).or(() -> Optional.of(USUAL_TIME).filter(_ -> metricsAddress == null)),
                Optional.ofNullable(profile)
                        .map(file -> ResultFile.read(file, List.of(TuneResult.COMMAND), SavedTune.class)
                                .storage()),
                Optional.of(new DiskLimit(
                                Optional.ofNullable(diskIops).map(Long::doubleValue),
                                Optional.ofNullable(diskBytesPerSecond).map(bytes -> bytes / 1e6),
                                DiskLimit.Source.GIVEN))
                        .filter(_ -> diskIops != null || diskBytesPerSecond != null),
                Optional.ofNullable(metricsAddress));
        try (ConsoleProgress progress = new ConsoleProgress(err());
                Interruption interruption = new Interruption()) {
            WatchResult result = new Watch(
                            request,
                            progress,
                            soFar -> {
                                if (!progress.redraw(() -> Text.of(new WatchSection(soFar).forScreen(), false))) {
                                    request.time()
                                            .ifPresent(all -> progress.update(
                                                    "watching",
                                                    Math.min(1, soFar.seconds() * 1e3 / (double) all.toMillis())));
                                }
                            },
                            interruption)
                    .run();
            progress.finish();
            output.deliver(result, Text.of(new WatchSection(result).forTerminal(detail), false));
            if (interruption.getAsBoolean()) {
                // Being told to stop is a normal end, and the JVM would report the signal instead.
                Runtime.getRuntime().halt(out().checkError() ? ExitStatus.FAILED : ExitStatus.DONE);
            }
        }
        return ExitStatus.DONE;
    }
}
