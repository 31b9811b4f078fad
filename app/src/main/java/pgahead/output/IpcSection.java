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
        return List.of(new Part.Verdict("A signal's round trip takes " + Units.number(result.signalRoundTripUs())
                + " µs, so one worker that is asked for a block at a time cannot pass "
                + Units.number(result.workerCeilingMbPerS())
                + " MB/s"
                + result.workerCeilingSpinningMbPerS()
                        .map(rate -> " (" + Units.number(rate) + " if both spin)")
                        .orElse("")
                + ". "
                + result.payoffDistance()
                        .map(distance -> "Workers pay off on cached blocks from a distance of " + distance + ".")
                        .orElse("Workers do not pay off on cached blocks at any of these distances.")));
    }

    @Override
    public List<Part> evidence() {
        List<Part> parts = new ArrayList<>(curves());
        parts.add(Part.Table.of(
                "Round trips, µs",
                List.of(
                        List.of("Kind", "Sleeping", "Spinning", "After idle"),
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
        List<List<String>> distances = new ArrayList<>(
                List.of(List.of("Distance", "µs a block", "Relative", "Queue wait, µs", "Worker busy")));
        result.byDistance()
                .forEach(point -> distances.add(List.of(
                        String.valueOf(point.distance()),
                        Units.number(point.usPerBlock()),
                        Units.number(point.relative()),
                        Units.number(point.queueWaitUs()),
                        Units.percent(point.workerBusyShare()))));
        parts.add(Part.Table.of(
                format(
                        "Cached blocks through %d worker thread%s, with %s µs of work on each. Inline takes %s µs a block.",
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
                .map(distance -> new Chart.Mark(distance, "pays off"))
                .toList();
        return List.of(
                Chart.overSteps(
                        "Worker queue wait by distance",
                        "Blocks ahead",
                        Chart.Axis.log("µs"),
                        List.of(Chart.Series.line(
                                "Queue wait",
                                result.byDistance(),
                                DistancePoint::distance,
                                DistancePoint::queueWaitUs)),
                        payoff,
                        "How long a request waits until a worker takes it."),
                Chart.overSteps(
                        "Time for a cached block by distance",
                        "Blocks ahead",
                        Chart.Axis.linear("Time over reading inline").asRelative(),
                        List.of(Chart.Series.line(
                                "Through workers",
                                result.byDistance(),
                                DistancePoint::distance,
                                DistancePoint::relative)),
                        payoff,
                        "Below 1, workers are faster."));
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

    @Override
    public String likelyCommandLine() {
        return "pgahead ipc --workers " + result.workers();
    }

    private static List<String> trips(String name, double sleepingUs, Optional<Double> spinningUs, double afterIdleUs) {
        return List.of(
                name, Units.number(sleepingUs), spinningUs.map(Units::number).orElse("-"), Units.number(afterIdleUs));
    }
}
