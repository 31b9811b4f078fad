package pgahead.cli;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.history.History;
import pgahead.output.HistorySection;
import pgahead.output.WatchSection;
import pgahead.output.text.Text;
import pgahead.result.ResultFile;
import pgahead.tune.SavedTune;
import pgahead.tune.TuneResult;
import pgahead.util.BadInputException;
import pgahead.util.HeapUpkeep;
import pgahead.util.Interruption;
import pgahead.watch.Watch;
import pgahead.watch.WatchResult;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "watch",
        abbreviateSynopsis = true,
        description = {
            "Find out whether a running server waits for reads, in which queries, and what to do first.",
            "It needs only pg_monitor, and installs and sets nothing. Ctrl-C ends it early, with the summary. With --history it tells what happened earlier, and when."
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

    @Mixin
    private PaidLimitOptions paid = new PaidLimitOptions();

    @Mixin
    private HistoryOptions history = new HistoryOptions();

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
        output.protect(profile == null ? List.of() : List.of(profile));
        Watch.Disk disk = new Watch.Disk(
                Optional.ofNullable(profile)
                        .map(file -> ResultFile.read(file, List.of(TuneResult.COMMAND), SavedTune.class)
                                .storage()),
                paid.limit());
        Optional<History.Request> past = history.request(disk);
        if (past.isPresent()) {
            return ask(past.get());
        }
        if (metricsAddress != null) {
            HeapUpkeep.start();
        }
        Watch.Request request = new Watch.Request(
                connection.connector(err()),
                Optional.ofNullable(time).or(() -> Optional.of(USUAL_TIME).filter(_ -> metricsAddress == null)),
                disk,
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

    private int ask(History.Request request) throws IOException {
        if (connection.isGiven() || time != null || metricsAddress != null) {
            throw new BadInputException(
                    "--history asks no server, so it takes no connection, --time or --metrics; choose the span with --from and --to");
        }
        output.protect(request.files());
        History.Result result = History.ask(request);
        output.deliver(result, Text.of(new HistorySection(result).forTerminal(detail), false));
        return ExitStatus.DONE;
    }
}
