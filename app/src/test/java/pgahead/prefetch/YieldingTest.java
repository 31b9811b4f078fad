package pgahead.prefetch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static pgahead.prefetch.SimulatedHost.BUCKET;
import static pgahead.prefetch.SimulatedHost.CLOUD;
import static pgahead.prefetch.SimulatedHost.HDD;
import static pgahead.prefetch.SimulatedHost.SATA;
import static pgahead.prefetch.SimulatedHost.SECOND;
import static pgahead.prefetch.SimulatedHost.SMALL;

import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import pgahead.host.Volume;
import pgahead.pagecache.FileBlocks;
import pgahead.pagecache.Tally;
import pgahead.prefetch.SimulatedHost.Application;
import pgahead.prefetch.SimulatedHost.Model;
import pgahead.prefetch.budget.Budgets;
import pgahead.prefetch.budget.Priority;
import pgahead.util.LoadLimit;
import pgahead.util.Units;

/** The service and its budget beside an application, on simulated disks of which they are told nothing. */
class YieldingTest {
    /** Has no end of blocks to load: every one, or every other. */
    private static final class Endless implements Predictor {
        private final Priority priority;
        private final int stride;
        private final String name;
        private Batch batch;
        private int files;
        private long blocks;

        Endless(String name, Priority priority, int stride) {
            this.name = name;
            this.priority = priority;
            this.stride = stride;
        }

        long blocksTaken() {
            return blocks - batch.blocksLeft();
        }

        @Override
        public long observe() {
            if (batch == null || batch.state() != Forecast.State.NEEDED) {
                BitSet wanted = new BitSet();
                IntStream.range(0, 8192).forEach(index -> wanted.set(index * stride));
                batch = new Batch(priority, 0, true, new Tally(Assertions::fail));
                batch.add(new FileBlocks(Path.of("/data/" + name + files++), wanted));
                blocks += 8192;
            }
            return SECOND;
        }

        @Override
        public List<Batch> forecasts() {
            return List.of(batch);
        }

        @Override
        public void startOver() {}
    }

    private SimulatedHost host;
    private boolean stopped;
    private int processes;

    static Stream<Arguments> saturatedDisks() {
        return Stream.of(
                        arguments(SMALL, 16, 1),
                        arguments(SMALL, 4, 1),
                        arguments(SMALL, 128, 1),
                        arguments(SMALL, 4, 16),
                        arguments(BUCKET, 16, 1),
                        arguments(CLOUD, 32, 1),
                        arguments(HDD, 1, 1),
                        arguments(HDD, 8, 1))
                .flatMap(disk -> Stream.of(Priority.values())
                        .map(priority -> arguments(disk.get()[0], disk.get()[1], disk.get()[2], priority)));
    }

    static Stream<Arguments> disksWithRoom() {
        return Stream.of(SMALL, BUCKET, CLOUD, SATA)
                .flatMap(disk -> Stream.of(Priority.values()).map(priority -> arguments(disk, priority)));
    }

    @AfterEach
    void stopProcesses() {
        stopped = true;
        host.sleep(2 * SECOND);
    }

    @ParameterizedTest
    @MethodSource("saturatedDisks")
    void anApplicationThatFilledTheDiskFirstKeepsItsReads(Model disk, int depth, int blocks, Priority priority) {
        assertThat(shareKept(disk, depth, blocks, () -> start(priority))).isBetween(0.95, 1.01);
    }

    @Test
    void severalProcessesAreAsPoliteAsOne() {
        double besideOne = shareKept(SMALL, 16, 1, () -> start(Priority.AWAITED));
        stopProcesses();
        double besideFour = shareKept(
                SMALL,
                16,
                1,
                () -> Stream.of(Priority.values()).forEach(priority -> {
                    start(priority);
                    host.sleep(SECOND / 3);
                    start(priority);
                }));
        assertThat(besideFour).isGreaterThan(besideOne - 0.02);
    }

    @ParameterizedTest
    @MethodSource("disksWithRoom")
    void aLoneReaderIsLittleSlowedAndTheRestOfTheDiskIsUsed(Model disk, Priority priority) {
        double kept = shareKept(disk, 1, 1, () -> start(priority));
        assertThat(kept).isGreaterThan(0.7);
        double loneIops = 1e6 / disk.latencyUs();
        double spareIops = Math.min(disk.iops(), disk.channels() * loneIops) - loneIops;
        assertThat((double) host.prefetchRequests / 10)
                .isGreaterThan(0.3 * Math.min(spareIops, 1e6 * disk.mbPerS() / 32_768));
    }

    @Test
    void processesDoNotOutbidEachOtherBesideALoneReader() {
        assertThat(shareKept(SMALL, 1, 1, () -> IntStream.range(0, 3).forEach(_ -> start(Priority.AWAITED))))
                .isGreaterThan(0.7);
    }

    @Test
    void aReaderThatPausesBetweenReadsIsNoticedToo() {
        host = new SimulatedHost(SMALL, 1);
        Application application = host.application(1, 1, SECOND / 50);
        host.sleep(SECOND);
        double aloneNanos = application.latencyNanos();
        start(Priority.BACKGROUND);
        host.sleep(10 * SECOND);
        assertThat(application.latencyNanos()).isLessThan(2 * aloneNanos);
    }

