package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import pgahead.experiment.Experiment;
import pgahead.experiment.ipc.IpcResult;
import pgahead.host.Host;
import pgahead.host.SystemFiles;
import pgahead.measure.BusyWork;
import pgahead.output.IpcSection;
import pgahead.output.text.Text;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "ipc", description = "Measure what it costs to hand a read to another process or thread.")
final class IpcCommand extends Subcommand {
    @Option(
            names = "--time",
            paramLabel = "TIME",
            converter = Values.RunTime.class,
            description = "How long to run (default: 10s).")
    private Duration time = Duration.ofSeconds(10);

    @Option(names = "--workers", paramLabel = "N", description = "Worker threads (default: 1).")
    private int workers = 1;

    @Option(
            names = "--work",
            paramLabel = "TIME",
            converter = Values.WorkTime.class,
            description = "Processor time to spend on each block (default: 2.5us, as PostgreSQL does).")
    private Duration work = Duration.ofNanos(BusyWork.EXECUTOR_NANOS_PER_BLOCK);

    @Mixin
    private ResultOptions output = new ResultOptions();

    @Override
    public Integer call() throws IOException {
        Usage.requireRange("--workers", List.of(workers), 1, 1024);
        output.checkBeforeMeasuring();
        // Every read is cached, so any file system will do.
        String temporary = System.getenv().getOrDefault("TMPDIR", "");
        Host host = Host.inspect(Path.of(temporary.isEmpty() ? "/tmp" : temporary), SystemFiles.REAL);
        IpcResult result;
        try (ConsoleProgress progress = new ConsoleProgress(err())) {
            result = Experiment.ipc(host, time, workers, work, progress);
        }
        output.deliver(result, Text.of(new IpcSection(result)));
        return ExitStatus.DONE;
    }
}
