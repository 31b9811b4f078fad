package pgahead.stream.policy;

import java.util.ArrayList;
import java.util.List;

/**
 * One guess at how a busy device's time for a read depends on the read's length. Lengths are in units of 8 kB, and so are
 * times: 1 is the transfer of 8 kB. No choice between ways of reading depends on the device's absolute speed.
 *
 * @param requestCost what a request costs before any byte
 * @param serialShare how much of the transfer adds to that: none where requests and bytes have separate caps, as on a cloud
 *     volume, and all where one processor or channel does both
 * @param passesOverGaps a drive takes as long to pass over a short gap as to read it
 * @param prior how common such devices are
 */
record DeviceShape(double requestCost, double serialShare, boolean passesOverGaps, double prior) {
    static final double UNIT_BYTES = 8192;

    /** A step of 9%, so that the nearest guess loses under 5%. */
    private static final int STEPS_PER_DOUBLING = 8;

    static final List<DeviceShape> ALL = all();

    /** {@code passed} is the length with the gap before it, as a drive's head sees it. */
    double cost(double length, double passed) {
        return passesOverGaps ? requestCost + passed : Math.max(length, requestCost + serialShare * length);
    }

    private static List<DeviceShape> all() {
        List<DeviceShape> shapes = new ArrayList<>();
        // Requests that cost as much as 2 kB to 2 MB.
        for (int step = -2 * STEPS_PER_DOUBLING; step <= 8 * STEPS_PER_DOUBLING; step++) {
            double cost = Math.pow(2, (double) step / STEPS_PER_DOUBLING);

            shapes.add(new DeviceShape(cost, 0, false, 1));
            // These have no sharp knee to miss, so fewer guesses do.
            if (step % 2 == 0) {
                shapes.add(new DeviceShape(cost, 0.25, false, 0.5));
                shapes.add(new DeviceShape(cost, 0.5, false, 0.5));
                shapes.add(new DeviceShape(cost, 1, false, 1));
                shapes.add(new DeviceShape(cost, 1, true, 2));
            }
        }
        return List.copyOf(shapes);
    }
}