    @ParameterizedTest
    @MethodSource("disksWithRoom")
    void fullSpeedIsBackSoonAfterTheApplicationStops(Model disk, Priority priority) {
        host = new SimulatedHost(disk, 2);
        Application application = host.application(64, 1, 0);
        start(priority);
        host.sleep(3 * SECOND);
        application.stop();
        host.sleep(3 * SECOND / 2);
        long before = host.prefetchedBlocks;
        host.sleep(SECOND);
        double fullBlocks = priority == Priority.AWAITED
                ? Math.min(disk.iops(), disk.channels() * 1e6 / (disk.latencyUs() + 25))
                : 1e6 * disk.mbPerS() / Units.BLOCK_BYTES;
        assertThat((double) (host.prefetchedBlocks - before)).isGreaterThan(0.85 * fullBlocks);
    }

    @Test
    void anApplicationThatComesLaterGetsTheDiskWithinAMoment() {
        host = new SimulatedHost(SMALL, 3);
        start(Priority.BACKGROUND);
        host.sleep(2 * SECOND);
        Application application = host.application(16, 1, 0);
        host.sleep(SECOND / 3);
        long before = application.reads;
        host.sleep(3 * SECOND);
        assertThat(application.reads - before).isGreaterThan(8500);
    }

    @Test
    void commitsDoNotWaitBehindWarming() {
        host = new SimulatedHost(SMALL, 4);
        start(Priority.BACKGROUND);
        LongStream.range(0, 4000).forEach(ms -> host.at(host.nanos() + ms * 1_000_000, host::write));
        host.sleep(SECOND / 2);
        host.longestReadNanos = 0;
        long before = host.prefetchedBlocks;
        host.sleep(3 * SECOND);
        assertThat(host.longestReadNanos).isLessThan(2_500_000);
        assertThat(host.prefetchedBlocks - before).isGreaterThan(10_000);
    }

    @Test
    void withoutTheDisksCountersTheQueueStaysShort() {
        host = new SimulatedHost(SMALL, 5);
        host.hasCounters = false;
        start(Priority.AWAITED);
        host.sleep(3 * SECOND);
        assertThat(host.longestReadNanos).isLessThan(15_000_000);
        assertThat(host.prefetchRequests).isGreaterThan(8000);
    }

    @Test
    void aWaiterComesBeforeWarmingInOneProcessAndAcrossTwo() {
        host = new SimulatedHost(SMALL, 6);
        Budgets shared = new Budgets(new LoadLimit(2000, LoadLimit.NONE), host, host);
        Endless warming = start(Priority.BACKGROUND, 2, shared, 1);
        Endless awaited = start(Priority.AWAITED, 2, shared, 1);
        host.sleep(3 * SECOND);
        assertThat(warming.blocksTaken()).isLessThan(awaited.blocksTaken() / 20);
        stopProcesses();

        host = new SimulatedHost(SMALL, 6);
        stopped = false;
        host.application(1, 1, 0);
        warming = start(Priority.BACKGROUND, 2, null, 2);
        awaited = start(Priority.AWAITED, 2, null, 3);
        host.sleep(10 * SECOND);
        assertThat(warming.blocksTaken()).isLessThan(awaited.blocksTaken());
    }

    @ParameterizedTest
    @CsvSource({"500, 1000000000", "100000, 20000000"})
    void capsHoldForTheSumInEverySecond(long iops, long bytesPerSecond) {
        host = new SimulatedHost(CLOUD, 7);
        Budgets shared = new Budgets(new LoadLimit(iops, bytesPerSecond), host, host);
        start(Priority.BACKGROUND, 1, shared, 1);
        start(Priority.BACKGROUND, 2, shared, 1);
        for (int second = 0; second < 4; second++) {
            Volume.Counters before = host.counters();
            host.sleep(SECOND);
            Volume.Counters since = host.counters().minus(before);
            assertThat(Math.max(
                            (double) since.reads() / (double) iops,
                            (double) since.readBytes() / (double) bytesPerSecond))
                    .isBetween(0.9, 1.03);
        }
    }

    /** Of what the application reads alone, in the ten seconds from the start. */
    private double shareKept(Model disk, int depth, int blocks, Runnable starting) {
        host = new SimulatedHost(disk, depth);
        stopped = false;
        Application application = host.application(depth, blocks, 0);
        host.sleep(2 * SECOND);
        long before = application.reads;
        host.sleep(2 * SECOND);
        double alonePerSecond = (double) (application.reads - before) / 2;
        starting.run();
        before = application.reads;
        host.sleep(10 * SECOND);
        return (double) (application.reads - before) / 10 / alonePerSecond;
    }

    /** A waiter's blocks are scattered, and a snapshot's adjacent. */
    private Endless start(Priority priority) {
        return start(priority, priority == Priority.AWAITED ? 2 : 1, null, 100 + processes);
    }

    private Endless start(Priority priority, int stride, Budgets shared, long pid) {
        Endless predictor = new Endless("file" + processes++ + "-", priority, stride);
        host.spawn(pid, () -> {
            PrefetchService service =
                    host.serviceOf(predictor, shared != null ? shared : new Budgets(LoadLimit.UNLIMITED, host, host));
            while (!stopped) {
                host.turn(service);
            }
        });
        return predictor;
    }
}
