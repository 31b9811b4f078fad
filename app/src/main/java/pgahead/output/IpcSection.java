package pgahead.output;

import static pgahead.util.Units.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import pgahead.experiment.ipc.DistancePoint;
import pgahead.experiment.ipc.IpcResult;
import pgahead.util.Units;

public record IpcSection(IpcResult result) implements ReportSection {
    @Override
    public List<Part> verdict() {
        return List.of(
                new Part.Verdict(
                        result.payoffDistance()
                                .map(distance ->
                                        "On this machine, handing cached reads to a worker thread pays only if they are asked for "
                                                + distance + " or more blocks ahead.")
                                .orElse(
                                        "On this machine, handing cached reads to a worker thread does not pay, however far ahead they are asked for.")),
                new Part.Paragraph(
                        "PostgreSQL's workers are processes, and waking one with a signal and hearing back takes "
                                + Units.number(result.signalRoundTripUs())
                                + " µs. So one that is asked for a block at a time cannot pass "
                                + Units.number(result.workerCeilingMbPerS()) + " MB/s"
                                + result.workerCeilingSpinningMbPerS()
                                        .map(rate -> ", or " + Units.number(rate)
                                                + " MB/s if both sides poll in place of sleeping")
                                        .orElse("")
                                + "."));
    }

    @Override
    public String nextStep() {
        return "These are timings, and not advice. pgahead prove DIR --clients N times io_method and the number of workers on a real server.";
    }

    @Override
    public List<Part> evidence() {
        List<Part> parts = new ArrayList<>(curves());
        parts.add(Part.Table.of(
                "The time to wake the other side and hear back, in µs:",
                List.of(
                        List.of("Kind", "Both sleep", "Both poll", "After a pause"),
                        trips(
                                "Signal between processes",
                                result.signalRoundTripUs(),
                                result.signalSpinningUs(),
                                result.signalAfterIdleUs()),
                        trips(
                                "Hand-off between threads",
                                result.threadRoundTripUs(),
                                result.threadSpinningUs(),
                                result.threadAfterIdleUs()))));
        List<List<String>> distances = new ArrayList<>(List.of(
                List.of("Blocks ahead", "µs a block", "Against no worker", "Wait for a worker, µs", "Worker busy")));
        result.byDistance()
                .forEach(point -> distances.add(List.of(
                        String.valueOf(point.distance()),
                        Units.number(point.usPerBlock()),
                        RatioText.factor(point.relative()),
                        Units.number(point.queueWaitUs()),
                        Units.percent(point.workerBusyShare()))));
        parts.add(Part.Table.of(
                format(
                        "Cached blocks through %d worker thread%s, with %s µs of work on each. Without a worker, a block takes %s µs.",
                        result.workers(),
                        result.workers() == 1 ? "" : "s",
                        Units.number(result.workUs()),
                        Units.number(result.inlineUsPerBlock())),
                distances));
        return parts;
    }

    @Override
    public List<Chart> curves() {
        List<Chart.Mark> payoff = result.payoffDistance().stream()
                .map(distance -> new Chart.Mark(distance, "from here on, a worker pays"))
                .toList();
        return List.of(
                Chart.overSteps(
                        "The wait for a worker",
                        "Blocks ahead",
                        Chart.Axis.log("Wait, µs"),
                        List.of(Chart.Series.line(
                                "Queue wait",
                                result.byDistance(),
                                DistancePoint::distance,
                                DistancePoint::queueWaitUs)),
                        payoff,
                        "How long a request waits until a worker takes it."),
                Chart.overSteps(
                        "Reading cached blocks through workers",
                        "Blocks ahead",
                        Chart.Axis.speedAgainst("no worker"),
                        List.of(Chart.Series.line(
                                "Through workers",
                                result.byDistance(),
                                DistancePoint::distance,
                                DistancePoint::relative)),
                        payoff,
                        "Higher is faster."));
    }

    @Override
    public List<Figure> figures() {
        return List.of(
                new Figure("Signal round trip, µs", result.signalRoundTripUs(), result.signalRoundTripSpread(), false),
                new Figure("Signal after idle, µs", result.signalAfterIdleUs(), result.signalAfterIdleSpread(), false),
                new Figure("Thread round trip, µs", result.threadRoundTripUs(), result.threadRoundTripSpread(), false),
                new Figure("Thread after idle, µs", result.threadAfterIdleUs(), result.threadAfterIdleSpread(), false));
    }

    @Override
    public String method() {
        return format(
                "Two processes echo a signal, and two threads a wake-up. Then cached blocks go through worker threads (%d), with %s µs of work on each. Figures are medians.",
                result.workers(), Units.number(result.workUs()));
    }

    private static List<String> trips(String name, double sleepingUs, Optional<Double> spinningUs, double afterIdleUs) {
        return List.of(
                name, Units.number(sleepingUs), spinningUs.map(Units::number).orElse("-"), Units.number(afterIdleUs));
    }
}
