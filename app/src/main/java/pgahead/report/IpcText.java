package pgahead.report;

import static pgahead.common.Units.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import pgahead.common.Units;
import pgahead.ipc.IpcResult;

/** A result of {@code ipc} on one screen. */
public final class IpcText {
    private IpcText() {}

    public static String render(IpcResult result) {
        List<List<String>> distances = new ArrayList<>();
        distances.add(List.of("Distance", "us a block", "Relative", "Queue wait, us", "Worker busy"));
        result.byDistance()
                .forEach(point -> distances.add(List.of(
                        String.valueOf(point.distance()),
                        Units.number(point.usPerBlock()),
                        Units.number(point.relative()),
                        Units.number(point.queueWaitUs()),
                        Units.percent(point.workerBusyShare()))));
        return "Round trips, us\n" + Text.table(roundTrips(result))
                + format(
                        "\nOne worker process, asked for a block at a time, cannot pass %s MB/s%s.\n\n",
                        Units.number(result.workerCeilingMbPerS()),
                        result.workerCeilingSpinningMbPerS()
                                .map(rate -> " (" + Units.number(rate) + " if both spin)")
                                .orElse(""))
                + format(
                        "Cached blocks through %d worker thread%s, with %s us of work on each. Inline takes %s us a block.\n",
                        result.workers(),
                        result.workers() == 1 ? "" : "s",
                        Units.number(result.workUs()),
                        Units.number(result.inlineUsPerBlock()))
                + Text.table(distances) + "\n" + payoff(result) + "\n" + Text.notes(result.warnings());
    }

    public static String payoff(IpcResult result) {
        return result.payoffDistance()
                .map(distance -> "Workers pay off on cached blocks from a distance of " + distance + ".")
                .orElse("Workers do not pay off on cached blocks at any of these distances.");
    }

    public static List<List<String>> roundTrips(IpcResult result) {
        return List.of(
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
                        result.threadAfterIdleUs()));
    }

    private static List<String> trips(String name, double sleepingUs, Optional<Double> spinningUs, double afterIdleUs) {
        return List.of(
                name, Units.number(sleepingUs), spinningUs.map(Units::number).orElse("-"), Units.number(afterIdleUs));
    }
}
