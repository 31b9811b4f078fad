package pgahead.experiment.ipc;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import pgahead.measure.Samples;
import pgahead.stream.engine.Clock;

/** The round trip to an {@link Echo}: sleeping, spinning, and sleeping after a pause. */
final class HandOff {
    /** Long enough for a core to go into a deep sleep, and for a hypervisor to stop polling for it. */
    static final Duration IDLE_GAP = Duration.ofMillis(2);

    private static final int TRIPS_PER_CLOCK_CHECK = 16;

    final Samples sleepingUs = new Samples();
    final Samples afterIdleUs = new Samples();
    private final Samples spinningUs = new Samples();

    /** On one core, each side would spin away its whole time slice while the other waits to run. */
    static boolean canSpin() {
        return Runtime.getRuntime().availableProcessors() > 1;
    }

    Optional<Samples> spinningUs() {
        return Optional.of(spinningUs).filter(samples -> samples.count() > 0);
    }

    /** Leaves the echo asleep, so that it takes no core from what is measured next. */
    void measureRound(Echo echo, long sliceNanos) throws IOException {
        if (canSpin()) {
            echo.setSpinning(true);
            spinningUs.add(backToBackUs(echo, sliceNanos));
            echo.setSpinning(false);
        }
        sleepingUs.add(backToBackUs(echo, sliceNanos));
        Samples trips = new Samples();
        for (long endNanos = System.nanoTime() + sliceNanos; trips.count() == 0 || System.nanoTime() - endNanos < 0; ) {
            Clock.SYSTEM.sleepUntil(System.nanoTime() + IDLE_GAP.toNanos());
            long startNanos = System.nanoTime();
            echo.roundTrip();
            trips.add((System.nanoTime() - startNanos) / 1e3);
        }
        afterIdleUs.add(trips.median());
    }

    private static double backToBackUs(Echo echo, long sliceNanos) throws IOException {
        long startNanos = System.nanoTime();
        long trips = 0;
        long elapsedNanos;
        do {
            for (int trip = 0; trip < TRIPS_PER_CLOCK_CHECK; trip++) {
                echo.roundTrip();
            }
            trips += TRIPS_PER_CLOCK_CHECK;
            elapsedNanos = System.nanoTime() - startNanos;
        } while (elapsedNanos < sliceNanos);
        return elapsedNanos / 1e3 / trips;
    }
}
