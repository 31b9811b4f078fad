package pgahead.tune.probe;

import java.util.List;
import java.util.Optional;
import pgahead.tune.profile.DepthPoint;
import pgahead.util.Units;

/**
 * What a measurement through SQL competed with, and what is then left of it. A read is timed in the server, so its time includes any
 * wait behind others' reads, and the wait for a processor when it is done.
 *
 * @param wakeDelayUs how much longer than at best a session usually took to run again after a sleep
 * @param sessionsReading how many of the server's other processes were waiting for a read, on average
 * @param otherIops what others asked of the device in the pauses; 0 where it is not in sight
 */
record Contention(double wakeDelayUs, double sessionsReading, double otherIops) {
    // As shares of a random page's time. Many sessions at once wait longer for a processor than one does.
    private static final double DELAY_THAT_SPOILS_PAGE = 1.0 / 3;
    private static final double DELAY_THAT_SPOILS_CURVE = 0.1;

    /** The timers of an idle virtual machine vary by this much. */
    private static final double LEAST_DELAY_US = 100;

    /** Even on a disk that serves one read at a time, fewer add less than half to its time. */
    private static final double LEAST_OTHER_READS = 0.5;

    /** If more reads raise the disk's total by this factor, it had room for one without queueing. */
    private static final double ROOM = 1.3;

    /** No disk gets this much slower by being asked for more, or spends so little of its time on the usual read. */
    private static final double STALLED_SHARE = 0.5;

    /** Why not even the time of a random page is the disk's, if so. */
    Optional<String> spoilsPage(List<DepthPoint> curve, double randomUs) {
        if (delays(DELAY_THAT_SPOILS_PAGE, randomUs)) {
            return Optional.of("The disk was not measured: the server's processors are so busy that a session waits "
                    + Units.number(wakeDelayUs) + " µs for one, of the " + Units.number(randomUs)
                    + " µs that a read took. Try again at a quieter time.");
        }
        double others = otherReads(randomUs);
        if (others < LEAST_OTHER_READS
                || curve.stream().anyMatch(point -> totalGrowth(point, others, randomUs) >= ROOM)) {
            return Optional.empty();
        }
        return Optional.of("The disk was not measured: other work kept about " + Math.max(1, Math.round(others))
                + " of its reads under way, and it showed no room for more. So the " + Units.number(randomUs)
                + " µs that a read took may be mostly a wait in its queue. Try again at a quieter time.");
    }

    /** Why the rates with several reads at once are not the disk's, if so. */
    Optional<String> spoilsCurve(List<DepthPoint> curve, double randomUs) {
        String lead = "How many reads the disk serves at once was not measured: ";
        if (curve.size() > 1 && delays(DELAY_THAT_SPOILS_CURVE, randomUs)) {
            return Optional.of(lead + "the server's processors are too busy. Try again at a quieter time.");
        }
        return curve.stream()
                .skip(1)
                .filter(point ->
                        point.iops() < STALLED_SHARE * 1e6 * Math.max(1 / randomUs, point.depth() / point.p50Us()))
                .findFirst()
                .map(point -> lead + "with " + point.depth()
                        + " at once the sessions stalled, as they do on a busy host. Try again at a quieter time.");
    }

    /** How many reads others keep under way. A rate times a read's time gives that, by Little's law. */
    double otherReads(double randomUs) {
        return Math.max(sessionsReading, otherIops * randomUs / 1e6);
    }

    /** All reads wait alike, so the others' rate falls as that of each of our sessions does. */
    private static double totalGrowth(DepthPoint point, double others, double randomUs) {
        double ratePerRead = point.iops() / point.depth();
        return (others + point.depth()) * ratePerRead / ((others + 1) * 1e6 / randomUs);
    }

    private boolean delays(double share, double randomUs) {
        return wakeDelayUs >= Math.max(LEAST_DELAY_US, share * randomUs);
    }
}
