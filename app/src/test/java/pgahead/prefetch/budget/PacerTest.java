package pgahead.prefetch.budget;

import static org.assertj.core.api.Assertions.assertThat;
import static pgahead.prefetch.SimulatedHost.SECOND;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.junit.jupiter.api.Test;
import pgahead.prefetch.SimulatedHost;

/** Runs of 64 reads at once, as a bitmap scan makes them, on a simulated disk. */
class PacerTest {
    private SimulatedHost host;
    private Pacer pacer;

    @Test
    void neverRestsOnAQuietDisk() throws IOException {
        begin(SimulatedHost.SMALL);
        assertThat(runsIn(20)).isGreaterThan(27);
        assertThat(pacer.rested()).isZero();
    }

    @Test
    void leavesASaturatedDiskToTheApplicationUntilItStops() throws IOException {
        begin(SimulatedHost.SMALL);
        SimulatedHost.Application application = host.application(16, 1, 0);
        assertThat(runsIn(60)).isGreaterThan(3);
        assertThat(application.reads).isGreaterThan((long) (0.92 * 60 * 3000));

        application.stop();
        runsIn(2);
        Duration rested = pacer.rested();
        runsIn(10);
        assertThat(pacer.rested()).isEqualTo(rested);
    }

    @Test
    void restsLessWhereTheDiskHasRoom() throws IOException {
        begin(SimulatedHost.CLOUD);
        SimulatedHost.Application application = host.application(1, 1, 0);
        runsIn(30);
        assertThat(application.latencyNanos()).isLessThan(1.6 * 720_000);
        assertThat(pacer.rested()).isBetween(Duration.ofSeconds(5), Duration.ofSeconds(20));
    }

    private void begin(SimulatedHost.Model disk) {
        host = new SimulatedHost(disk, 1);
        pacer = new Pacer(Pacer.measuring(host::counters, host), host);
    }

    private int runsIn(int seconds) throws IOException {
        long endNanos = host.nanos() + seconds * SECOND;
        int runs = 0;
        for (; pacer.awaitTurn(() -> host.nanos() > endNanos) && host.nanos() < endNanos; runs++) {
            pacer.run(this::scan, _ -> true);
        }
        return runs;
    }

    private boolean scan() {
        Deque<Long> ends = new ArrayDeque<>();
        for (int read = 0; read < 2000; read++) {
            ends.add(host.submit(1, 1));
            if (ends.size() == 64) {
                host.sleepUntil(ends.remove());
            }
        }
        host.sleepUntil(ends.getLast());
        return true;
    }
}
