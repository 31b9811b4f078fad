package pgahead.experiment;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import pgahead.experiment.ipc.Ipc;
import pgahead.experiment.ipc.IpcResult;
import pgahead.experiment.sweep.Findings;
import pgahead.experiment.sweep.ServerSweep;
import pgahead.experiment.sweep.Sweep;
import pgahead.experiment.sweep.SweepResult;
import pgahead.experiment.sweep.TraceFile;
import pgahead.host.Host;
import pgahead.util.Interruption;
import pgahead.util.Progress;
import pgahead.util.Receiver;

/** The entry to {@code sweep} and {@code ipc}. */
public final class Experiment {
    @FunctionalInterface
    private interface Work {
        void run(Findings findings, Interruption interruption) throws IOException;
    }

    private Experiment() {}

    /** With pgahead's own reads. */
    public static SweepResult sweep(Sweep.Request request, Host host, Progress progress, Receiver<SweepResult> receiver)
            throws IOException {
        return collect(
                request.conditions(),
                host,
                receiver,
                (findings, interruption) -> new Sweep(request, host, progress, interruption, findings).run());
    }

    /** With bitmap scans on a scratch cluster. */
    public static SweepResult sweep(
            ServerSweep.Request request, Host host, Progress progress, Receiver<SweepResult> receiver)
            throws IOException {
        return collect(
                new Sweep.Conditions(request.warm(), false, 0, 0, 0),
                host,
                receiver,
                (findings, _) -> new ServerSweep(request, host, progress, findings).run());
    }

    public static int[] readTrace(Path file, long fileBlocks) {
        return TraceFile.read(file, fileBlocks);
    }

    public static IpcResult ipc(Host host, Duration time, int workers, Duration work, Progress progress)
            throws IOException {
        return Ipc.run(host, time, workers, work, progress);
    }

    private static SweepResult collect(
            Sweep.Conditions conditions, Host host, Receiver<SweepResult> receiver, Work work) throws IOException {
        Findings findings = new Findings();
        try (Interruption interruption = new Interruption()) {
            Optional<IOException> failure = interruption.attempt(() -> work.run(findings, interruption));
            SweepResult result = findings.result(conditions, host.machine());
            if (failure.isEmpty() || !result.results().isEmpty()) {
                receiver.receive(result);
            }
            if (failure.isPresent()) {
                throw failure.get();
            }
            return result;
        }
    }
}
