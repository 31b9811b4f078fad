package pgahead.html;

import static pgahead.common.Units.format;

import java.util.ArrayList;
import java.util.List;
import pgahead.common.Units;
import pgahead.ipc.DistancePoint;
import pgahead.ipc.IpcResult;
import pgahead.report.IpcText;

record IpcStory(IpcResult result) implements Story {
    @Override
    public List<Part> verdict() {
        return List.of(new Part.Verdict("A signal's round trip takes " + Units.number(result.signalRoundTripUs())
                + " µs, so one worker that is asked for a block at a time cannot pass "
                + Units.number(result.workerCeilingMbPerS())
                + " MB/s. " + IpcText.payoff(result)));
    }

    @Override
    public List<Part> evidence() {
        List<Part> parts = new ArrayList<>(curves());
        parts.add(Part.Table.of("Round trips, µs", IpcText.roundTrips(result)));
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
}
