package pgahead.report;

import static pgahead.common.Units.format;
import static pgahead.common.Units.number;

import java.util.Optional;
import pgahead.common.Units;
import pgahead.ipc.DistancePoint;
import pgahead.ipc.IpcResult;

/** A result of {@code ipc} on one screen. */
public final class IpcText {
    private static final String TRIPS = "%-26s %9s %9s %11s\n";
    private static final String DISTANCES = "%8s %11s %9s %14s %12s\n";

    private IpcText() {}

    public static String render(IpcResult result) {
        StringBuilder out = new StringBuilder(format(TRIPS, "Round trip, us", "Sleeping", "Spinning", "After idle"));
        out.append(trips(
                "Signal between processes",
                result.signalRoundTripUs(),
                result.signalSpinningUs(),
                result.signalAfterIdleUs()));
        out.append(trips(
                "Hand-off between threads",
                result.threadRoundTripUs(),
                result.threadSpinningUs(),
                result.threadAfterIdleUs()));
        out.append("\nOne worker process, asked for a block at a time, cannot pass ")
                .append(number(result.workerCeilingMbPerS()))
                .append(" MB/s")
                .append(result.workerCeilingSpinningMbPerS()
                        .map(rate -> " (" + number(rate) + " if both spin)")
                        .orElse(""))
                .append(".\n\n");
        out.append(format(
                "Cached blocks through %d worker thread%s, with %s us of work on each. Inline takes %s us a block.\n",
                result.workers(),
                result.workers() == 1 ? "" : "s",
                number(result.workUs()),
                number(result.inlineUsPerBlock())));
        out.append(format(DISTANCES, "Distance", "us a block", "Relative", "Queue wait, us", "Worker busy"));
        for (DistancePoint point : result.byDistance()) {
            out.append(format(
                    DISTANCES,
                    point.distance(),
                    number(point.usPerBlock()),
                    number(point.relative()),
                    number(point.queueWaitUs()),
                    Units.percent(point.workerBusyShare())));
        }
        out.append(result.payoffDistance()
                .map(distance -> "\nWorkers pay off on cached blocks from a distance of " + distance + ".\n")
                .orElse("\nWorkers do not pay off on cached blocks at any of these distances.\n"));
        result.warnings().forEach(warning -> out.append(Text.hanging("Note: ", warning)));
        return out.toString();
    }

    private static String trips(String name, double sleepingUs, Optional<Double> spinningUs, double afterIdleUs) {
        return format(
                TRIPS, name, number(sleepingUs), spinningUs.map(Units::number).orElse("-"), number(afterIdleUs));
    }
}
