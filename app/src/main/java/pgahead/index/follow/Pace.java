package pgahead.index.follow;

import java.util.OptionalDouble;

/**
 * How fast a backend went before it was helped. It is seen for only a few reads, so each figure alone can be far off.
 *
 * @param nanosPerRead since the look before it was found. Too high if its scan began in between
 * @param nanosPerCall too low if some of its reads were cached
 */
record Pace(double nanosPerRead, double nanosPerCall) {
    /** What blocks would have taken at this pace, less what they did take. Help can spare no more than the device's time for each. */
    long savedNanos(long blocks, long takenNanos, OptionalDouble deviceNanos) {
        double unhelpedNanos = Math.min(nanosPerRead, Math.max(nanosPerCall, deviceNanos.orElse(0)));
        return (long) Math.clamp(
                (double) blocks * unhelpedNanos - (double) takenNanos,
                0,
                (double) blocks * deviceNanos.orElse(unhelpedNanos));
    }
}
