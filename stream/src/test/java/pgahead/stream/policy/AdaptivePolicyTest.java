package pgahead.stream.policy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.StreamStatistics;
import pgahead.stream.engine.Policy;
import pgahead.stream.engine.RateLimiter;
import pgahead.testkit.Blocks;
import pgahead.testkit.SimulatedDisk;
import pgahead.testkit.SimulatedDisk.Model;

/** On a virtual clock, so the times here are exact and say nothing of this machine. */
class AdaptivePolicyTest {
    private static final Model CAPPED = new Model(900, 64, 10_000, 400, 0.2);
    private static final Model NARROW_BUS = new Model(100, 32, 0, 300, 0.2);

    private DeviceModel device = new DeviceModel();

    @ParameterizedTest(name = "{0} us, {1} channels, {2} IOPS, {3} MB/s; {4} of the blocks")
    @CsvSource({
        "900, 64, 10000, 400, 0.02",
        "900, 64, 10000, 400, 0.25",
        "900, 64, 10000, 400, 1",
        "1200, 64, 2000, 200, 0.05",
        "1200, 64, 2000, 200, 0.5",
        "100, 32, 0, 300, 0.05",
        "100, 32, 0, 300, 0.5",
        "2000, 2, 0, 100, 0.1",
        "20000, 100, 0, 1000, 0.001"
    })
    void comesCloseToTheBestFixedPolicyInHindsight(
            double latencyUs, int channels, double iops, double mbPerS, double density) throws IOException {
        Model model = new Model(latencyUs, channels, iops, mbPerS, 0.2);
        BitSet blocks = bitmap(density, 8000);
        long bestNanos = Long.MAX_VALUE;
        for (int gap : List.of(0, 1, 2, 4, 8, 16, 32)) {
            SimulatedDisk disk = disk(model);
            drain(disk, BlockSource.of(blocks), new FixedPolicy(200, 32, gap), ReadMethod.IO_URING);
            bestNanos = Math.min(bestNanos, disk.nanos());
        }
        for (ReadMethod method : List.of(ReadMethod.IO_URING, ReadMethod.FADVISE)) {
            device = new DeviceModel();
            SimulatedDisk disk = disk(model);
            adapt(disk, BlockSource.of(blocks), method);
            assertThat((double) disk.nanos() / bestNanos).as(method.name()).isLessThan(1.12);
        }
    }

    @ParameterizedTest(name = "{0} us, {1} IOPS, {2} MB/s; {3} of the blocks")
    @CsvSource({"900, 10000, 400, 0.25", "900, 10000, 400, 0.02", "1200, 2000, 200, 0.25", "100, 0, 300, 0.5"})
    void fillingTheCacheComesCloseToTheBestGapEvenAfterASlowStart(
            double latencyUs, double iops, double mbPerS, double density) throws IOException {
        Model model = new Model(latencyUs, 64, iops, mbPerS, 0.2);
        BitSet blocks = bitmap(density, 50_000);
        long bestNanos = Long.MAX_VALUE;
        for (int gap : List.of(0, 2, 3, 6, 16)) {
            SimulatedDisk disk = disk(model);
            drain(disk, BlockSource.of(blocks), new FixedPolicy(100, 64, gap), ReadMethod.FADVISE);
            bestNanos = Math.min(bestNanos, disk.nanos());
        }
        SimulatedDisk disk = disk(model);
        BlockSource source = BlockSource.of(blocks);
        try (ReadStream stream = disk.stream(
                source, new AdaptivePolicy(new DeviceModel(), Blocks.BYTES, source, true), ReadMethod.FADVISE)) {
            while (stream.next()) {
                disk.work(stream.tag() < 100 ? 300_000 : 0);
            }
        }
        assertThat((double) disk.nanos() / bestNanos).isLessThan(1.15);
    }

    @Test
    void readsThroughGapsOnlyWhereThatIsCheaper() throws IOException {
        BitSet blocks = bitmap(0.25, 20_000);
        assertThat(wastedShare(adapt(disk(CAPPED), lazily(blocks), ReadMethod.IO_URING)))
                .isGreaterThan(0.25);
        device = new DeviceModel();
        assertThat(wastedShare(adapt(disk(NARROW_BUS), lazily(blocks), ReadMethod.IO_URING)))
                .isLessThan(0.05);
    }

    @Test
    void hiccupsDoNotMakeItReadThroughGapsOnADiskBoundByBandwidth() throws IOException {
        BitSet blocks = bitmap(0.25, 5000);
        double wasted = 0;
        for (int seed = 1; seed <= 20; seed++) {
            long firstSpell = seed * 1_000_003L;
            device = new DeviceModel();
            SimulatedDisk disk = disk(new Model(250, 16, 0, 110, 0.1))
                    .withSlowdown(
                            nanos -> new SplittableRandom(firstSpell + nanos / 4_000_000).nextDouble() < 0.15 ? 6 : 1);
            wasted += wastedShare(adapt(disk, lazily(blocks), ReadMethod.IO_URING));
        }
        assertThat(wasted / 20).isLessThan(0.1);
    }

    @Test
    void learnsAgainWhenBurstCreditRunsOut() throws IOException {
        BitSet blocks = bitmap(0.1, 40_000);
        Model model = new Model(250, 16, 2000, 300, 0.1);
        SimulatedDisk unmerged = disk(model).withIopsCredit(5);
        drain(unmerged, lazily(blocks), new FixedPolicy(64, 32, 0), ReadMethod.IO_URING);
        SimulatedDisk disk = disk(model).withIopsCredit(5);
        adapt(disk, lazily(blocks), ReadMethod.IO_URING);
        assertThat((double) disk.nanos() / unmerged.nanos()).isLessThan(0.5);
    }

    @Test
    void aLaterStreamAndAProfileBothHaveAHeadStart() throws IOException {
        BitSet few = bitmap(0.25, 100);
        long ignorant =
                adapt(disk(CAPPED), BlockSource.of(few), ReadMethod.IO_URING).requests();
        adapt(disk(CAPPED), BlockSource.of(bitmap(0.25, 5000)), ReadMethod.IO_URING);
        assertThat(adapt(disk(CAPPED), BlockSource.of(few), ReadMethod.IO_URING).requests())
                .isLessThan(ignorant * 3 / 4);
        device = new DeviceModel();
        device.assume(10_000, 400e6);
        assertThat(adapt(disk(CAPPED), BlockSource.of(few), ReadMethod.IO_URING).requests())
                .isLessThan(ignorant * 3 / 4);
    }

    @ParameterizedTest(name = "{0} us, {1} channels")
    @CsvSource({"1000, 2, 2, 16", "1000, 16, 16, 80", "5000, 2, 2, 16", "5000, 100, 100, 256"})
    void depthStopsNearTheBandwidthDelayProduct(double latencyUs, int channels, int least, int most)
            throws IOException {
        SimulatedDisk disk = disk(new Model(latencyUs, channels, 0, 2000, 0.1));
        assertThat(adapt(disk, scattered(10_000, 1), ReadMethod.IO_URING).meanDepth())
                .isBetween((double) least, (double) most);
    }

    @Test
    void aSlowConsumerGetsNoDeepQueueAndNoGaps() throws IOException {
        SimulatedDisk disk = disk(CAPPED);
        BlockSource source = lazily(bitmap(0.25, 2000));
        try (ReadStream stream =
                disk.stream(source, new AdaptivePolicy(device, Blocks.BYTES, source, false), ReadMethod.IO_URING)) {
            while (stream.next()) {
                disk.work(2_000_000);
            }
            assertThat(stream.statistics().stalls()).isLessThan(3);
            assertThat(stream.statistics().maxDepth()).isLessThan(10);
            assertThat(stream.statistics().wastedBytes()).isZero();
        }
    }

    @Test
    void keepsMissesOverlappingWhenMostBlocksAreHits() throws IOException {
        SimulatedDisk heldDisk = disk(CAPPED);
        adapt(heldDisk, scattered(20_000, 10), ReadMethod.IO_URING);
        SimulatedDisk cachedDisk = disk(CAPPED);
        for (long index = 0; index < 20_000; index++) {
            if (index % 10 != 0) {
                cachedDisk.cache(index * 100);
            }
        }
        adapt(cachedDisk, scattered(20_000, 1), ReadMethod.IO_URING);
        // 2,000 misses take 200 ms at the cap, and 2 s one after another.
        assertThat(List.of(heldDisk.nanos(), cachedDisk.nanos())).allMatch(nanos -> nanos < 230_000_000);
    }

    @ParameterizedTest
    @EnumSource(names = {"FADVISE", "WORKER", "IO_URING"})
    void cachedBlocksNeverReachTheMethod(ReadMethod method) throws IOException {
        SimulatedDisk disk = disk(CAPPED);
        for (long index = 1; index < 20_000; index++) {
            disk.cache(index * 100);
        }
        StreamStatistics statistics = adapt(disk, scattered(20_000, 1), method);
        assertThat(statistics.meanDepth() * statistics.requests())
                .as("the sum of depths")
                .isLessThan(100);
        assertThat(statistics.meanDistance())
                .as("looking ahead ends after a fifth")
                .isLessThan(statistics.maxDistance() / 4.0);
    }

    @ParameterizedTest
    @CsvSource({"1, 0.01", "1, 1", "10, 0.01", "10, 1", "1000, 0.25", "1000, 1"})
    void stoppingEarlyWastesLittle(int consumed, double density) throws IOException {
        BlockSource source = lazily(bitmap(density, 40_000));
        ReadStream stream = disk(CAPPED).stream(
                source, new AdaptivePolicy(device, Blocks.BYTES, source, false), ReadMethod.IO_URING);
        try (stream) {
            for (int block = 0; block < consumed; block++) {
                assertThat(stream.next()).isTrue();
            }
        }
        assertThat(stream.statistics().wastedBytes() / Blocks.BYTES).isLessThan(2L * consumed + 100);
        assertThat(stream.statistics().wastedBytes()).isPositive();
    }

    @Test
    void obeysTheRateLimits() throws IOException {
        SimulatedDisk byRequests = disk(NARROW_BUS).withRateLimit(500, RateLimiter.UNLIMITED);
        assertThat(adapt(byRequests, scattered(1000, 1), ReadMethod.IO_URING).throttled())
                .isTrue();
        assertThat(byRequests.nanos() / 1e9).isBetween(1.95, 2.05);
        SimulatedDisk byBytes = disk(NARROW_BUS).withRateLimit(RateLimiter.UNLIMITED, 8_192_000);
        adapt(byBytes, BlockSource.range(0, 5000), ReadMethod.FADVISE);
        assertThat(byBytes.nanos() / 1e9).isBetween(4.8, 5.1);
    }

    private StreamStatistics adapt(SimulatedDisk disk, BlockSource source, ReadMethod method) throws IOException {
        return drain(disk, source, new AdaptivePolicy(device, Blocks.BYTES, source, false), method);
    }

    private static StreamStatistics drain(SimulatedDisk disk, BlockSource source, Policy policy, ReadMethod method)
            throws IOException {
        try (ReadStream stream = disk.stream(source, policy, method)) {
            while (stream.next()) {
                disk.work(200);
            }
            return stream.statistics();
        }
    }

    private static SimulatedDisk disk(Model model) {
        return new SimulatedDisk(model, Integer.MAX_VALUE, 1).withoutContent();
    }

    private static double wastedShare(StreamStatistics statistics) {
        return (double) statistics.wastedBytes() / statistics.bytes();
    }

    private static BitSet bitmap(double density, int count) {
        Random random = new Random(count);
        BitSet blocks = new BitSet();
        for (int block = 0, left = count; left > 0; block++) {
            if (random.nextDouble() < density) {
                blocks.set(block);
                left--;
            }
        }
        return blocks;
    }

    private static BlockSource lazily(BitSet blocks) {
        return BlockSource.of(blocks.stream().asLongStream().iterator());
    }

    /** Blocks too far apart to join, of which the caller holds all but one in so many. */
    private static BlockSource scattered(int count, int oneReadIn) {
        long[] index = {0};
        return request -> {
            request.block(100 * index[0]);
            if (index[0] % oneReadIn != 0) {
                request.held(MemorySegment.NULL);
            }
            return index[0]++ < count;
        };
    }
}
